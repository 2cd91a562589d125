"""Kernels on shapes, layouts and dtypes that are drawn from a seed."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

FLOATS = ("float32", "float64")
INTEGERS = ("int32", "int64", "uint8", "int16")
NUMBERS = (*FLOATS, *INTEGERS)

# Each is both NumPy code and a line of a .tsm file, about two matrices of one shape.
KERNELS = {
    "a * b + a": NUMBERS,
    "a + b[0]": NUMBERS,
    "a * b[:, :1]": NUMBERS,
    "where(a > b, a, 0)": NUMBERS,
    "tanh(a)": FLOATS,
    "a // 7": INTEGERS,
    "a[::-1, ::-1] + b": NUMBERS,
    "a[:, 1:] - a[:, :-1]": NUMBERS,
    "a.T.ravel() + b.ravel()": NUMBERS,
    "concatenate([a, b], 1)": NUMBERS,
    "stack([a, b], -1)": NUMBERS,
    "pad(a, 1)": NUMBERS,
    "a.sum()": NUMBERS,
    "a.sum(0)": NUMBERS,
    "a.sum(1)": NUMBERS,
    "a.max(0)": NUMBERS,
    "a.max(1)": NUMBERS,
    "(a > b).any(1)": NUMBERS,
    "a.argmax(1)": NUMBERS,
    "a.var(0)": FLOATS,
    "a.cumsum(0)": NUMBERS,
    "a.cumsum(1)": NUMBERS,
    "softmax(a, 0)": FLOATS,
    "softmax(a, 1)": FLOATS,
    "(a.T if a.shape[0] > a.shape[1] else a) @ (b if a.shape[0] > a.shape[1] else b.T)": FLOATS,
    "a @ b[0]": FLOATS,
    "b[:, 0] @ a": FLOATS,
    "rfft(a)": FLOATS,
    "fft(a + 1j * b, axis=0)": FLOATS,
}
LAYOUTS = (("C", "C"), ("C", "C"), ("F", "F"), ("C", "F"), ("strided", "C"))


@dataclass(frozen=True)
class Case:
    kernel: str
    dtype: str
    shape: tuple[int, ...]
    layouts: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.kernel[:24]:25}{self.dtype:8}{self.shape[0]:8}x{self.shape[1]:<8} {' '.join(self.layouts):10}"

    def arrays(self) -> list[Any]:
        highest = 3 if self.dtype in FLOATS else 100
        pair = np.random.default_rng(0).uniform(0, highest, (2, *self.shape)).astype(self.dtype)
        return [
            np.repeat(values, 2, 1)[:, ::2] if layout == "strided" else values.copy(layout)
            for values, layout in zip(pair, self.layouts, strict=True)
        ]

    def function(self, xp: Any = np) -> Callable[..., Any]:
        """Of `a` and `b`, in NumPy or its like."""

        def softmax(x: Any, axis: int) -> Any:
            grown = xp.exp(x - x.max(axis, keepdims=True))
            return grown / grown.sum(axis, keepdims=True)

        names = {name: getattr(xp, name) for name in ("where", "tanh", "concatenate", "stack", "pad")}
        function: Callable[..., Any] = eval(
            f"lambda a, b: {self.kernel}", names | {"softmax": softmax, "fft": xp.fft.fft, "rfft": xp.fft.rfft}
        )
        return function

    def script(self, result: Any) -> str:
        """The text of a .tsm file, whose output lies as `result` does."""

        def layout(array: Any) -> str:
            return f"strides={[stride // array.itemsize for stride in array.strides]}"

        dtype = np.dtype(self.dtype)
        inputs = (
            f"{name} = input({dtype.kind}{8 * dtype.itemsize}, {list(self.shape)}, {layout(array)})\n"
            for name, array in zip("ab", self.arrays(), strict=True)
        )
        return f"{''.join(inputs)}output(y={self.kernel}, {layout(result)})\n"


def draw(seed: int, rounds: int) -> Iterator[Case]:
    chance = random.Random(seed)
    for kernel, dtypes in [*KERNELS.items()] * rounds:
        elements = chance.choice([20_000, 300_000, 3_000_000])
        side = chance.choice([chance.randint(2, 9), chance.randint(10, 70), int(elements**0.5) + chance.randint(-9, 9)])
        shape = chance.sample([side, elements // side + chance.randint(0, 9)], 2)
        yield Case(kernel, chance.choice(dtypes), tuple(shape), chance.choice(LAYOUTS))
