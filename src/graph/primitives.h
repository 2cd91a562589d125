#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "graph/graph.h"
#include "tensmith/ops.h"

// Traces single nodes, in the simplest form that keeps Node's invariants. The callers have checked the operands.
namespace tensmith::graph {

Traced literal(const tensmith::Graph& graph, DType dtype, const Shape& shape, std::uint64_t bits);
// `number` in every element. `name` is the function that an error blames.
Traced filled(std::string_view name, const tensmith::Graph& graph, DType dtype, const Shape& shape, Scalar number);
Traced iota(const tensmith::Graph& graph, DType dtype, const Shape& shape, int axis);

// An elementwise op. The operands have one shape, and the dtypes that the op takes.
Traced primitive(Op op, const std::vector<Traced>& operands);

Traced view(const Traced& x, const Shape& shape, std::vector<Coordinate> coordinates);

// The coordinates of a view of `rank` axes, in which the operand's axis i is axis destinations[i]; or is read at index
// 0, where that is negative.
std::vector<Coordinate> coordinates_for(const std::vector<int>& destinations, std::size_t rank);

// Runs of `width` neighbours along an axis, which start `step` apart. Each lies along a new last axis.
Traced windows(const Traced& x, int axis, std::int64_t width, std::int64_t step = 1);

// Keeps the axes, which are sorted, with extent 1. Only min and max of numbers need them not to be empty.
Traced reduce(const Traced& x, Combiner combiner, const std::vector<int>& axes, std::uint64_t bits = 0);

// Checks and resolves a user's axes against `rank`, which is that of x or of the result. `name` is the function.
int resolve_axis(std::string_view name, const Traced& x, int axis, int rank);
std::vector<int> resolve_axes(std::string_view name, const Traced& x, const Axes& axes, int rank);
std::vector<int> sorted_axes(std::string_view name, const Traced& x, const Axes& axes);

// The indices start, start + step, ... that a subscript picks from one axis.
struct Progression {
  std::int64_t start;
  std::int64_t step;
  std::int64_t count;
};

Progression resolve_slice(const Slice& slice, std::int64_t extent);

// How many elements a reduction over `axes` combines.
std::int64_t count_along(const Traced& x, const std::vector<int>& axes);

}  // namespace tensmith::graph
