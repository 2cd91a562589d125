#include "graph/op_table.h"

#include <algorithm>
#include <array>
#include <limits>

#include "graph/complex.h"
#include "graph/primitives.h"
#include "graph/promotion.h"

namespace tensmith::graph {
namespace {

using Rule = TypeRule;
using Tensors = const std::vector<Traced>&;

constexpr double infinite = std::numeric_limits<double>::infinity();

Traced unchanged(Tensors x) { return x[0]; }

template <Op op>
Traced swapped(Tensors x) {
  return primitive(op, {x[1], x[0]});
}

template <Op op>
Traced as_op(Tensors x) {
  return primitive(op, x);
}

// Rounds an f16 or bf16 composite once, at its end.
template <Traced (*function)(const Traced&)>
Traced widened(Tensors x) {
  return astype(function(astype(x[0], working_dtype(x[0].dtype()))), x[0].dtype());
}

template <bool value>
Traced always(Tensors x) {
  return full(x[0].graph(), x[0].shape(), value);
}

Traced trace_abs(Tensors x) { return is_signed(x[0].dtype()) ? primitive(Op::abs, x) : x[0]; }
Traced trace_imag(Tensors x) { return full(x[0].graph(), x[0].shape(), 0, x[0].dtype()); }
Traced trace_angle(Tensors x) { return atan2(0, x[0]); }
Traced trace_complex(Tensors x) {
  const DType part = part_of(promote(x[0].dtype(), c64));
  return from_parts(astype(x[0], part), astype(x[1], part));
}
Traced trace_square(Tensors x) { return x[0] * x[0]; }
Traced trace_relu(Tensors x) { return maximum(x[0], false); }
Traced trace_reciprocal(Tensors x) { return 1 / x[0]; }
Traced trace_integer_reciprocal(Tensors x) { return where(abs(x[0]) == 1, x[0], 0); }
Traced trace_isnan(Tensors x) { return x[0] != x[0]; }
Traced trace_isinf(Tensors x) { return abs(x[0]) == infinite; }
Traced trace_isfinite(Tensors x) { return abs(x[0]) < infinite; }
Traced trace_rsqrt(const Traced& x) { return 1 / sqrt(x); }

// The sigmoid is 0 long before the floor, which only keeps -inf * 0 from giving NaN.
Traced trace_silu(const Traced& x) { return maximum(x, -1e4) * sigmoid(x); }

constexpr auto op_table = std::to_array<ElementwiseFunction>({
    {"add", "", 2, Rule::any, Op::add},
    {"subtract", "", 2, Rule::number, Op::subtract},
    {"multiply", "", 2, Rule::any, Op::multiply},
    {"divide", "true_divide", 2, Rule::ratio, Op::divide},
    {"floor_divide", "", 2, Rule::arithmetic, Op::floor_divide},
    {"remainder", "mod", 2, Rule::arithmetic, Op::remainder},
    {"fmod", "", 2, Rule::arithmetic, Op::fmod},
    {"pow", "power", 2, Rule::arithmetic, Op::pow},
    {"multiply_add", "", 3, Rule::real, Op::multiply_add},
    {"maximum", "", 2, Rule::any, Op::maximum},
    {"minimum", "", 2, Rule::any, Op::minimum},
    {"fmax", "", 2, Rule::any, Op::fmax, as_op<Op::maximum>},
    {"fmin", "", 2, Rule::any, Op::fmin, as_op<Op::minimum>},
    {"negative", "", 1, Rule::number, Op::negative},
    {"positive", "", 1, Rule::number, unchanged},
    {"abs", "absolute", 1, Rule::any, Op::abs, trace_abs},
    {"sign", "", 1, Rule::number, Op::sign},
    {"square", "", 1, Rule::arithmetic, trace_square},
    {"reciprocal", "", 1, Rule::arithmetic, trace_reciprocal, trace_integer_reciprocal},
    {"real", "", 1, Rule::any, unchanged},
    {"imag", "", 1, Rule::any, trace_imag},
    {"conj", "conjugate", 1, Rule::arithmetic, unchanged},
    {"angle", "", 1, Rule::real, trace_angle},
    {"complex", "", 2, Rule::ratio, trace_complex},

    {"bitwise_and", "", 2, Rule::bits, Op::bitwise_and},
    {"bitwise_or", "", 2, Rule::bits, Op::bitwise_or},
    {"bitwise_xor", "", 2, Rule::bits, Op::bitwise_xor},
    {"bitwise_invert", "invert", 1, Rule::bits, Op::invert},
    {"bitwise_left_shift", "left_shift", 2, Rule::shift, Op::left_shift},
    {"bitwise_right_shift", "right_shift", 2, Rule::shift, Op::right_shift},
    {"logical_and", "", 2, Rule::logical, Op::bitwise_and},
    {"logical_or", "", 2, Rule::logical, Op::bitwise_or},
    {"logical_xor", "", 2, Rule::logical, Op::bitwise_xor},
    {"logical_not", "", 1, Rule::logical, Op::invert},

    {"equal", "", 2, Rule::comparison, Op::equal},
    {"not_equal", "", 2, Rule::comparison, Op::not_equal},
    {"less", "", 2, Rule::comparison, Op::less},
    {"less_equal", "", 2, Rule::comparison, Op::less_equal},
    {"greater", "", 2, Rule::comparison, swapped<Op::less>},
    {"greater_equal", "", 2, Rule::comparison, swapped<Op::less_equal>},
    {"isnan", "", 1, Rule::any, trace_isnan, always<false>},
    {"isinf", "", 1, Rule::any, trace_isinf, always<false>},
    {"isfinite", "", 1, Rule::any, trace_isfinite, always<true>},
    {"signbit", "", 1, Rule::real, Op::signbit},

    {"floor", "", 1, Rule::any, Op::floor, unchanged},
    {"ceil", "", 1, Rule::any, Op::ceil, unchanged},
    {"trunc", "", 1, Rule::any, Op::trunc, unchanged},
    {"rint", "", 1, Rule::real, Op::rint},
    {"round", "", 1, Rule::any, Op::rint, unchanged},
    {"copysign", "", 2, Rule::real, Op::copysign},
    {"nextafter", "", 2, Rule::real, Op::nextafter},

    {"sqrt", "", 1, Rule::real, Op::sqrt},
    {"rsqrt", "", 1, Rule::real, widened<trace_rsqrt>},
    {"cbrt", "", 1, Rule::real, Op::cbrt},
    {"hypot", "", 2, Rule::real, Op::hypot},
    {"exp", "", 1, Rule::real, Op::exp},
    {"exp2", "", 1, Rule::real, Op::exp2},
    {"expm1", "", 1, Rule::real, Op::expm1},
    {"log", "", 1, Rule::real, Op::log},
    {"log2", "", 1, Rule::real, Op::log2},
    {"log10", "", 1, Rule::real, Op::log10},
    {"log1p", "", 1, Rule::real, Op::log1p},
    {"logaddexp", "", 2, Rule::real, Op::logaddexp},
    {"sin", "", 1, Rule::real, Op::sin},
    {"cos", "", 1, Rule::real, Op::cos},
    {"tan", "", 1, Rule::real, Op::tan},
    {"asin", "arcsin", 1, Rule::real, Op::asin},
    {"acos", "arccos", 1, Rule::real, Op::acos},
    {"atan", "arctan", 1, Rule::real, Op::atan},
    {"atan2", "arctan2", 2, Rule::real, Op::atan2},
    {"sinh", "", 1, Rule::real, Op::sinh},
    {"cosh", "", 1, Rule::real, Op::cosh},
    {"tanh", "", 1, Rule::real, Op::tanh},
    {"asinh", "arcsinh", 1, Rule::real, Op::asinh},
    {"acosh", "arccosh", 1, Rule::real, Op::acosh},
    {"atanh", "arctanh", 1, Rule::real, Op::atanh},
    {"erf", "", 1, Rule::real, Op::erf},

    {"sigmoid", "expit", 1, Rule::real, Op::sigmoid},
    {"relu", "", 1, Rule::any, trace_relu},
    {"silu", "", 1, Rule::real, widened<trace_silu>},
    {"gelu", "", 1, Rule::real, Op::gelu},
});

}  // namespace

std::span<const ElementwiseFunction> elementwise_functions() { return op_table; }

const ElementwiseFunction* find_elementwise(std::string_view name) {
  const auto* found = std::ranges::find_if(op_table, [&](auto& f) { return name == f.name || name == f.alias; });
  return found != op_table.end() && !name.empty() ? found : nullptr;
}

std::string_view name_of(Op op) {
  for (const ElementwiseFunction& function : op_table) {
    if (function.body == decltype(function.body)(op)) return function.name;
  }
  static constexpr std::array others = {"input",  "literal", "iota",     "view", "reshape", "concatenate", "gather",
                                        "reduce", "scan",    "contract", "fft",  "ifft",    "scatter",     "custom",
                                        "cast",   "where",   "real",     "imag", "complex"};
  return others.at(static_cast<std::size_t>(op));
}

std::string_view name_of(Combiner combiner) {
  return std::array{"sum", "product", "min", "max", "max_number"}.at(static_cast<std::size_t>(combiner));
}

}  // namespace tensmith::graph
