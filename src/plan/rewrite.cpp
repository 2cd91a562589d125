#include "plan/rewrite.h"

#include <algorithm>
#include <optional>
#include <set>

#include "base/shape.h"

namespace tensmith::plan {
namespace {

using graph::Node;
using graph::NodeId;
using graph::Op;

// The strides that put a view's operand where `strides` put the view, if the view is a permutation.
std::optional<Strides> operand_strides(const Node& view, const Node& operand, const Strides& strides) {
  if (element_count(view.shape) != element_count(operand.shape)) return {};
  Strides result(operand.shape.size());
  std::vector<bool> used(view.shape.size());
  for (std::size_t axis = 0; axis < result.size(); ++axis) {
    if (operand.shape[axis] == 1) continue;
    std::size_t from = 0;
    const std::vector<std::int64_t>& steps = view.coordinates[axis].steps;
    while (from < steps.size() && (steps[from] != 1 || view.shape[from] != operand.shape[axis])) ++from;
    if (from == steps.size() || used[from]) return {};
    used[from] = true;
    result[axis] = strides[from];
  }
  return result;
}

std::optional<Op> pairwise_op(graph::Combiner combiner) {
  switch (combiner) {
    case graph::Combiner::sum: return Op::add;
    case graph::Combiner::product: return Op::multiply;
    case graph::Combiner::min: return Op::minimum;
    case graph::Combiner::max: return Op::maximum;
    default: return {};
  }
}

// The slices of a reduction's operand that it combines.
std::vector<Node> slices_of(const Node& reduction, const Shape& shape) {
  std::vector<Node> slices = {graph::box_of(reduction.operands[0], reduction.dtype, reduction.shape)};
  for (const int axis : reduction.axes) {
    const std::size_t count = slices.size();
    for (std::size_t i = count; i < count * shape[axis]; ++i) {
      slices.push_back(slices[i - count]);
      ++slices.back().coordinates[axis].offset;
    }
  }
  return slices;
}

}  // namespace

void store_through_transposes(graph::Graph& graph) {
  for (graph::Output& output : graph.outputs) {
    const Node& node = graph[output.node];
    if (node.op != Op::view) continue;
    if (auto strides = operand_strides(node, graph[node.operands[0]], output.strides)) {
      output = {output.name, node.operands[0], std::move(*strides)};
    }
  }
}

void copy_repeated_callbacks(graph::Graph& graph) {
  std::set<NodeId> seen;
  for (graph::Output& output : graph.outputs) {
    const Node& node = graph[output.node];
    if (node.op != Op::custom || seen.insert(output.node).second) continue;
    graph.nodes.push_back({Op::cast, node.dtype, node.shape, {output.node}});
    output.node = static_cast<NodeId>(graph.nodes.size() - 1);
  }
}

void unroll_short_reductions(graph::Graph& graph) {
  constexpr std::int64_t longest = 4;
  std::vector<Node> nodes;
  std::vector<NodeId> renamed;
  const auto add = [&](Node node) {
    nodes.push_back(std::move(node));
    return static_cast<NodeId>(nodes.size() - 1);
  };
  for (Node& node : graph.nodes) {
    for (NodeId& operand : node.operands) operand = renamed[operand];
    const std::optional<Op> op = node.op == Op::reduce ? pairwise_op(node.combiner) : std::nullopt;
    if (!op || element_count(nodes[node.operands[0]].shape) > longest * element_count(node.shape)) {
      renamed.push_back(add(std::move(node)));
      continue;
    }
    std::optional<NodeId> total;
    for (Node& slice : slices_of(node, nodes[node.operands[0]].shape)) {
      const NodeId next = add(std::move(slice));
      total = total ? add({*op, node.dtype, node.shape, {*total, next}}) : next;
    }
    renamed.push_back(total.value_or(0));
  }
  graph.nodes = std::move(nodes);
  for (graph::Input& input : graph.inputs) input.node = renamed[input.node];
  for (graph::Output& output : graph.outputs) output.node = renamed[output.node];
}

}  // namespace tensmith::plan
