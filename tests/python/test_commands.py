import sys
from pathlib import Path

import pytest

import tensmith as ts


def test_finds_the_best_argument_variable_and_line(tmp_path: Path) -> None:
    source = (
        "import os, sys\nc = 0\nprint('rate', int(sys.argv[1]) + int(os.environ['B']) + c + int(open('d').read()))\n"
    )
    (tmp_path / "main.py").write_text(source)
    tuned = ts.tune_command(
        [Path(sys.executable), "-S", "main.py", "{a}"],
        {"a": [1, 2, 3], "b": [10], "c": [100, 200]},
        constraints=lambda a, c: a * c < 600,
        build=[["sh", "-c", "echo 1000 > d"]],
        check=["test", "{a}", "!=", 2],
        environment={"B": "{b}"},
        patches=[ts.Patch("main.py", 2, "c = {c}")],
        regex=r"rate (\d+)",
        maximize=True,
        exact=True,
        folder=tmp_path,
        database=tmp_path / "results.db",
    )
    assert (tuned.config, tuned.best, tuned.default) == ({"a": 1, "b": 10, "c": 200}, 1211, 1111)
    assert sorted(trial.status for trial in tuned.trials) == ["ok", "ok", "ok", "wrong", "wrong"]
    assert (tmp_path / "main.py").read_text() == source


def test_refuses_a_line_of_shell_and_a_missing_program() -> None:
    with pytest.raises(ts.InputError, match="no shell"):
        ts.tune_command("sleep {n}", {"n": [1]})
    with pytest.raises(ts.InputError, match="no program 'no-such-program'"):
        ts.tune_command(["no-such-program"], {"n": [1]})


def test_takes_a_long_range_and_refuses_a_longer_one_briefly() -> None:
    assert len(ts.tune_command(["true"], {"a": range(600_000)}, trials=1).trials) == 1
    with pytest.raises(ts.InputError, match="'a' has more than 1048576 values"):
        ts.tune_command(["true"], {"a": range(10**12)})
    with pytest.raises(ts.InputError, match=r"^.{,200}longer than 4 MiB$"):
        ts.tune_command(["true"], {"a": [str(i) * 10**6 for i in range(5)]})
