#include "graph/slab.h"

#include <algorithm>
#include <map>

#include "base/shape.h"

namespace tensmith::graph {
namespace {

constexpr int uncut = -1;
constexpr int entangled = -2;

int axis_under_view(const Node& view, const Shape& operand, int axis) {
  const auto moves = [&](const Coordinate& coordinate) { return coordinate.steps[axis] != 0; };
  const auto found = std::ranges::find_if(view.coordinates, moves);
  if (found == view.coordinates.end()) return uncut;
  const auto from = static_cast<int>(found - view.coordinates.begin());
  const bool is_plain = found->steps[axis] == 1 && operand[from] == view.shape[axis];
  return is_plain && std::ranges::count_if(view.coordinates, moves) == 1 ? from : entangled;
}

int axis_under_reshape(const Shape& shape, const Shape& operand, int axis) {
  const Strides strides = dense_strides(operand);
  for (int from = 0; from < std::ssize(operand); ++from) {
    if (operand[from] == shape[axis] && strides[from] == dense_strides(shape)[axis]) return from;
  }
  return entangled;
}

// The axis of one operand that is cut where `axis` of the node is.
int axis_of_operand(const Graph& graph, const Node& node, std::size_t operand, int axis) {
  const Shape& shape = graph[node.operands[operand]].shape;
  const auto rank = static_cast<int>(node.shape.size());
  if (axis == uncut) return uncut;
  if (node.op == Op::view) return axis_under_view(node, shape, axis);
  if (node.op == Op::reshape) return axis_under_reshape(node.shape, shape, axis);
  if (node.op == Op::contract && axis >= rank - 2) return axis == rank - 1 ? entangled : operand == 0 ? axis : uncut;
  return axis;
}

class Slicer {
 public:
  Slicer(const Graph& graph, std::int64_t count) : graph_(graph), count_(count) {}

  std::optional<Slab> run(int axis) {
    const Output& output = graph_.outputs[0];
    const NodeId node = copy(output.node, axis);
    slab_.graph.outputs = {{output.name, node, output.strides}};
    return fits_ ? std::optional(std::move(slab_)) : std::nullopt;
  }

 private:
  NodeId copy(NodeId id, int axis) {
    if (const auto done = copies_.find({id, axis}); done != copies_.end()) return done->second;
    Node node = graph_[id];
    fits_ &= axis != entangled && node.op != Op::custom && !std::ranges::contains(node.axes, axis);
    if (!fits_) return 0;
    for (std::size_t i = 0; i < node.operands.size(); ++i)
      node.operands[i] = copy(node.operands[i], axis_of_operand(graph_, graph_[id], i, axis));
    if (axis != uncut) node.shape[axis] = count_;
    const auto place = static_cast<NodeId>(slab_.graph.nodes.size());
    if (node.op == Op::input) {
      const auto input = std::ranges::find(graph_.inputs, id, &Input::node);
      slab_.graph.inputs.push_back({input->name, place, input->strides, input->range});
      slab_.sources.push_back({static_cast<std::size_t>(input - graph_.inputs.begin())});
      if (axis != uncut) slab_.sources.back().axis = axis;
    }
    slab_.graph.nodes.push_back(std::move(node));
    return copies_[{id, axis}] = place;
  }

  const Graph& graph_;
  std::int64_t count_;
  Slab slab_;
  std::map<std::pair<NodeId, int>, NodeId> copies_;
  bool fits_ = true;
};

}  // namespace

std::optional<Slab> slab_of(const Graph& graph, int axis, std::int64_t count) { return Slicer(graph, count).run(axis); }

}  // namespace tensmith::graph
