#include "space/operators.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <compare>

namespace tensmith::space {
namespace {

// Wide enough for any sum, product or shift of two 64-bit integers.
using Wide = __int128;

std::int64_t narrow(Wide value, const Place& place) {
  if (value < INT64_MIN || value > INT64_MAX) reject_at(place, "the result does not fit in a 64-bit integer");
  return static_cast<std::int64_t>(value);
}

[[noreturn]] void reject_division(const Place& place) { throw DivisionByZero(describe(place) + ": division by zero"); }

std::int64_t integer_power(std::int64_t base, std::int64_t exponent, const Place& place) {
  // Past 64, only the exponent's parity can matter: any base but -1, 0 and 1 has overflowed by then.
  std::int64_t result = 1;
  for (std::int64_t left = std::min(exponent, 64 + exponent % 2); left > 0; --left)
    result = narrow(Wide{result} * base, place);
  return result;
}

std::optional<Value> on_integers(std::string_view op, std::int64_t a, std::int64_t b, const Place& place) {
  if (op == "+") return narrow(Wide{a} + b, place);
  if (op == "-") return narrow(Wide{a} - b, place);
  if (op == "*") return narrow(Wide{a} * b, place);
  if (op == "&") return a & b;
  if (op == "|") return a | b;
  if (op == "^") return a ^ b;
  if (op == "**" && b >= 0) return integer_power(a, b, place);
  if (op == "//" || op == "%") {
    if (b == 0) reject_division(place);
    const Wide quotient = Wide{a} / b - (Wide{a} % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
    return narrow(op == "//" ? quotient : a - quotient * b, place);
  }
  if (op == "<<" || op == ">>") {
    if (b < 0) reject_at(place, "cannot shift by {}, which is negative", b);
    const std::int64_t count = std::min<std::int64_t>(b, 64);
    return narrow(op == "<<" ? Wide{a} << count : Wide{a} >> count, place);
  }
  return std::nullopt;
}

std::optional<Value> on_reals(std::string_view op, double a, double b, const Place& place) {
  if (op == "+") return a + b;
  if (op == "-") return a - b;
  if (op == "*") return a * b;
  if (op == "**") {
    if (a == 0 && b < 0) reject_division(place);
    const double power = std::pow(a, b);
    if (!std::isfinite(power) && std::isfinite(a) && std::isfinite(b))
      reject_at(place, "{} ** {} is not a finite real number", a, b);
    return power;
  }
  if (op != "/" && op != "//" && op != "%") return std::nullopt;
  if (b == 0) reject_division(place);
  if (op == "/") return a / b;
  return op == "//" ? floor_quotient(a, b) : floor_remainder(a, b);
}

std::optional<Value> joined(Value a, const Value& b) {
  if (a.index() != b.index()) return std::nullopt;
  if (auto* text = std::get_if<std::string>(&a)) return *text + std::get<std::string>(b);
  std::ranges::copy(std::get<Tuple>(b).items, std::back_inserter(std::get<Tuple>(a).items));
  return a;
}

std::optional<Value> repeated(const Value& sequence, const Value& times, const Place& place) {
  const std::optional<std::int64_t> count = integer_in(times);
  if (!count) return std::nullopt;
  check_size(static_cast<double>(size_of(sequence) - 1) * static_cast<double>(*count), place);
  const auto repeat = [&]<typename Sequence>(const Sequence& once) {
    Sequence all;
    // A string's append_range copies all that it already holds.
    for (std::int64_t i = 0; i < *count && !once.empty(); ++i) all.insert(all.end(), once.begin(), once.end());
    return all;
  };
  if (const auto* text = std::get_if<std::string>(&sequence)) return repeat(*text);
  return Tuple{repeat(std::get<Tuple>(sequence).items)};
}

// Nothing if the two are of kinds that have no order.
std::optional<std::partial_ordering> order_of(const Value& a, const Value& b) {
  if (real_in(a) && real_in(b)) {
    // A long double holds every 64-bit integer and every double exactly.
    const auto exact = [](const Value& v) {
      return integer_in(v) ? static_cast<long double>(*integer_in(v)) : *real_in(v);
    };
    return exact(a) <=> exact(b);
  }
  if (a.index() != b.index()) return std::nullopt;
  if (const auto* text = std::get_if<std::string>(&a)) return *text <=> std::get<std::string>(b);
  const std::vector<Value>& left = std::get<Tuple>(a).items;
  const std::vector<Value>& right = std::get<Tuple>(b).items;
  for (std::size_t i = 0; i < std::min(left.size(), right.size()); ++i) {
    if (const auto order = order_of(left[i], right[i]); order != std::partial_ordering::equivalent) return order;
  }
  return left.size() <=> right.size();
}

bool same_value(const Value& a, const Value& b) { return order_of(a, b) == std::partial_ordering::equivalent; }

std::optional<bool> contains(const Value& whole, const Value& part) {
  if (const auto* tuple = std::get_if<Tuple>(&whole)) {
    return std::ranges::any_of(tuple->items, [&](const Value& item) { return same_value(item, part); });
  }
  if (!std::holds_alternative<std::string>(whole) || !std::holds_alternative<std::string>(part)) return std::nullopt;
  return std::get<std::string>(whole).contains(std::get<std::string>(part));
}

std::optional<Value> compared(std::string_view op, const Value& a, const Value& b) {
  const std::optional<std::partial_ordering> order = order_of(a, b);
  if (!order) return std::nullopt;
  return (op.ends_with('=') && std::is_eq(*order)) || (op.starts_with('<') ? std::is_lt(*order) : std::is_gt(*order));
}

std::optional<Value> on_values(std::string_view op, const Value& a, const Value& b, const Place& place) {
  if (op == "==" || op == "!=") return same_value(a, b) == (op == "==");
  if (op == "<" || op == "<=" || op == ">" || op == ">=") return compared(op, a, b);
  if (op == "in" || op == "not in") {
    const std::optional<bool> found = contains(b, a);
    return found ? std::optional<Value>(*found == (op == "in")) : std::nullopt;
  }
  if (integer_in(a) && integer_in(b)) {
    std::optional<Value> result = on_integers(op, *integer_in(a), *integer_in(b), place);
    const bool logical =
        (op == "&" || op == "|" || op == "^") && std::holds_alternative<bool>(a) && std::holds_alternative<bool>(b);
    if (result) return logical ? truth_of(*result) : *result;
  }
  if (real_in(a) && real_in(b)) return on_reals(op, *real_in(a), *real_in(b), place);
  if (op == "*") return real_in(a) ? repeated(b, a, place) : repeated(a, b, place);
  if (op != "+") return std::nullopt;
  check_size(static_cast<double>(size_of(a) + size_of(b)), place);
  return joined(a, b);
}

// The shortest digits that read back as `value`, with ".0" on a whole number.
std::string float_text(double value) {
  const std::string text = fmt::format("{}", value);
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

}  // namespace

Value apply_unary(std::string_view op, const Value& a, const Place& place) {
  if (op == "not") return !truth_of(a);
  if (const std::optional<std::int64_t> integer = integer_in(a)) {
    if (op == "~") return ~*integer;
    return op == "-" ? narrow(-Wide{*integer}, place) : *integer;
  }
  if (const auto* real = std::get_if<double>(&a); real != nullptr && op != "~") return op == "-" ? -*real : *real;
  reject_at(place, "cannot apply '{}' to {}", op, type_name(a));
}

Value apply_binary(std::string_view op, const Value& a, const Value& b, const Place& place) {
  std::optional<Value> result = on_values(op, a, b, place);
  if (!result) reject_at(place, "cannot apply '{}' to {} and {}", op, type_name(a), type_name(b));
  return std::move(*result);
}

bool truth_of(const Value& value) {
  const std::optional<double> number = real_in(value);
  return number ? *number != 0 : size_of(value) > 1;
}

std::string_view type_name(const Value& value) {
  return std::to_array<std::string_view>({"bool", "int", "float", "str", "list"})[value.index()];
}

std::string python_text(const Value& value) {
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "True" : "False";
  if (const auto* real = std::get_if<double>(&value)) return float_text(*real);
  const auto* tuple = std::get_if<Tuple>(&value);
  if (tuple == nullptr) return describe(value);
  std::string text;
  for (const Value& item : tuple->items) {
    text += fmt::format("{0}{1}{2}{1}", text.empty() ? "" : ", ", std::holds_alternative<std::string>(item) ? "'" : "",
                        python_text(item));
  }
  return "[" + text + "]";
}

std::optional<std::int64_t> integer_in(const Value& value) {
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? 1 : 0;
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return *integer;
  return std::nullopt;
}

std::optional<double> real_in(const Value& value) {
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? 1 : 0;
  return as_number(value);
}

std::vector<Value> items_of(Value value, const Place& place) {
  if (auto* tuple = std::get_if<Tuple>(&value)) return std::move(tuple->items);
  const auto* text = std::get_if<std::string>(&value);
  if (text == nullptr) reject_at(place, "expected a list, not {}", type_name(value));
  std::vector<Value> characters;
  for (const char byte : *text) {
    if (characters.empty() || !continues_character(byte)) characters.emplace_back(std::string());
    std::get<std::string>(characters.back()) += byte;
  }
  return characters;
}

std::int64_t size_of(const Value& value) {
  std::int64_t size = 1;
  if (const auto* text = std::get_if<std::string>(&value)) size += std::ssize(*text);
  if (const auto* tuple = std::get_if<Tuple>(&value)) {
    for (const Value& item : tuple->items) size += size_of(item);
  }
  return size;
}

void check_size(double size, const Place& place) {
  if (size > max_value_size) reject_at(place, "this has {:.0f} items, and the limit is {}", size, max_value_size);
}

double floor_quotient(double a, double b) {
  const double quotient = std::round((a - floor_remainder(a, b)) / b);
  return quotient == 0 ? std::copysign(0, a / b) : quotient;
}

double floor_remainder(double a, double b) {
  const double remainder = std::fmod(a, b);
  if (remainder == 0) return std::copysign(0, b);
  return (remainder < 0) == (b < 0) ? remainder : remainder + b;
}

}  // namespace tensmith::space
