#include "problems/source/arrays.h"

#include <cmath>
#include <random>

#include "base/memory.h"
#include "base/shape.h"
#include "graph/element.h"
#include "space/evaluate.h"
#include "space/operators.h"

namespace tensmith::problems {
namespace {

// A formula of the sizes, and perhaps of the position.
space::Syntax parse_fixed(const Expression& expression, const space::Knobs& sizes, bool has_position) {
  std::vector<space::Derived> names;
  for (const space::Knob& size : sizes) names.push_back({size.name});
  if (has_position) names.push_back({"i"});
  return space::parse_over({}, space::formula_of(expression), names);
}

void check_contents(const Contents& contents, const Slot& slot, const space::Knobs& sizes) {
  if (contents.formula) parse_fixed(*contents.formula, sizes, /*has_position=*/true);
  if (const auto& range = contents.range;
      range && !(range->first < range->second && std::isfinite(range->second - range->first))) {
    reject("argument '{}': there is nothing from {} up to {}", slot.name, range->first, range->second);
  }
  if (const auto& data = contents.data;
      data && (data->dtype() != slot.dtype || data->size() != element_count(slot.shape))) {
    reject("argument '{}' is {}, but its expected values are {}", slot.name, describe(slot.dtype, slot.shape),
           describe(data->dtype(), data->shape()));
  }
}

void fill_at_random(std::string& bytes, DType dtype, std::pair<double, double> range, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  graph::with_type(dtype, [&](auto element) {
    for (std::size_t at = 0; at < bytes.size(); at += sizeof element) {
      const double fraction = static_cast<double>(static_cast<std::int64_t>(random() >> 11)) * 0x1p-53;
      const double value = range.first + (range.second - range.first) * fraction;
      element = graph::convert<decltype(element)>(is_float(dtype) ? value : std::floor(value));
      std::memcpy(&bytes[at], &element, sizeof element);
    }
  });
}

void fill_by_formula(std::string& bytes, DType dtype, const Expression& formula, space::Knobs names) {
  const space::Syntax syntax = parse_fixed(formula, names, /*has_position=*/true);
  const bool varies = std::ranges::contains(space::free_names(syntax), "i", &space::Syntax::text);
  names.insert(names.begin(), {"i"});
  std::string element;
  for (std::size_t at = 0; at < bytes.size(); at += element.size()) {
    if (varies || at == 0) {
      names.front().value = static_cast<std::int64_t>(at / size_of(dtype));
      element = element_of(space::evaluate(syntax, names), dtype, syntax.place);
    }
    std::memcpy(&bytes[at], element.data(), element.size());
  }
}

}  // namespace

std::size_t Slot::bytes() const { return element_count(shape) * size_of(dtype); }

Slot slot_for(const KernelArgument& argument, const space::NamedSpace& named) {
  const auto& [data, formula, range] = argument.contents;
  Slot slot{argument.name, argument.role, data ? data->dtype() : argument.dtype};
  if (argument.role == Role::value && !data && !formula) reject("argument '{}' needs a value", slot.name);
  if (argument.expected && !is_output(slot.role)) {
    reject("argument '{}' has expected values, so it must be `out` or `inout`", slot.name);
  }
  if (!is_array(slot.role)) return slot;
  if (slot.role == Role::out && (formula || range)) {
    reject("argument '{}' is `out`, so it starts as poison; to give it values, make it `inout`", slot.name);
  }
  if (!data && argument.shape.empty()) reject("argument '{}' needs a shape", slot.name);
  for (const Expression& extent : argument.shape) {
    slot.shape.push_back(evaluate_count(parse_fixed(extent, named.sizes, /*has_position=*/false), named.sizes));
  }
  validate(slot.shape);
  if (data && !slot.shape.empty() && data->size() != element_count(slot.shape)) {
    reject("argument '{}' is {}, but its values are {}", slot.name, describe(slot.dtype, slot.shape),
           describe(data->dtype(), data->shape()));
  }
  if (data) slot.shape = data->shape();
  if (std::cmp_greater(slot.bytes(), physical_memory_bytes())) {
    reject("argument '{}' is {}, which is more than this machine's memory", slot.name,
           describe(slot.dtype, slot.shape));
  }
  check_contents(argument.contents, slot, named.sizes);
  if (argument.expected) check_contents(*argument.expected, slot, named.sizes);
  for (const auto& limit : {argument.tolerance.absolute, argument.tolerance.relative, argument.tolerance.total}) {
    if (!(limit.value_or(0) >= 0)) reject("argument '{}': a tolerance cannot be {}", slot.name, *limit);
  }
  return slot;
}

std::string_view dense_bytes(const Tensor& tensor, Tensor& copy) {
  const bool dense = same_layout(tensor.shape(), tensor.strides(), dense_strides(tensor.shape()));
  if (!dense) copy = tensor.copy();
  return {static_cast<const char*>((dense ? tensor : copy).data()),
          static_cast<std::size_t>(tensor.size() * size_of(tensor.dtype()))};
}

std::string make_contents(const Contents& contents, const Slot& slot, const space::Knobs& sizes, std::uint64_t seed) {
  if (contents.data) {
    Tensor copy;
    return std::string(dense_bytes(*contents.data, copy));
  }
  std::string bytes(slot.bytes(), '\0');
  if (contents.formula) {
    fill_by_formula(bytes, slot.dtype, *contents.formula, sizes);
  } else {
    const double top = is_float(slot.dtype) ? 1 : slot.dtype == boolean ? 2 : 100;
    fill_at_random(bytes, slot.dtype, contents.range.value_or(std::pair(0.0, top)), seed);
  }
  return bytes;
}

std::string element_of(const space::Value& value, DType dtype, const space::Place& place) {
  const std::optional<double> real = space::real_in(value);
  const std::optional<std::int64_t> integer = space::integer_in(value);
  return graph::with_type(dtype, [&](auto element) {
    using Element = decltype(element);
    element = integer ? graph::convert<Element>(*integer) : graph::convert<Element>(real.value_or(0));
    if (!real || (!is_float(dtype) && static_cast<double>(element) != *real)) {
      space::reject_at(place, "{} cannot hold {}", name_of(dtype), space::describe(value));
    }
    return std::string(reinterpret_cast<const char*>(&element), sizeof element);
  });
}

std::int64_t evaluate_count(const space::Syntax& formula, const space::Knobs& knobs) {
  const space::Value value = space::evaluate(formula, knobs);
  if (std::holds_alternative<std::string>(value)) {
    space::reject_at(formula.place, "this must be a whole number, but it is the text '{}'", space::describe(value));
  }
  const double count = space::real_in(value).value_or(-1);
  if (!(count >= 0 && count < 0x1p53 && count == std::floor(count))) {
    space::reject_at(formula.place, "this must be a whole number, but it is {}{}{}", space::describe(value),
                     knobs.empty() ? "" : " with ", space::describe(knobs));
  }
  return static_cast<std::int64_t>(count);
}

}  // namespace tensmith::problems
