#include "plan/layout.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/shape.h"

namespace tensmith::plan {
namespace {

bool broadcasts(const Shape& shape, const Strides& strides) {
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1 && strides[axis] == 0) return true;
  }
  return false;
}

// Layers of these strides keep their order, and the axis that stacks them lies just outside all later ones.
Strides stacked(const Shape& shape, Strides layer, int axis) {
  layer[axis] = 1;
  for (std::size_t later = axis + 1; later < shape.size(); ++later)
    layer[axis] = std::max(layer[axis], std::abs(layer[later]) * shape[later]);
  return layer;
}

}  // namespace

Strides dense_like(const Shape& shape, const Strides& model) {
  if (broadcasts(shape, model)) return dense_strides(shape);
  std::vector<int> innermost_first(shape.size());
  std::iota(innermost_first.begin(), innermost_first.end(), 0);
  std::ranges::sort(innermost_first, {}, [&](int axis) { return std::pair{std::abs(model[axis]), -axis}; });
  Strides strides(shape.size());
  std::int64_t stride = 1;
  for (const int axis : innermost_first) strides[axis] = std::exchange(stride, stride * shape[axis]);
  return strides;
}

std::vector<Strides> natural_strides(const graph::Graph& graph) {
  using graph::Op;
  // As the nodes would be read: views keep their gaps and broadcasts.
  std::vector<Strides> strides(graph.nodes.size());
  for (const graph::Input& input : graph.inputs) strides[input.node] = input.strides;
  for (std::size_t id = 0; id < strides.size(); ++id) {
    const graph::Node& node = graph.nodes[id];
    if (node.op == Op::input) continue;
    strides[id].resize(node.shape.size());
    if (node.op == Op::view) {
      strides[id] = graph::strides_through(node, strides[node.operands[0]]);
    } else if (!node.operands.empty()) {
      const bool follows = is_elementwise(node.op) || node.op == Op::reduce || node.op == Op::scan ||
                           is_transform(node.op) || node.op == Op::concatenate;
      const auto model = std::ranges::find_if(
          node.operands, [&](graph::NodeId operand) { return follows && !broadcasts(node.shape, strides[operand]); });
      if (model != node.operands.end()) {
        strides[id] = strides[*model];
      } else if (node.op == Op::concatenate) {
        strides[id] = stacked(node.shape, strides[node.operands[0]], node.axes[0]);
      }
      strides[id] = dense_like(node.shape, strides[id]);
    }
  }
  for (std::size_t id = 0; id < strides.size(); ++id) strides[id] = dense_like(graph.nodes[id].shape, strides[id]);
  return strides;
}

}  // namespace tensmith::plan
