"""Times generated CUDA kernels in turn with their peers, by device events, and compares their outputs."""

import argparse
import functools
import statistics
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

import tensmith as ts

ELEMENTS = 1 << 26


@dataclass
class Case:
    name: str
    ours: Callable[..., Any]
    theirs: Callable[..., Any]
    shapes: list[tuple[int, ...]]
    dtype: Any = torch.float32
    is_streaming: bool = False  # then it is also timed against torch.compile and a copy


def cases() -> Iterator[Case]:
    functional = torch.nn.functional
    yield Case(
        "tanh(a + b) * a",
        lambda a, b: np.tanh(a + b) * a,
        lambda a, b: (a + b).tanh() * a,
        [(ELEMENTS,)] * 2,
        is_streaming=True,
    )
    rows: dict[str, tuple[Callable[..., Any], Callable[..., Any]]] = {
        "bias, GELU": (lambda x, b: ts.gelu(x + b), lambda x, b: functional.gelu(x + b)),
        "bias, softmax": (lambda x, b: ts.softmax(x + b), lambda x, b: (x + b).softmax(-1)),
        "layer norm": (lambda x, b: ts.layer_norm(x, b, b), lambda x, b: functional.layer_norm(x, b.shape, b, b)),
    }
    for name, (ours, theirs) in rows.items():
        for width in (768, 4096):
            yield Case(f"{name} {width}", ours, theirs, [(ELEMENTS // width, width), (width,)], is_streaming=True)
    for n in (64, 256, 1000, 1024, 4096):
        yield Case(f"FFT {n}", np.fft.fft, torch.fft.fft, [(ELEMENTS // 2 // n, n)], torch.complex64)
    for n in (256, 2048):
        yield Case(
            f"window, FFT, abs {n}",
            lambda x, w: abs(np.fft.rfft(x * w)),
            lambda x, w: torch.fft.rfft(x * w).abs(),
            [(ELEMENTS // n, n), (n,)],
        )
    for m, n, k in ((2048, 2048, 2048), (4096, 4096, 4096), (8192, 768, 3072)):
        yield Case(f"matmul {m}x{n}x{k}", np.matmul, torch.matmul, [(m, k), (k, n)])


def microseconds_of(rivals: Mapping[str, Callable[[], Any]]) -> dict[str, float]:
    calls = 10
    samples: dict[str, list[float]] = {name: [] for name in rivals}
    for _ in range(7):
        for name, action in rivals.items():
            start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
            action()
            start.record()
            for _ in range(calls):
                action()
            end.record()
            end.synchronize()
            samples[name].append(start.elapsed_time(end) * 1e3 / calls)
    return {name: statistics.median(times) for name, times in samples.items()}


def compare(case: Case, budget: float) -> None:
    inputs = [torch.randn(shape, dtype=case.dtype, device="cuda") for shape in case.shapes]
    ours = ts.jit(case.ours, device="cuda")
    if budget:
        ours.tune(*inputs, budget=budget, progress=False)
    expected = case.theirs(*inputs)
    error = float((ours(*inputs) - expected).norm() / expected.norm())
    if not error < 1e-5:
        raise SystemExit(f"{case.name}: the outputs differ by {error:.1e} of their norm")
    rivals = {"ours": functools.partial(ours, *inputs), "PyTorch": functools.partial(case.theirs, *inputs)}
    if case.is_streaming:
        source = torch.randn(sum(x.numel() for x in (*inputs, expected)) // 2, device="cuda")
        rivals["torch.compile"] = functools.partial(torch.compile(case.theirs, dynamic=False), *inputs)
        rivals["a copy"] = functools.partial(torch.empty_like(source).copy_, source)
    times = microseconds_of(rivals)
    mine = times.pop("ours")
    print(
        f"{case.name:28}{mine:10.1f} us", *(f"{other / mine:7.2f}x {name}" for name, other in times.items()), flush=True
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--budget", type=float, default=12, help="seconds of tuning for each case")
    budget = parser.parse_args().budget
    torch.set_float32_matmul_precision("highest")
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}, whose FFT is cuFFT and whose matmul is cuBLAS")
    for case in cases():
        compare(case, budget)


if __name__ == "__main__":
    main()
