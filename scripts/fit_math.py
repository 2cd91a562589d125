"""Derives the coefficients of the math functions.

pip install mpmath
python3 scripts/fit_math.py | clang-format-22 --assume-filename=src/x.h > src/ir/math/coefficients.h
"""

from dataclasses import dataclass

from minimax import FRACTION_BITS, Function, Real, fit
from mpmath import mp


@dataclass
class Job:
    """`weight` turns an error in `f` into the error of the function that is built from it."""

    name: str
    formula: str
    f: Function
    weight: Function
    f32: tuple[int, Real, Real]  # the degree and the interval
    f64: tuple[int, Real, Real]
    first: Real = None


def odd_part(g: Function) -> tuple[Function, Function]:
    """The f and weight of g(x) = x + x^3 f(x^2)."""
    return lambda z: (g(mp.sqrt(z)) / mp.sqrt(z) - 1) / z, lambda z: z * mp.sqrt(z) / g(mp.sqrt(z))


def gaussian_tail_root(a: Real) -> Real:
    return mp.root(mp.ncdf(-a), 4)


def erfc_root(a: Real) -> Real:
    return mp.root(mp.erfc(a), 4)


def jobs() -> list[Job]:
    # Reduced arguments overshoot a little, because the multiples taken from them are rounded.
    r = mp.ln2 / 2 * 1.0001
    quarter_turn = mp.pi / 4 * 1.01
    s = (mp.sqrt(2) - 1) / (mp.sqrt(2) + 1)

    def odd(name: str, g: Function, limit: Real, f32: int, f64: int) -> Job:
        formula = f"{name}(x) = x + x^3 P(x^2)"
        return Job(name, formula, *odd_part(g), (f32, 0, limit**2), (f64, 0, limit**2))

    def atanh_part(z: Real) -> Real:
        return 2 * odd_part(mp.atanh)[0](z)

    # fmt: off
    return [
        Job("exp", "exp(x) = 1 + x P(x)",
            lambda x: mp.expm1(x) / x, lambda x: x / mp.exp(x), (4, -r, r), (9, -r, r)),
        Job("expm1", "exp(x) = 1 + x + x^2 P(x)",
            lambda x: (mp.expm1(x) - x) / x**2, lambda x: x**2 / mp.expm1(x), (4, -r, r), (9, -r, r)),
        odd("tanh", mp.tanh, r / 2, 1, 5),
        Job("log", "2 atanh(x) = 2 x + x^3 P(x^2)",
            atanh_part, lambda z: z / 2, (2, 0, s**2), (6, 0, s**2)),
        Job("pow", "the same, with the error relative to the second term",
            atanh_part, lambda z: z / s**2, (3, 0, s**2), (7, 0, s**2)),
        odd("sin", mp.sin, quarter_turn, 2, 5),
        Job("cos", "cos(x) = 1 + x^2 P(x^2)",
            lambda z: (mp.cos(mp.sqrt(z)) - 1) / z, lambda z: z / mp.cos(mp.sqrt(z)),
            (3, 0, quarter_turn**2), (6, 0, quarter_turn**2)),
        odd("asin", mp.asin, 0.5, 4, 11),
        odd("atan", mp.atan, 1, 7, 18),
        # The slope would give the cube of the root. A lower power also keeps the far end close, where erf must be 1.
        Job("erf", "erfc(x) = (1 - (x + x P(x)) / 4)^4",
            lambda a: 4 * (1 - erfc_root(a)) / a - 1, lambda a: a * erfc_root(a) ** 2.75 / mp.erf(a),
            (9, 0, 4.125), (24, 0, 6)),
        Job("gelu", "Phi(-x) = P(x)^4",
            gaussian_tail_root, lambda a: 4 * gaussian_tail_root(a) ** 3, (8, 0, 5.125), (23, 0, 8.125),
            first=gaussian_tail_root(0)),
    ]
    # fmt: on


def main() -> None:
    print("#pragma once\n\n#include <initializer_list>\n")
    print("// Written by scripts/fit_math.py. Errors are those of the fit alone, in units of 2^-24 and 2^-53.")
    print("namespace tensmith::ir::math {\n")
    print("// Coefficients in rising order.")
    print("struct Polynomial {\nstd::initializer_list<double> for_f32;\nstd::initializer_list<double> for_f64;\n};")
    for job in jobs():
        lists, errors = [], []
        for dtype, (degree, low, high) in (("f32", job.f32), ("f64", job.f64)):
            coefficients, error = fit(job.f, job.weight, (low, high), degree, dtype, job.first)
            lists.append("{" + ", ".join(f"{c:.9g}" if dtype == "f32" else repr(c) for c in coefficients) + "}")
            errors.append(f"{error * 2 ** (FRACTION_BITS[dtype] + 1):.2f}")
        print(f"\n// {job.formula}; errors {' and '.join(errors)}")
        print(f"inline constexpr Polynomial {job.name}_fit = {{{', '.join(lists)}}};")
    print("\n}  // namespace tensmith::ir::math")


if __name__ == "__main__":
    main()
