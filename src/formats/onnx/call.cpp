#include "formats/onnx/call.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "graph/element.h"
#include "graph/fold.h"
#include "graph/primitives.h"
#include "graph/promotion.h"
#include "graph/tracer.h"

namespace tensmith::formats::onnx {
namespace {

template <typename Number>
std::vector<Number> numbers_in(const Tensor& dense) {
  std::vector<Number> numbers;
  graph::with_type(dense.dtype(), [&]<typename T>(T) {
    using Wide = std::conditional_t<std::is_class_v<T>, double, T>;
    for (const T element : std::span(static_cast<const T*>(dense.data()), dense.size())) {
      numbers.push_back(graph::convert<Number>(static_cast<Wide>(element)));
    }
  });
  return numbers;
}

template <typename Number>
Number only_number(const std::vector<Number>& numbers, int position) {
  if (numbers.size() != 1) reject("input {} must be one number, not {}", position, numbers.size());
  return numbers[0];
}

}  // namespace

// NOLINTNEXTLINE(readability-make-member-function-const): it changes the graph
Traced Context::constant(const Tensor& value) {
  if (value.size() > 1) return graph::Tracer::add_constant(graph, value);
  return graph::literal(graph, value.dtype(), value.shape(), value.size() == 1 ? graph::first_bits(value) : 0);
}

Traced Call::operator[](int position) {
  const std::optional<Traced> input = maybe(position);
  if (!input) reject("input {} is missing", position);
  return *input;
}

std::optional<Traced> Call::maybe(int position) {
  asked_inputs_.insert(position);
  return position < std::ssize(inputs_) ? inputs_[position] : std::nullopt;
}

std::vector<Traced> Call::all() {
  std::vector<Traced> tensors{(*this)[0]};
  while (tensors.size() < inputs_.size()) tensors.push_back((*this)[static_cast<int>(tensors.size())]);
  return tensors;
}

Shape Call::integers(int position) { return numbers_in<std::int64_t>(context_.value_of((*this)[position])); }
std::vector<double> Call::reals(int position) { return numbers_in<double>(context_.value_of((*this)[position])); }
std::int64_t Call::integer(int position) { return only_number(integers(position), position); }
double Call::real(int position) { return only_number(reals(position), position); }

const Attribute* Call::attribute(std::string_view name) {
  asked_attributes_.insert(name);
  const auto found = std::ranges::find(node_.attributes, name, &Attribute::name);
  return found == node_.attributes.end() ? nullptr : &*found;
}

// Writers of proto3 leave out a number that is zero.
std::int64_t Call::integer(std::string_view name, std::optional<std::int64_t> fallback) {
  const Attribute* given = attribute(name);
  if (given == nullptr && fallback) return *fallback;
  if (given == nullptr || given->integers.size() > 1 || !given->reals.empty()) reject("'{}' needs an integer", name);
  return given->integers.empty() ? 0 : given->integers[0];
}

double Call::real(std::string_view name, double fallback) {
  const Attribute* given = attribute(name);
  if (given == nullptr) return static_cast<float>(fallback);
  if (given->reals.size() > 1 || !given->integers.empty()) reject("'{}' needs a float", name);
  return given->reals.empty() ? 0 : given->reals[0];
}

Shape Call::integers(std::string_view name) {
  const Attribute* given = attribute(name);
  if (given != nullptr && !given->reals.empty()) reject("'{}' needs integers", name);
  return given == nullptr ? Shape{} : given->integers;
}

std::string_view Call::text(std::string_view name, std::string_view fallback) {
  const Attribute* given = attribute(name);
  return given == nullptr ? fallback : given->text;
}

std::string_view Call::choice(std::string_view name, std::initializer_list<std::string_view> choices) {
  const std::string_view chosen = text(name);
  if (chosen.empty()) return *choices.begin();
  if (!std::ranges::contains(choices, chosen)) {
    reject("{}=\"{}\" is not supported, only {}", name, chosen, fmt::join(choices, ", "));
  }
  return chosen;
}

std::optional<Tensor> Call::tensor(std::string_view name) {
  const Attribute* given = attribute(name);
  if (given == nullptr) return {};
  if (!given->tensor) reject("'{}' needs a tensor", name);
  return decode(*given->tensor, context_.folder);
}

DType Call::dtype(std::string_view name, DType fallback) {
  const std::int64_t element_type = integer(name, 0);
  return element_type == 0 ? fallback : dtype_of_element(element_type);
}

int Call::axis(int rank, std::optional<std::int64_t> fallback, std::string_view name) {
  return axis_among(integer(name, fallback), rank);
}

std::optional<Shape> Call::integers(std::string_view name, int position) {
  if (maybe(position)) return integers(position);
  return attribute(name) != nullptr ? std::optional(integers(name)) : std::nullopt;
}

Values Call::finish(const Traced& first) {
  for (const Attribute& given : node_.attributes) {
    if (!asked_attributes_.contains(given.name)) reject("the attribute '{}' is not supported", given.name);
  }
  for (int position = 0; position < std::ssize(inputs_); ++position) {
    if (inputs_[position] && !asked_inputs_.contains(position)) reject("input {} is not supported", position);
  }
  give(0, first);
  Values values(output_count());
  for (int position = 0; position < output_count(); ++position) {
    if (outputs_.contains(position)) values[position] = outputs_.at(position);
    if (wants(position) && !values[position]) reject("output {} is not supported", position);
  }
  return values;
}

int axis_among(std::int64_t axis, int rank) {
  if (axis < -rank || axis >= rank) reject("axis {} is out of range for {} axes", axis, rank);
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

std::vector<int> axes_among(const Shape& axes, int rank) {
  std::vector<int> resolved;
  for (const std::int64_t axis : axes) {
    if (std::ranges::contains(resolved, axis_among(axis, rank))) reject("axis {} is given twice", axis);
    resolved.push_back(axis_among(axis, rank));
  }
  return resolved;
}

Traced slice_along(const Traced& x, int axis, const Slice& range) {
  std::vector<Subscript> subscripts(axis_among(axis, x.ndim()), Slice{});
  subscripts.emplace_back(range);
  return slice(x, subscripts);
}

Traced lying_along(const Traced& vector, int axis, int rank) {
  Shape shape(rank, 1);
  shape[axis_among(axis, rank)] = vector.size();
  return reshape(vector, shape);
}

Traced widened(const Traced& x) { return astype(x, graph::working_dtype(x.dtype())); }

std::optional<double> literal_in(const Traced& x) {
  const graph::Node& node = graph::Tracer::node_of(x);
  if (node.op != graph::Op::literal || x.size() == 0) return {};
  const Tensor element(x.dtype(), {});
  std::memcpy(element.data(), &node.bits, size_of(x.dtype()));
  return numbers_in<double>(element)[0];
}

}  // namespace tensmith::formats::onnx
