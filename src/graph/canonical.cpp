#include "graph/canonical.h"

#include <algorithm>

#include "base/bytes.h"
#include "base/hash.h"

namespace tensmith::graph {
namespace {

// Replaces each stride by how many smaller ones there are, keeping its sign. Axes of extent 1 do not count.
Strides stride_ranks(const Strides& strides) {
  Strides ranks;
  for (const std::int64_t stride : strides) {
    const auto rank = std::ranges::count_if(strides, [&](auto s) { return s != 0 && std::abs(s) <= std::abs(stride); });
    ranks.push_back(stride < 0 ? -rank : rank);
  }
  return ranks;
}

void for_each_port(Graph& graph, const auto& visit) {
  std::ranges::for_each(graph.inputs, visit);
  std::ranges::for_each(graph.outputs, visit);
}

Graph anonymous(const Graph& original) {
  Graph graph = canonical(original);
  for (Input& input : graph.inputs) input.range.reset();
  for_each_port(graph, [&](auto& port) {
    port.name.clear();
    for (std::size_t axis = 0; axis < port.strides.size(); ++axis) {
      if (graph[port.node].shape[axis] <= 1) port.strides[axis] = 0;
    }
  });
  return graph;
}

}  // namespace

Graph canonical(const Graph& graph) {
  constexpr NodeId unused = -1;
  std::vector<bool> needed(graph.nodes.size());
  for (const Output& output : graph.outputs) needed[output.node] = true;
  if (graph.length != 0) needed[graph.inputs[0].node] = true;
  for (auto id = static_cast<NodeId>(graph.nodes.size()); id-- > 0;) {
    if (!needed[id]) continue;
    for (const NodeId operand : graph[id].operands) needed[operand] = true;
  }

  Graph result{.length = graph.length, .callbacks = graph.callbacks};
  std::vector<NodeId> renamed(graph.nodes.size(), unused);
  // A stack of our own, because a graph can be a chain of a million nodes.
  const auto copy = [&](NodeId root) {
    for (std::vector<NodeId> stack{root}; !stack.empty();) {
      const NodeId id = stack.back();
      const std::vector<NodeId>& operands = graph[id].operands;
      std::copy_if(operands.rbegin(), operands.rend(), std::back_inserter(stack),
                   [&](NodeId operand) { return renamed[operand] == unused; });
      if (stack.back() != id) continue;
      stack.pop_back();
      if (renamed[id] != unused) continue;
      renamed[id] = static_cast<NodeId>(result.nodes.size());
      for (NodeId& operand : result.nodes.emplace_back(graph[id]).operands) operand = renamed[operand];
    }
    return renamed[root];
  };
  for (const Input& input : graph.inputs) {
    if (!input.constant || needed[input.node]) result.inputs.emplace_back(input).node = copy(input.node);
  }
  for (const Output& output : graph.outputs) result.outputs.emplace_back(output).node = copy(output.node);
  return result;
}

std::string digest(const Graph& graph) { return tensmith::digest(pack(anonymous(graph))); }

std::string family_digest(const Graph& graph) {
  Graph family = anonymous(graph);
  for_each_port(family, [](auto& port) { port.strides = stride_ranks(port.strides); });
  family.length = std::min<std::int64_t>(family.length, 1);
  for (Node& node : family.nodes) {
    std::ranges::fill(node.shape, 0);
    if (node.op != Op::contract) node.bits = 0;
    for (Coordinate& coordinate : node.coordinates) coordinate = {0, stride_ranks(coordinate.steps)};
  }
  return tensmith::digest(pack(family));
}

}  // namespace tensmith::graph
