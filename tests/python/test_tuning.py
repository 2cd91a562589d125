"""f.tune, f.explain and ts.load."""

import signal
import sys

import numpy as np
import pytest
from agreement import assert_agrees, assert_same, sample

import tensmith as ts


def scaled(a, b, scale):
    a *= scale
    return np.sqrt(a + b) * a


def test_tuning_is_stored_and_leaves_the_arguments_alone(tmp_path, capsys):
    a, b = abs(sample(3000)), abs(sample(3000, seed=1))
    f = ts.jit(scaled, threads=1, database=tmp_path / "db")
    before = f.explain(a, b, 0.5)
    result = f.tune(a, b, 0.5, trials=4, progress=True)
    assert (result.trials, result.failed) == (4, 0)
    assert result.best_ns > 0 and result.kernels[0].config and "4 trials" in repr(result)
    assert "\r" in capsys.readouterr().err
    assert_same(a, abs(sample(3000)))
    assert_agrees(f, a, b, 0.25)
    again = ts.jit(scaled, threads=1, database=tmp_path / "db").explain(a, b, 2.0)
    assert "tuned" in again and again != before


def test_a_run_time_length_is_tuned_for_its_bucket(tmp_path):
    f = ts.jit(lambda x: x * x + 1, threads=1, database=tmp_path / "db")
    for n in range(300, 306):
        f(sample(n))
    before = f.explain(sample(900))
    f.tune(sample(500), trials=3)
    assert f.explain(sample(900)) != before
    assert_agrees(f, sample(777))


def test_ctrl_c_stores_the_best_so_far(tmp_path, monkeypatch):
    class Terminal:
        def write(self, text):
            if " trials" in text and " 0 trials" not in text:
                signal.raise_signal(signal.SIGINT)

        def flush(self):
            pass

    signal.signal(signal.SIGINT, signal.default_int_handler)  # a job in the background starts out ignoring it
    f, x = ts.jit(lambda x: x @ x, threads=1, database=tmp_path / "db"), sample(96, 96)
    before = f.explain(x)
    monkeypatch.setattr(sys, "stderr", Terminal())
    with pytest.raises(KeyboardInterrupt):
        f.tune(x, budget=600, progress=True)
    assert f.explain(x) != before


@pytest.mark.parametrize("settings", [{"budget": -1}, {"budget": "5s"}, {"trials": 0}, {"strategy": "luck"}])
def test_refuses_bad_settings(settings):
    with pytest.raises(ts.InputError):
        ts.jit(lambda x: x + 1).tune(sample(9), **settings)


def test_loads_a_file_and_takes_any_layout(tmp_path):
    path = tmp_path / "f.tsm"
    path.write_text("n = 2\nx = input(f64, [n, 3])\nw = input(f64, [3])\ny = x @ w\nz = x + 1\noutput(y)\noutput(z)\n")
    model = ts.load(path, n=5)
    assert model.inputs == {"x": (np.float64, (5, 3)), "w": (np.float64, (3,))}
    w = sample(3)
    for x in (sample(5, 3), sample(3, 5).T) * 2:
        assert_same(model(w=w, x=x), {"y": x @ w, "z": x + 1})
    with pytest.raises(ts.InputError, match=r"'x' is float64\[4, 3\], but must be float64\[5, 3\]"):
        model(x=sample(4, 3), w=w)
    with pytest.raises(ts.InputError, match="takes the inputs"):
        model(x=x)


def test_tunes_a_built_in_into_the_default_database():
    model = ts.load("matmul:m=9,n=17", k=8, threads=1)
    assert model.tune(trials=3).trials == 3
    assert "tuned" in model.explain()
    inputs = {name: sample(*shape, dtype=dtype) for name, (dtype, shape) in model.inputs.items()}
    assert_same(*model(**inputs).values(), np.matmul(*inputs.values()))
