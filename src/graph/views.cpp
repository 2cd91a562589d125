#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "base/shape.h"
#include "graph/primitives.h"
#include "graph/promotion.h"
#include "graph/tracer.h"

// The functions that rearrange one tensor's elements.
namespace tensmith {
namespace {

using graph::coordinates_for;
using graph::Tracer;

// Where each axis of `from` is in `to`, if the shapes differ only in axes of extent 1.
std::optional<std::vector<int>> match_long_axes(const Shape& from, const Shape& to) {
  std::vector<int> destinations;
  auto next = to.begin();
  for (const std::int64_t extent : from) {
    if (extent == 1) {
      destinations.push_back(-1);
      continue;
    }
    next = std::find_if(next, to.end(), [](std::int64_t other) { return other != 1; });
    if (next == to.end() || *next != extent) return std::nullopt;
    destinations.push_back(static_cast<int>(next++ - to.begin()));
  }
  return destinations;
}

Traced broadcast(std::string_view name, const Traced& x, const Shape& shape, std::vector<int> destinations) {
  for (int axis = 0; axis < x.ndim(); ++axis) {
    const std::int64_t extent = x.shape()[axis];
    if (destinations[axis] < 0 || (extent != 1 && extent != shape[destinations[axis]])) {
      reject("{}: cannot broadcast {} to [{}]", name, graph::describe(x), fmt::join(shape, ", "));
    }
    if (extent == 1) destinations[axis] = -1;
  }
  return graph::view(x, shape, coordinates_for(destinations, shape.size()));
}

}  // namespace

Traced reshape(const Traced& x, Shape shape) {
  const Shape given = shape;
  const auto unknown = std::ranges::find(shape, -1);
  if (unknown != shape.end()) *unknown = 1;
  const bool valid = std::ranges::none_of(shape, [](std::int64_t extent) { return extent < 0; });
  if (valid) validate(shape);
  const std::int64_t known = valid ? element_count(shape) : -1;
  if (unknown == shape.end() ? known != x.size() : known <= 0 || x.size() % known != 0) {
    reject("reshape: cannot arrange the {} elements of {} as [{}]", x.size(), graph::describe(x),
           fmt::join(given, ", "));
  }
  if (unknown != shape.end()) *unknown = x.size() / known;

  const graph::Node& source = Tracer::node_of(x);
  if (source.op == graph::Op::literal) return graph::literal(x.graph(), x.dtype(), shape, source.bits);
  if (source.op == graph::Op::reshape) return reshape(Tracer::operand_of(x), shape);
  if (const auto destinations = match_long_axes(x.shape(), shape)) {
    return graph::view(x, shape, coordinates_for(*destinations, shape.size()));
  }
  return Tracer::add(x.graph(), {.op = graph::Op::reshape, .dtype = x.dtype(), .shape = shape}, {x});
}

Traced ravel(const Traced& x) { return reshape(x, {x.size()}); }

Traced expand_dims(const Traced& x, const Axes& axis) {
  if (!axis.list) reject("expand_dims: needs an axis");
  auto axes = graph::resolve_axes("expand_dims", x, axis, x.ndim() + static_cast<int>(axis.list->size()));
  std::ranges::sort(axes);
  Shape shape = x.shape();
  for (const int added : axes) shape.insert(shape.begin() + added, 1);
  return reshape(x, shape);
}

Traced squeeze(const Traced& x, const Axes& axis) {
  const auto axes = graph::sorted_axes("squeeze", x, axis);
  Shape shape;
  for (int next = 0; next < x.ndim(); ++next) {
    const bool chosen = std::ranges::binary_search(axes, next);
    const std::int64_t extent = x.shape()[next];
    if (chosen && extent != 1 && axis.list) {
      reject("squeeze: axis {} of {} does not have extent 1", next, graph::describe(x));
    }
    if (!chosen || extent != 1) shape.push_back(extent);
  }
  return reshape(x, shape);
}

Traced transpose(const Traced& x, const Axes& axes) {
  auto order = graph::resolve_axes("transpose", x, axes, x.ndim());
  if (!axes.list) std::ranges::reverse(order);
  if (std::ssize(order) != x.ndim()) {
    reject("transpose: [{}] must name each axis of {}", fmt::join(order, ", "), graph::describe(x));
  }
  Shape shape(order.size());
  std::vector<int> destinations(order.size());
  for (int axis = 0; axis < x.ndim(); ++axis) {
    shape[axis] = x.shape()[order[axis]];
    destinations[order[axis]] = axis;
  }
  return graph::view(x, shape, coordinates_for(destinations, shape.size()));
}

Traced swapaxes(const Traced& x, int axis1, int axis2) {
  auto order = graph::sorted_axes("swapaxes", x, all_axes);
  const int first = graph::resolve_axis("swapaxes", x, axis1, x.ndim());
  const int second = graph::resolve_axis("swapaxes", x, axis2, x.ndim());
  std::swap(order[first], order[second]);
  return transpose(x, order);
}

Traced matrix_transpose(const Traced& x) {
  if (x.ndim() < 2) reject("matrix_transpose: {} has fewer than two axes", graph::describe(x));
  return swapaxes(x, -1, -2);
}

Traced flip(const Traced& x, const Axes& axis) {
  std::vector<Subscript> subscripts(x.ndim(), Slice{});
  for (const int flipped : graph::sorted_axes("flip", x, axis)) subscripts[flipped] = Slice{.step = -1};
  return slice(x, subscripts);
}

Traced broadcast_to(const Traced& x, const Shape& shape) {
  if (x.shape() == shape) return x;
  std::vector<int> destinations(x.ndim());
  std::iota(destinations.begin(), destinations.end(), static_cast<int>(shape.size()) - x.ndim());
  return broadcast("broadcast_to", x, shape, destinations);
}

Traced broadcast_in_dim(const Traced& x, const Shape& shape, const std::vector<int>& dims) {
  if (std::ssize(dims) != x.ndim()) {
    reject("broadcast_in_dim: [{}] must place each axis of {}", fmt::join(dims, ", "), graph::describe(x));
  }
  return broadcast("broadcast_in_dim", x, shape,
                   graph::resolve_axes("broadcast_in_dim", x, dims, static_cast<int>(shape.size())));
}

}  // namespace tensmith
