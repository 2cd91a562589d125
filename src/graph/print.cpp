#include "graph/print.h"

#include <fmt/ranges.h>

#include "base/shape.h"
#include "graph/element.h"

namespace tensmith::graph {
namespace {

std::string format_coordinate(const Coordinate& coordinate) {
  std::string text = coordinate.offset != 0 ? fmt::to_string(coordinate.offset) : "";
  for (std::size_t axis = 0; axis < coordinate.steps.size(); ++axis) {
    const std::int64_t step = coordinate.steps[axis];
    if (step == 0) continue;
    if (!text.empty()) text += step < 0 ? " - " : " + ";
    text += std::abs(step) == 1 ? fmt::format("i{}", axis) : fmt::format("{}*i{}", std::abs(step), axis);
  }
  return text.empty() ? "0" : text;
}

std::string format_definition(const Node& node) {
  std::string text(name_of(node.op));
  if (node.op == Op::literal) text += " " + format_element(part_of(node.dtype), &node.bits);
  if (node.op == Op::reduce || node.op == Op::scan) text += fmt::format(" {}", name_of(node.combiner));
  if (node.op == Op::contract && node.bits == by_patches) text += " windows";
  if (node.op == Op::scatter) text += fmt::format(" {}", name_of(static_cast<Op>(node.bits)));
  if (!node.operands.empty()) text += fmt::format(" %{}", fmt::join(node.operands, ", %"));
  if (node.op == Op::view) {
    std::vector<std::string> coordinates;
    for (const Coordinate& coordinate : node.coordinates) coordinates.push_back(format_coordinate(coordinate));
    text += fmt::format("[{}]", fmt::join(coordinates, ", "));
  }
  if (!node.axes.empty()) text += fmt::format(", axes [{}]", fmt::join(node.axes, ", "));
  return text;
}

}  // namespace

std::string to_string(const Graph& graph) {
  std::vector<std::string> definitions;
  for (const Node& node : graph.nodes) definitions.push_back(format_definition(node));
  for (const Input& input : graph.inputs) {
    definitions[input.node] += fmt::format(" {}, strides [{}]{}", input.name, fmt::join(input.strides, ", "),
                                           input.constant ? ", constant" : "");
  }
  std::string text;
  for (std::size_t id = 0; id < graph.nodes.size(); ++id) {
    text += fmt::format("%{}: {} = {}\n", id, describe(graph.nodes[id].dtype, graph.nodes[id].shape), definitions[id]);
  }
  for (const Output& output : graph.outputs) {
    text += fmt::format("output {} = %{}, strides [{}]\n", output.name, output.node, fmt::join(output.strides, ", "));
  }
  return text;
}

}  // namespace tensmith::graph
