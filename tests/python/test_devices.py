"""Functions and models on TENSMITH_TEST_DEVICE, or else on OpenCL."""

import os

import numpy as np
import pytest
from agreement import assert_same, sample

import tensmith as ts

DEVICE = os.environ.get("TENSMITH_TEST_DEVICE", "opencl")
needs_cuda = pytest.mark.skipif(not DEVICE.startswith("cuda"), reason="TENSMITH_TEST_DEVICE is no CUDA device")


def scaled_sums(x, y, factor):
    return {"sums": (x * y).sum(1) * factor, "x": x}


def test_results_stay_where_the_arguments_are():
    f = ts.jit(scaled_sums, device=DEVICE)
    x, y = sample(5, 8), sample(8, 5, seed=1).T
    assert_same(f(x, y, 2.0)["sums"], scaled_sums(x, y, 2.0)["sums"])
    resident = ts.to_device(x, DEVICE)
    for factor in (2.0, 0.5):
        results = f(resident, y, factor)
        assert isinstance(results["sums"], ts.DeviceArray)
        assert results["x"] is resident
        assert_same(np.asarray(results["sums"]), scaled_sums(x, y, factor)["sums"])


def test_updates_and_out_reach_arrays_on_the_device():
    @ts.jit(device=DEVICE)
    def step(x):
        x += x[::-1]
        return x * 2

    x, out = ts.to_device(np.arange(4.0), DEVICE), ts.to_device(np.zeros(4), DEVICE)
    assert step(x, out=out) is out
    step(x, out=out)
    assert_same(np.asarray(x), np.full(4, 6.0))
    assert_same(np.asarray(out), np.full(4, 12.0))
    with pytest.raises(ts.InputError, match="compiled for"):
        step(x, out=ts.to_device(np.zeros(5), DEVICE))


def test_a_model_is_tuned_and_run(tmp_path):
    model = ts.load("matmul", m=9, n=20, k=7, device=DEVICE, database=tmp_path / "results.db")
    a, b = (ts.to_device(sample(*shape).astype(np.float32), DEVICE) for shape in ((9, 7), (7, 20)))
    assert model.tune(trials=2, a=a, b=b).failed == 0
    assert "BARRIER" in model.explain(asm=True)
    assert_same(np.asarray(model(a=a, b=b)["y"]), np.asarray(a) @ np.asarray(b))


def test_nothing_falls_back_to_the_cpu():
    with pytest.raises(ts.InputError, match="the function is for the CPU"):
        ts.jit(np.negative)(ts.to_device(np.ones(3), DEVICE))
    with pytest.raises(ts.InputError, match="there is no device 'cuda:99'"):
        ts.jit(np.negative, device="cuda:99")(np.ones(3))


@needs_cuda
def test_pytorch_keeps_its_type_and_its_stream():
    torch = pytest.importorskip("torch")
    f = ts.jit(lambda x: x * 2 + 1, device=DEVICE)
    f(torch.zeros(4096, 4095, device=DEVICE))
    with torch.cuda.stream(torch.cuda.Stream()):
        ones = torch.ones(4096, 4096, device=DEVICE)
        y = f((ones @ ones)[:, 1:]) - 1
        assert isinstance(y, torch.Tensor)
        assert bool((y == 8192).all())
    assert torch.from_dlpack(ts.to_device(np.arange(3), DEVICE)).tolist() == [0, 1, 2]


@needs_cuda
def test_cupy_keeps_its_type_and_its_stream():
    cupy = pytest.importorskip("cupy")
    with cupy.cuda.Stream(non_blocking=True):
        y = ts.jit(lambda x: np.fft.fft(x.T), device=DEVICE)(cupy.ones((64, 3), cupy.complex64))
        assert isinstance(y, cupy.ndarray)
        assert y[:, :2].tolist() == [[64, 0]] * 3
