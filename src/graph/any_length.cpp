// A graph is traced at two prime lengths. What differs between the two must be explained by the length alone.

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/error.h"
#include "base/shape.h"
#include "graph/element.h"
#include "graph/tracer.h"

namespace tensmith {
namespace graph {
namespace {

constexpr std::int64_t shortest_length = 2;

std::int64_t prime_above(std::int64_t number) {
  for (std::int64_t divisor = 2, next = number + 1;; ++divisor) {
    if (divisor * divisor > next) return next;
    if (next % divisor == 0) std::tie(divisor, next) = std::pair{1, next + 1};
  }
}

struct Trace {
  std::int64_t length;
  Graph graph;

  bool varies(std::int64_t extent) const { return varies_with(extent, length); }
};

[[noreturn]] void cannot_vary(std::string_view why) { reject("any_length: the length cannot vary, because {}", why); }

// Whether an extent that does not vary happens to be a multiple of the length, and would be taken for one that does.
bool is_unlucky(const Trace& a, const Trace& b) {
  for (std::size_t id = 0; id < std::min(a.graph.nodes.size(), b.graph.nodes.size()); ++id) {
    const Shape& x = a.graph.nodes[id].shape;
    const Shape& y = b.graph.nodes[id].shape;
    for (std::size_t axis = 0; axis < std::min(x.size(), y.size()); ++axis) {
      if (x[axis] == y[axis] && a.varies(x[axis])) return true;
    }
  }
  return false;
}

bool same_elements(const Tensor& a, const Tensor& b) {
  return a.shape() == b.shape() && std::memcmp(a.data(), b.data(), a.size() * size_of(a.dtype())) == 0;
}

void require_same_structure(const Trace& a, const Trace& b) {
  const auto same_node = [&](Node x, const Node& y) {
    for (std::int64_t& extent : x.shape) extent = a.varies(extent) ? extent / a.length * b.length : extent;
    if (x.op == Op::literal) x.bits = y.bits;
    return x == y;
  };
  if (!std::ranges::equal(a.graph.nodes, b.graph.nodes, same_node)) cannot_vary("the graph does arithmetic on it");
  const auto same_port = [&](const auto& x, const auto& y) {
    return x.node == y.node && same_layout(a.graph[x.node].shape, x.strides, y.strides);
  };
  if (!std::ranges::equal(a.graph.inputs, b.graph.inputs, same_port) ||
      !std::ranges::equal(a.graph.outputs, b.graph.outputs, same_port)) {
    cannot_vary("the strides of an input or output depend on it");
  }
  const auto same_value = [](const Input& x, const Input& y) {
    return !x.value || (y.value && same_elements(*x.value, *y.value));
  };
  if (!std::ranges::equal(a.graph.inputs, b.graph.inputs, same_value)) cannot_vary("a constant depends on it");
  const auto shows_length = [&](const Input& input) {
    return std::ranges::any_of(a.graph[input.node].shape, [&](std::int64_t extent) { return a.varies(extent); });
  };
  if (std::ranges::none_of(a.graph.inputs, shows_length)) cannot_vary("no input has it");
}

// Whether a view's coordinate stays inside an axis of `extent` at every length.
bool stays_inside(const Trace& trace, const Node& view, const Coordinate& coordinate, std::int64_t extent) {
  std::int64_t last = coordinate.offset;
  for (std::size_t axis = 0; axis < view.shape.size(); ++axis) {
    const std::int64_t step = std::max<std::int64_t>(coordinate.steps[axis], 0);
    const std::int64_t count = view.shape[axis];
    last += step * ((trace.varies(count) ? count / trace.length * shortest_length : count) - 1);
  }
  return last < extent / trace.length * shortest_length;
}

void require_uniform_indexing(const Trace& trace, const Node& node) {
  if (node.operands.empty()) return;
  const Shape& from = trace.graph[node.operands[0]].shape;
  if (node.op == Op::reshape && !reshapes_at_any_length(from, node.shape, trace.length)) {
    cannot_vary("a reshape joins its axis with an earlier one");
  }
  if (takes_indices(node.op) && trace.varies(from[node.axes[0]])) cannot_vary("take indexes its axis");
  if (is_transform(node.op) && (trace.varies(from[node.axes[0]]) || trace.varies(node.shape[node.axes[0]]))) {
    cannot_vary("an FFT runs along its axis");
  }
  const auto is_varying_piece = [&](NodeId piece) { return trace.varies(trace.graph[piece].shape[node.axes[0]]); };
  if (node.op == Op::concatenate && std::ranges::any_of(node.operands, is_varying_piece)) {
    cannot_vary("tensors are joined along its axis");
  }
  for (std::size_t axis = 0; axis < node.coordinates.size(); ++axis) {
    if (trace.varies(from[axis]) && !stays_inside(trace, node, node.coordinates[axis], from[axis])) {
      cannot_vary("a slice needs it to be long enough");
    }
  }
}

// A literal that counts elements, as a mean's divisor does: factor * length + offset.
struct Count {
  std::int64_t factor;
  std::int64_t offset;
};

std::int64_t whole_number_in(const Node& literal) {
  if (std::ranges::contains(std::array{u8, u16, i32, i64}, literal.dtype))
    return static_cast<std::int64_t>(literal.bits);
  const bool single = literal.dtype == f32;
  const double value =
      single ? std::bit_cast<float>(static_cast<std::uint32_t>(literal.bits)) : std::bit_cast<double>(literal.bits);
  const bool exact =
      (single || literal.dtype == f64) && value > 0 && value < (single ? 0x1p24 : 0x1p53) && value == std::floor(value);
  return exact ? static_cast<std::int64_t>(value) : 0;
}

Count count_in(const Trace& a, const Trace& b, NodeId id) {
  const std::int64_t first = whole_number_in(a.graph[id]);
  const std::int64_t rise = whole_number_in(b.graph[id]) - first;
  const std::int64_t factor = rise / (b.length - a.length);
  const std::int64_t offset = first - factor * a.length;
  if (factor <= 0 || rise % (b.length - a.length) != 0 || offset > 0 || factor * shortest_length + offset < 0) {
    cannot_vary("a number in the graph depends on it");
  }
  return {factor, offset};
}

// Puts the length in front of the inputs, and computes the counts from it.
Graph with_length(const Trace& a, const Trace& b) {
  Graph graph{.length = a.length, .callbacks = a.graph.callbacks};
  const auto add = [&](Node node) {
    graph.nodes.push_back(std::move(node));
    return static_cast<NodeId>(graph.nodes.size() - 1);
  };
  const NodeId length = add({Op::input, i64});
  const auto longest = static_cast<double>(a.length);
  graph.inputs.push_back(
      {"length", length, {}, Range{longest, longest + 1}, true, Tensor::of<std::int64_t>({}, {a.length})});

  std::vector<NodeId> renamed;
  for (Node node : a.graph.nodes) {
    const auto id = static_cast<NodeId>(renamed.size());
    for (NodeId& operand : node.operands) operand = renamed[operand];
    if (node.bits != b.graph[id].bits) {
      const auto [factor, offset] = count_in(a, b, id);
      const auto number = [&](std::int64_t value) { return add({.dtype = i64, .bits = element_bits(i64, value)}); };
      const NodeId scaled = add({Op::multiply, i64, {}, {length, number(factor)}});
      const NodeId count = add({Op::add, i64, {}, {scaled, number(offset)}});
      node = {Op::view, node.dtype, node.shape, {add({Op::cast, node.dtype, {}, {count}})}};
    }
    renamed.push_back(add(std::move(node)));
  }
  for (const Input& input : a.graph.inputs) graph.inputs.emplace_back(input).node = renamed[input.node];
  for (const Output& output : a.graph.outputs) graph.outputs.emplace_back(output).node = renamed[output.node];
  return graph;
}

}  // namespace
}  // namespace graph

Graph any_length(const std::function<Graph(std::int64_t length)>& trace, std::int64_t longest) {
  validate({longest});
  std::int64_t bucket = 64;
  while (bucket < longest) bucket *= 4;
  const auto trace_above = [&](std::int64_t number) {
    const std::int64_t length = graph::prime_above(number);
    return graph::Trace{length, graph::finish(trace(length))};
  };
  graph::Trace first = trace_above(bucket);
  graph::Trace second = trace_above(first.length);
  while (is_unlucky(first, second)) first = std::exchange(second, trace_above(second.length));

  require_same_structure(first, second);
  for (const graph::Node& node : first.graph.nodes) require_uniform_indexing(first, node);
  return graph::Tracer::adopt(with_length(first, second));
}

}  // namespace tensmith
