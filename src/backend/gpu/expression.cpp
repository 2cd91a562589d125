#include "backend/gpu/expression.h"

#include <fmt/ranges.h>

#include <bit>
#include <cmath>

#include "base/error.h"

namespace tensmith::backend::gpu {
namespace {

using ir::Op;

std::string_view symbol_of(Op op) {
  switch (op) {
    case Op::add: return "+";
    case Op::sub: return "-";
    case Op::mul: return "*";
    case Op::div: return "/";
    case Op::rem: return "%";
    case Op::bit_and: return "&";
    case Op::bit_or: return "|";
    case Op::bit_xor: return "^";
    case Op::shl: return "<<";
    case Op::shr: return ">>";
    case Op::eq: return "==";
    case Op::ne: return "!=";
    case Op::lt: return "<";
    case Op::le: return "<=";
    default: bug("not a binary operator");
  }
}

std::string converted(const std::string& x, DType from, DType to) {
  if (from == f16 || to == f16) return fmt::format("{}_of_{}({})", name_of(to), name_of(from), x);
  return fmt::format("({}){}", name_of(to), x);
}

std::string reinterpreted(const std::string& x, DType from, DType to) {
  if (from == f32 || from == f64) return fmt::format("bits_of_{}({})", name_of(from), x);
  return to == f32 || to == f64 ? fmt::format("{}_of_bits({})", name_of(to), x) : x;
}

std::string library_call(std::string_view callee, DType type, std::span<const std::string> x, const Dialect& dialect) {
  if (type == f32) callee.remove_suffix(1);
  if (type == f32 && dialect.widens_calls) return fmt::format("{}((f64){})", callee, fmt::join(x, ", (f64)"));
  return fmt::format("{}{}({})", callee, type == f32 ? dialect.single_suffix : "", fmt::join(x, ", "));
}

}  // namespace

std::string literal(DType element, std::uint64_t bits) {
  if (element != f32 && element != f64) return fmt::format("(({}){:#x}u)", name_of(element), bits);
  const double value =
      element == f32 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits)) : std::bit_cast<double>(bits);
  if (std::isfinite(value)) return fmt::format("({:a}{})", value, element == f32 ? "f" : "");
  return reinterpreted(literal(element == f32 ? u32 : u64, bits), u64, element);
}

std::string expression(const ir::Instruction& instruction, DType from, std::span<const std::string> x,
                       const Dialect& dialect) {
  const Op op = instruction.op;
  const bool is_real = is_float(from);
  // Only unsigned integers wrap around in C.
  const std::string_view wrapping = is_real ? "" : size_of(from) == 8 ? "(u64)" : "(u32)";
  const auto function = [&](std::string_view name) {
    return fmt::format("{}{}({})", name, from == f32 ? dialect.single_suffix : "", fmt::join(x, ", "));
  };
  switch (op) {
    case Op::add:
    case Op::sub:
    case Op::mul:
    case Op::shl: return fmt::format("{0}{1} {2} {0}{3}", wrapping, x[0], symbol_of(op), x[1]);
    case Op::neg: return fmt::format("-{}{}", wrapping, x[0]);
    case Op::abs: return is_real ? function("fabs") : fmt::format("{0} < 0 ? -{1}{0} : {1}{0}", x[0], wrapping);
    case Op::min: return fmt::format("{0} < {1} ? {0} : {1}", x[0], x[1]);
    case Op::max: return fmt::format("{0} > {1} ? {0} : {1}", x[0], x[1]);
    case Op::select: return fmt::format("{} ? {} : {}", x[0], x[1], x[2]);
    case Op::convert: return converted(x[0], from, instruction.type.element);
    case Op::bitcast: return reinterpreted(x[0], from, instruction.type.element);
    case Op::fma:
      return is_real ? function("fma") : fmt::format("{0}{1} * {0}{2} + {0}{3}", wrapping, x[0], x[1], x[2]);
    case Op::sqrt:
    case Op::floor:
    case Op::ceil:
    case Op::trunc:
    case Op::rint: return function(name_of(op));
    case Op::call: return library_call(instruction.callee, from, x, dialect);
    default: return fmt::format("{} {} {}", x[0], symbol_of(op), x[1]);
  }
}

}  // namespace tensmith::backend::gpu
