"""Times kernels on shapes, layouts and dtypes drawn from a seed, and lists the worst against their best peer."""

import argparse
import functools
import os
import random
import statistics
from collections.abc import Callable, Iterator
from typing import Any

os.environ["JAX_ENABLE_X64"] = "1"
os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = str(len(os.sched_getaffinity(0)))

import jax
import numpy as np
from timing import race

import tensmith as ts

FLOATS = ("float32", "float64")
NUMBERS = (*FLOATS, "int32", "int64", "uint8", "int16")


def softmax(xp: Any, x: Any, axis: int) -> Any:
    grown = xp.exp(x - x.max(axis, keepdims=True))
    return grown / grown.sum(axis, keepdims=True)


# Each takes NumPy or its like, and two matrices of one shape.
Kernel = Callable[[Any, Any, Any], Any]
KERNELS: dict[str, tuple[Kernel, tuple[str, ...]]] = {
    "a * b + a": (lambda xp, a, b: a * b + a, NUMBERS),
    "a + row": (lambda xp, a, b: a + b[0], NUMBERS),
    "a * column": (lambda xp, a, b: a * b[:, :1], NUMBERS),
    "where": (lambda xp, a, b: xp.where(a > b, a, 0), NUMBERS),
    "tanh": (lambda xp, a, b: xp.tanh(a), FLOATS),
    "a // 7": (lambda xp, a, b: a // 7, NUMBERS[2:]),
    "flip": (lambda xp, a, b: a[::-1, ::-1] + b, NUMBERS),
    "difference": (lambda xp, a, b: a[:, 1:] - a[:, :-1], NUMBERS),
    "concatenate": (lambda xp, a, b: xp.concatenate([a, b], 1), NUMBERS),
    "sum": (lambda xp, a, b: a.sum(), NUMBERS),
    "sum 0": (lambda xp, a, b: a.sum(0), NUMBERS),
    "sum 1": (lambda xp, a, b: a.sum(1), NUMBERS),
    "max 0": (lambda xp, a, b: a.max(0), NUMBERS),
    "max 1": (lambda xp, a, b: a.max(1), NUMBERS),
    "argmax 1": (lambda xp, a, b: a.argmax(1), NUMBERS),
    "var 0": (lambda xp, a, b: a.var(0), FLOATS),
    "cumsum 0": (lambda xp, a, b: a.cumsum(0), NUMBERS),
    "cumsum 1": (lambda xp, a, b: a.cumsum(1), NUMBERS),
    "softmax 0": (lambda xp, a, b: softmax(xp, a, 0), FLOATS),
    "softmax 1": (lambda xp, a, b: softmax(xp, a, 1), FLOATS),
    "gram": (lambda xp, a, b: a.T @ b if a.shape[0] > a.shape[1] else a @ b.T, FLOATS),
    "a @ row": (lambda xp, a, b: a @ b[0], FLOATS),
    "column @ a": (lambda xp, a, b: b[:, 0] @ a, FLOATS),
    "rfft": (lambda xp, a, b: xp.fft.rfft(a), FLOATS),
    "fft 0": (lambda xp, a, b: xp.fft.fft(a + 1j * b, axis=0), FLOATS),
}


def laid_out(values: Any, layout: Any) -> Any:
    return np.repeat(values, 2, 1)[:, ::2] if layout == "strided" else np.asarray(values, order=layout)


def draw(chance: random.Random, rounds: int) -> Iterator[tuple[str, Kernel, list[Any]]]:
    for name, (kernel, dtypes) in [*KERNELS.items()] * rounds:
        elements = chance.choice([20_000, 300_000, 3_000_000])
        side = chance.choice([chance.randint(2, 9), chance.randint(10, 70), int(elements**0.5) + chance.randint(-9, 9)])
        shape = chance.sample([side, elements // side + chance.randint(0, 9)], 2)
        dtype, layouts = (
            chance.choice(dtypes),
            chance.choice([("C", "C"), ("C", "C"), ("F", "F"), ("C", "F"), ("strided", "C")]),
        )
        values = np.random.default_rng(0).uniform(0, 3 if dtype in FLOATS else 100, (2, *shape)).astype(dtype)
        yield (
            f"{name:12} {dtype:8} {shape[0]:8}x{shape[1]:<8} {' '.join(layouts):10}",
            kernel,
            list(map(laid_out, values, layouts)),
        )


def compare(kernel: Kernel, arrays: list[Any], budget: float) -> tuple[float, str, float]:
    """JAX has only row-major arrays, so it takes no part in the other cases."""
    ours = ts.jit(lambda a, b: kernel(np, a, b))
    if budget:
        ours.tune(*arrays, budget=budget, progress=False)
    expected = kernel(np, *arrays)
    np.testing.assert_allclose(
        ours(*arrays), expected, atol=1e-2 * np.abs(expected).max() if expected.dtype.kind in "fc" else 0
    )
    rivals: dict[str, Callable[[], Any]] = {
        "ours": functools.partial(ours, *arrays),
        "NumPy": functools.partial(kernel, np, *arrays),
    }
    if all(array.flags.c_contiguous for array in arrays):
        compiled, placed = jax.jit(functools.partial(kernel, jax.numpy)), list(map(jax.device_put, arrays))
        rivals["JAX"] = lambda: compiled(*placed).block_until_ready()
    times = race(rivals)
    mine = times.pop("ours")
    peer = min(times, key=times.__getitem__)
    return times[peer] / mine, peer, mine


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=6, help="cases of each kernel")
    parser.add_argument("--budget", type=float, default=0, help="seconds of tuning for each case")
    parser.add_argument("--worst", type=int, default=20, help="how many cases to list")
    arguments = parser.parse_args()
    cases = draw(random.Random(arguments.seed), arguments.rounds)
    results = sorted((*compare(kernel, arrays, arguments.budget), name) for name, kernel, arrays in cases)
    for ratio, peer, seconds, name in results[: arguments.worst]:
        print(f"{name} {seconds * 1e6:10.1f} us {ratio:6.2f}x {peer}")
    ratios = [result[0] for result in results]
    losses = sum(ratio < 0.8 for ratio in ratios)
    print(f"{len(ratios)} cases: geometric mean {statistics.geometric_mean(ratios):.2f}x, {losses} under 0.8x")


if __name__ == "__main__":
    main()
