#pragma once

#include <cstdint>
#include <string_view>

namespace tensmith::graph {

// The primitives. Everything else that users call is a function that builds these.
//
// An elementwise op's operands all have its shape and one common dtype: tracing makes every broadcast and promotion a
// node of its own. Each op means what the NumPy function of its name means, within docs/numerics.md.
// clang-format off
enum class Op : std::uint8_t {
  // Sources and structure. Node describes each.
  input, literal, iota, view, reshape, concatenate, gather, reduce, scan, contract, fft, ifft, scatter, custom,

  // Elementwise, from here on. To the node's dtype, rounding once; float to integer saturates, with NaN giving 0.
  cast,
  // Operands: a bool condition, then the values for true and false.
  where,
  // A complex value's parts, and the value that has two given parts. No other elementwise op sees a complex value.
  real, imag, complex,
  // On bool, add and maximum are `or`, multiply and minimum `and`. The others are never given bool.
  add, multiply, maximum, minimum, subtract, negative, abs, sign, floor_divide, remainder, fmod, pow,
  // Integers and bool; the shifts, integers only.
  bitwise_and, bitwise_or, bitwise_xor, invert, left_shift, right_shift,
  // These give bool. signbit takes floats only.
  equal, not_equal, less, less_equal, signbit,
  // Floats only, from here on. First the exact or correctly rounded ones.
  divide, sqrt, floor, ceil, trunc, rint, copysign, nextafter, fmax, fmin,
  // a * b + c, for composites: rounded once where the target has the instruction, else twice.
  multiply_add,
  // Math functions, within 4 ulp. gelu is the exact form, x * Phi(x), within 4 ulp of |x|.
  exp, exp2, expm1, log, log2, log10, log1p, cbrt, sin, cos, tan, asin, acos, atan, sinh, cosh, tanh, asinh, acosh,
  atanh, erf, sigmoid, gelu, atan2, hypot, logaddexp,
};
// clang-format on

// How a reduction or scan joins two values. On bool, max is `any` and min is `all`.
enum class Combiner : std::uint8_t {
  sum,
  product,
  min,
  max,
  // Floats only: the maximum that skips NaN, or -inf if nothing is left. Cheaper than max.
  max_number,
};

// The bits of a contraction over the windows of an image that may be computed by Winograd's transforms.
constexpr std::uint64_t by_patches = 1;
// The bits of a maximum over integers that are 0, or else less than all earlier ones that are not. It is known at the
// first that is not 0.
constexpr std::uint64_t falling = 2;

constexpr bool is_elementwise(Op op) { return op >= Op::cast; }
constexpr bool takes_indices(Op op) { return op == Op::gather || op == Op::scatter; }
constexpr bool is_transform(Op op) { return op == Op::fft || op == Op::ifft; }
constexpr bool regroups_parts(Op op) { return op >= Op::real && op <= Op::complex; }
constexpr bool is_predicate(Op op) { return op >= Op::equal && op <= Op::signbit; }
constexpr bool is_math_function(Op op) { return op >= Op::exp; }

std::string_view name_of(Op op);
std::string_view name_of(Combiner combiner);

}  // namespace tensmith::graph
