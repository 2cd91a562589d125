#include "graph/primitives.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "base/error.h"
#include "base/shape.h"
#include "graph/complex.h"
#include "graph/element.h"
#include "graph/promotion.h"
#include "graph/tracer.h"

namespace tensmith::graph {
namespace {

// The coordinates of reading through `outer` and then through `inner`.
std::vector<Coordinate> compose(const std::vector<Coordinate>& inner, const std::vector<Coordinate>& outer,
                                std::size_t rank) {
  std::vector<Coordinate> composed;
  for (const Coordinate& coordinate : inner) {
    Coordinate& result = composed.emplace_back(Coordinate{coordinate.offset, Strides(rank)});
    for (std::size_t middle = 0; middle < outer.size(); ++middle) {
      result.offset += coordinate.steps[middle] * outer[middle].offset;
      for (std::size_t axis = 0; axis < rank; ++axis) {
        result.steps[axis] += coordinate.steps[middle] * outer[middle].steps[axis];
      }
    }
  }
  return composed;
}

std::vector<Coordinate> without_idle_steps(std::vector<Coordinate> coordinates, const Shape& shape) {
  for (Coordinate& coordinate : coordinates) {
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] == 1) coordinate.steps[axis] = 0;
    }
  }
  return coordinates;
}

std::vector<int> first_axes(std::size_t count) {
  std::vector<int> axes(count);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

double identity_of(Combiner combiner) {
  if (combiner == Combiner::max_number) return -std::numeric_limits<double>::infinity();
  return combiner == Combiner::product || combiner == Combiner::min ? 1 : 0;
}

}  // namespace

Traced literal(const tensmith::Graph& graph, DType dtype, const Shape& shape, std::uint64_t bits) {
  return Tracer::add(graph, {.op = Op::literal, .dtype = dtype, .shape = shape, .bits = bits});
}

Traced filled(std::string_view name, const tensmith::Graph& graph, DType dtype, const Shape& shape, Scalar number) {
  if (!is_complex(dtype)) return literal(graph, dtype, shape, scalar_bits(name, number, dtype));
  return from_parts(filled(name, graph, part_of(dtype), shape, to_double(number)),
                    filled(name, graph, part_of(dtype), shape, number.imaginary.value_or(0)));
}

Traced iota(const tensmith::Graph& graph, DType dtype, const Shape& shape, int axis) {
  if (shape[axis] == 1) return literal(graph, dtype, shape, 0);
  return Tracer::add(graph, {.op = Op::iota, .dtype = dtype, .shape = shape, .axes = {axis}});
}

Traced primitive(Op op, const std::vector<Traced>& operands) {
  const Traced& last = operands.back();
  const DType dtype = is_predicate(op) ? boolean : last.dtype();
  return Tracer::add(last.graph(), {.op = op, .dtype = dtype, .shape = last.shape()}, operands);
}

Traced view(const Traced& x, const Shape& shape, std::vector<Coordinate> coordinates) {
  const Node& source = Tracer::node_of(x);
  validate(shape);
  if (source.op == Op::literal || element_count(shape) == 0) return literal(x.graph(), x.dtype(), shape, source.bits);
  coordinates = without_idle_steps(std::move(coordinates), shape);
  if (source.op == Op::view) {
    return view(Tracer::operand_of(x), shape, compose(source.coordinates, coordinates, shape.size()));
  }
  if (shape == x.shape() &&
      coordinates == without_idle_steps(coordinates_for(first_axes(shape.size()), shape.size()), shape)) {
    return x;
  }
  return Tracer::add(x.graph(), {.op = Op::view, .dtype = x.dtype(), .shape = shape, .coordinates = coordinates}, {x});
}

std::vector<Coordinate> coordinates_for(const std::vector<int>& destinations, std::size_t rank) {
  std::vector<Coordinate> coordinates(destinations.size(), {0, Strides(rank)});
  for (std::size_t axis = 0; axis < destinations.size(); ++axis) {
    if (destinations[axis] >= 0) coordinates[axis].steps[destinations[axis]] = 1;
  }
  return coordinates;
}

Traced windows(const Traced& x, int axis, std::int64_t width, std::int64_t step) {
  Shape shape = x.shape();
  if (width < 0 || width > shape.at(axis)) reject("a window of {} does not fit in an axis of {}", width, shape[axis]);
  shape[axis] = (shape[axis] - width) / step + 1;
  shape.push_back(width);
  std::vector<Coordinate> coordinates = coordinates_for(first_axes(x.ndim()), shape.size());
  coordinates[axis].steps[axis] = step;
  coordinates[axis].steps.back() = 1;
  return view(x, shape, std::move(coordinates));
}

Traced reduce(const Traced& x, Combiner combiner, const std::vector<int>& axes, std::uint64_t bits) {
  if (is_complex(x.dtype())) {
    if (combiner != Combiner::sum) refuse_complex(name_of(combiner), x);
    return on_each_part(x, [&](const Traced& part) { return reduce(part, combiner, axes); });
  }
  Node node{.op = Op::reduce, .dtype = x.dtype(), .shape = x.shape(), .combiner = combiner, .bits = bits};
  for (const int axis : axes) {
    if (std::exchange(node.shape[axis], 1) != 1) node.axes.push_back(axis);
  }
  if (x.size() == 0) return literal(x.graph(), x.dtype(), node.shape, element_bits(x.dtype(), identity_of(combiner)));
  if (node.axes.empty()) return combiner == Combiner::max_number ? fmax(x, identity_of(combiner)) : x;
  return Tracer::add(x.graph(), std::move(node), {x});
}

int resolve_axis(std::string_view name, const Traced& x, int axis, int rank) {
  if (axis < -rank || axis >= rank) reject("{}: axis {} is out of range for {}", name, axis, describe(x));
  return axis < 0 ? axis + rank : axis;
}

std::vector<int> resolve_axes(std::string_view name, const Traced& x, const Axes& axes, int rank) {
  if (!axes.list) return first_axes(rank);
  std::vector<int> resolved;
  for (const int given : *axes.list) {
    const int axis = resolve_axis(name, x, given, rank);
    if (std::ranges::contains(resolved, axis)) reject("{}: axis {} is given twice for {}", name, axis, describe(x));
    resolved.push_back(axis);
  }
  return resolved;
}

std::vector<int> sorted_axes(std::string_view name, const Traced& x, const Axes& axes) {
  std::vector<int> resolved = resolve_axes(name, x, axes, x.ndim());
  std::ranges::sort(resolved);
  return resolved;
}

Progression resolve_slice(const Slice& slice, std::int64_t extent) {
  if (slice.step == 0) reject("slice: the step cannot be 0");
  const std::int64_t step = std::clamp(slice.step, -extent - 1, extent + 1);
  const std::int64_t first = step > 0 ? 0 : -1;
  const std::int64_t last = first + extent;
  const auto place = [&](std::int64_t index) { return std::clamp(index < 0 ? index + extent : index, first, last); };
  const std::int64_t start = slice.start ? place(*slice.start) : step > 0 ? first : last;
  const std::int64_t stop = slice.stop ? place(*slice.stop) : step > 0 ? last : first;
  return {start, step, std::max<std::int64_t>((stop - start + step - (step > 0 ? 1 : -1)) / step, 0)};
}

std::int64_t count_along(const Traced& x, const std::vector<int>& axes) {
  std::int64_t count = 1;
  for (const int axis : axes) count *= x.shape()[axis];
  return count;
}

}  // namespace tensmith::graph
