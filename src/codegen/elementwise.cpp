#include "codegen/elementwise.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "base/error.h"
#include "codegen/cast.h"
#include "ir/math/bits.h"
#include "ir/math/functions.h"

namespace tensmith::codegen {
namespace {

namespace math = ir::math;
using graph::Op;
using ir::Value;

struct Division {
  Value quotient;
  Value remainder;
};

// No CPU divides vectors of integers, but a truncated float quotient is exact if the type holds both operands.
Value truncated_quotient(ir::Builder& b, Value x, Value y) {
  const DType dtype = x.type.element;
  if (b.target().is_gpu() || (x.type.lanes == 1 && y.type.lanes == 1)) return x / y;
  if (size_of(dtype) < 8) {
    const DType real = size_of(dtype) == 4 ? f64 : f32;
    return b.convert(b.convert(b.convert(x, real) / b.convert(y, real), dtype == u32 ? u32 : i32), dtype);
  }
  if (b.target().isa == Isa::sse2) return x / y;
  const auto in_floats = [&] {
    const Value quotient = small_integer_to_f64(b, x) / small_integer_to_f64(b, y);
    return ir::Values{small_f64_to_integer(b, b.apply(ir::Op::trunc, {quotient}), dtype)};
  };
  const std::int64_t half = std::int64_t{1} << 50;
  const Value spread = is_signed(dtype) ? (x + half) | (y + half) : x | y;
  return b.branch(b.any(not_equal(spread & -(2 * half), 0)), [&] { return ir::Values{x / y}; }, in_floats)[0];
}

// Toward zero. The divisors that could trap, 0 and -1, are replaced by 1, which leaves the right remainder.
Division divide_integers(ir::Builder& b, Value x, Value y) {
  const bool has_sign = is_signed(x.type.element);
  if (const auto divisor = b.known(y); divisor && *divisor != 0 && *divisor != -1) return {x / y, x - x / y * y};
  const Value traps = has_sign ? math::as_unsigned(y + 1) <= 1 : equal(y, 0);
  const Value divisor = b.select(traps, 1, y);
  const Value quotient = truncated_quotient(b, x, divisor);
  return {b.select(traps, x * y, quotient), x - quotient * divisor};
}

Division round_down(ir::Builder& b, Division truncated, Value divisor) {
  const auto [quotient, remainder] = truncated;
  const Value too_high = not_equal(remainder, 0) & ((remainder < 0) ^ (divisor < 0));
  return {b.select(too_high, quotient - 1, quotient), b.select(too_high, remainder + divisor, remainder)};
}

Division floor_divide_integers(ir::Builder& b, Value x, Value y) {
  const Division truncated = divide_integers(b, x, y);
  return is_signed(x.type.element) ? round_down(b, truncated, y) : truncated;
}

// As in Python, the quotient comes from the exact remainder, and is then snapped to the integer that it is near.
Division floor_divide_floats(ir::Builder& b, Value x, Value y) {
  const Value exact = math::fmod(x, y);
  const auto [near, remainder] = round_down(b, {(x - exact) / y, exact}, y);
  const Value below = b.apply(ir::Op::floor, {near});
  const Value snapped = math::copysign(b.select(near - below > 0.5, below + 1, below), x / y);
  return {b.select(equal(y, 0), x / y, snapped), math::copysign(remainder, y)};
}

// Past 63, any power that is worth computing has overflowed.
constexpr int usual_exponent_bits = 6;

Value integer_power(ir::Builder& b, Value base, Value exponent) {
  const ir::Type type{base.type.element, std::max(base.type.lanes, exponent.type.lanes)};
  if (const auto known = b.known(exponent); known && *known >= 0) {
    Value power = b.constant(type, 1);
    for (auto rest = *known; rest != 0; rest >>= 1, base = base * base) {
      if (rest % 2 != 0) power = power * base;
    }
    return power;
  }
  const Value bits = math::as_unsigned(exponent);
  const Value steps = b.select(b.any(bits >= 1 << usual_exponent_bits), math::width_in_bits(base), usual_exponent_bits);
  const Value power = b.fold(0, steps, 1, {b.constant(type, 1), base, bits}, [&](Value, const ir::Values& carried) {
    const Value odd = not_equal(carried[2] & 1, 0);
    return ir::Values{b.select(odd, carried[0] * carried[1], carried[0]), carried[1] * carried[1], carried[2] >> 1};
  })[0];
  return is_signed(type.element) ? b.select((exponent < 0) & not_equal(b.abs(base), 1), 0, power) : power;
}

Value shift(ir::Builder& b, Op op, Value x, Value count) {
  const int last = math::width_in_bits(x) - 1;
  const Value fits = math::as_unsigned(count) <= last;
  if (op == Op::right_shift && is_signed(x.type.element)) return x >> b.select(fits, count, last);
  return b.select(fits, op == Op::left_shift ? x << (count & last) : x >> (count & last), 0);
}

Value next_after(ir::Builder& b, Value x, Value toward, DType dtype) {
  const Value bits = math::as_unsigned(to_memory(b, x, dtype));
  const Value smallest = math::sign_bit(to_memory(b, toward, dtype)) | 1;
  const Value stepped = b.select(equal(x, 0), smallest, b.select((x < toward) ^ (x > 0), bits - 1, bits + 1));
  const Value next = from_memory(b, b.bitcast(stepped, memory_type(dtype)), dtype);
  return b.select((x < toward) | (toward < x), next, b.select(math::is_nan(x), x, toward));
}

Value apply_to_masks(Op op, Value x, Value y) {
  switch (op) {
    case Op::add:
    case Op::maximum:
    case Op::bitwise_or: return x | y;
    case Op::multiply:
    case Op::minimum:
    case Op::bitwise_and: return x & y;
    case Op::bitwise_xor:
    case Op::not_equal: return x ^ y;
    case Op::invert: return ~x;
    case Op::equal: return ~(x ^ y);
    case Op::less: return ~x & y;
    case Op::less_equal: return ~x | y;
    default: bug("this op does not take bool");
  }
}

// The ops that integers and floats have in common.
Value apply_to_numbers(ir::Builder& b, Op op, Value x, Value y) {
  switch (op) {
    case Op::add: return x + y;
    case Op::subtract: return x - y;
    case Op::multiply: return x * y;
    case Op::negative: return -x;
    case Op::abs: return b.abs(x);
    case Op::equal: return equal(x, y);
    case Op::not_equal: return not_equal(x, y);
    case Op::less: return x < y;
    case Op::less_equal: return x <= y;
    default: bug("this op does not take this dtype");
  }
}

Value apply_to_integers(ir::Builder& b, Op op, Value x, Value y) {
  switch (op) {
    case Op::maximum: return b.max(x, y);
    case Op::minimum: return b.min(x, y);
    case Op::sign: return b.min(is_signed(x.type.element) ? b.max(x, -1) : x, 1);
    case Op::floor_divide: return floor_divide_integers(b, x, y).quotient;
    case Op::remainder: return floor_divide_integers(b, x, y).remainder;
    case Op::fmod: return divide_integers(b, x, y).remainder;
    case Op::pow: return integer_power(b, x, y);
    case Op::bitwise_and: return x & y;
    case Op::bitwise_or: return x | y;
    case Op::bitwise_xor: return x ^ y;
    case Op::invert: return ~x;
    case Op::left_shift:
    case Op::right_shift: return shift(b, op, x, y);
    default: return apply_to_numbers(b, op, x, y);
  }
}

Value apply_math_function(Op op, Value x, Value y) {
  switch (op) {
    case Op::exp: return math::exp(x);
    case Op::exp2: return math::exp2(x);
    case Op::expm1: return math::expm1(x);
    case Op::log: return math::log(x);
    case Op::log2: return math::log2(x);
    case Op::log10: return math::log10(x);
    case Op::log1p: return math::log1p(x);
    case Op::cbrt: return math::cbrt(x);
    case Op::sin: return math::sin(x);
    case Op::cos: return math::cos(x);
    case Op::tan: return math::tan(x);
    case Op::asin: return math::asin(x);
    case Op::acos: return math::acos(x);
    case Op::atan: return math::atan(x);
    case Op::sinh: return math::sinh(x);
    case Op::cosh: return math::cosh(x);
    case Op::tanh: return math::tanh(x);
    case Op::asinh: return math::asinh(x);
    case Op::acosh: return math::acosh(x);
    case Op::atanh: return math::atanh(x);
    case Op::erf: return math::erf(x);
    case Op::sigmoid: return math::sigmoid(x);
    case Op::gelu: return math::gelu(x);
    case Op::atan2: return math::atan2(x, y);
    case Op::hypot: return math::hypot(x, y);
    case Op::logaddexp: return math::logaddexp(x, y);
    default: bug("not a math function");
  }
}

Value apply_to_floats(ir::Builder& b, Op op, DType dtype, const ir::Values& operands) {
  const Value x = operands.front();
  const Value y = operands.back();
  if (is_math_function(op)) return apply_math_function(op, x, y);
  switch (op) {
    case Op::maximum: return b.select(math::is_nan(x), x, b.max(x, y));
    case Op::minimum: return b.select(math::is_nan(x), x, b.min(x, y));
    case Op::fmax: return b.select(math::is_nan(y), x, b.max(x, y));
    case Op::fmin: return b.select(math::is_nan(y), x, b.min(x, y));
    case Op::sign: return b.select(x > 0, 1, b.select(x < 0, -1, b.abs(x)));
    case Op::signbit: return math::as_signed(x) < 0;
    case Op::copysign: return math::copysign(x, y);
    case Op::nextafter: return next_after(b, x, y, dtype);
    case Op::divide: return x / y;
    case Op::floor_divide: return floor_divide_floats(b, x, y).quotient;
    case Op::remainder: return floor_divide_floats(b, x, y).remainder;
    case Op::fmod: return math::fmod(x, y);
    case Op::pow: return math::pow(x, y);
    case Op::multiply_add: return b.fma(x, operands[1], y);
    case Op::sqrt: return b.apply(ir::Op::sqrt, {x});
    case Op::floor: return b.apply(ir::Op::floor, {x});
    case Op::ceil: return b.apply(ir::Op::ceil, {x});
    case Op::trunc: return b.apply(ir::Op::trunc, {x});
    case Op::rint: return b.apply(ir::Op::rint, {x});
    default: return apply_to_numbers(b, op, x, y);
  }
}

// The instructions on the usual path through a region. A branch usually takes its second arm.
int count_region(const ir::Function& function, ir::RegionId region) {
  int count = 0;
  for (const ir::ValueId id : function.regions[region].body) {
    const ir::Instruction& instruction = function[id];
    switch (instruction.op) {
      case ir::Op::load:
      case ir::Op::result:
      case ir::Op::bitcast: break;
      case ir::Op::div:
      case ir::Op::sqrt: count += 4; break;
      case ir::Op::branch: count += 1 + count_region(function, instruction.regions[1]); break;
      case ir::Op::loop: count += usual_exponent_bits * count_region(function, instruction.regions[0]); break;
      default: ++count;
    }
  }
  return count;
}

int expand_and_count(Op op, DType from) {
  ir::Builder b({.isa = Isa::avx2}, 1);
  const auto operand = [&](int place, DType dtype) { return b.load({.place = place, .element = dtype}, 0, 8); };
  const DType dtype = register_type(from);
  const bool compares = op >= Op::equal && op <= Op::signbit;
  apply_elementwise(b, op, from, compares ? boolean : from,
                    {operand(0, op == Op::where ? boolean : dtype), operand(1, dtype), operand(2, dtype)});
  return std::max(count_region(b.finish(), 0), 1);
}

}  // namespace

Value apply_elementwise(ir::Builder& b, Op op, DType from, DType to, const ir::Values& operands) {
  if (op == Op::cast) return from == to ? operands[0] : cast(b, operands[0], to);
  if (op == Op::where) return b.select(operands[0], operands[1], operands[2]);
  if (from == boolean) return apply_to_masks(op, operands.front(), operands.back());
  if (is_integer(from)) return apply_to_integers(b, op, operands.front(), operands.back());
  return round_to(b, apply_to_floats(b, op, from, operands), to);
}

Value divide_byte(ir::Builder& b, Value x, float divisor) {
  const float high = 1 / divisor;
  const auto low = static_cast<float>(1.0 / divisor - high);
  for (int byte = -128; byte < 256; ++byte) {
    const auto number = static_cast<float>(byte);
    const bool agrees =
        std::bit_cast<int>(std::fma(number, high, number * low)) == std::bit_cast<int>(number / divisor);
    if (!agrees || !b.target().has_fma()) return x / divisor;
  }
  return b.fma(x, high, x * low);
}

int instruction_count(Op op, DType from) {
  if (op == Op::cast) return 2;
  thread_local std::map<std::pair<Op, DType>, int> counts;
  const auto [entry, is_new] = counts.try_emplace({op, from});
  if (is_new) entry->second = expand_and_count(op, from);
  return entry->second;
}

}  // namespace tensmith::codegen
