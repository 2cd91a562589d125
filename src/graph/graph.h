#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "graph/op.h"
#include "tensmith/callback.h"
#include "tensmith/tensor.h"

namespace tensmith::graph {

using NodeId = std::int32_t;

// One coordinate of a view's operand: offset + the sum over the view's axes of steps[axis] * index[axis].
struct Coordinate {
  std::int64_t offset = 0;
  std::vector<std::int64_t> steps;

  auto operator<=>(const Coordinate&) const = default;
  auto fields(this auto& self) { return std::tie(self.offset, self.steps); }
};

// One value of a graph. What the structural ops compute:
//
//   input        a tensor that Graph::inputs describes
//   literal      `bits`, everywhere
//   iota         the index along axes[0], in an integer dtype that holds it
//   view         operand[coordinates(index)], always in range: transposes, slices, flips and broadcasts
//   reshape      the operand's elements, in row-major order
//   concatenate  two or more operands joined along axes[0]
//   gather       operands[0] at this index, but with coordinate axes[0] read from operands[1], which is an integer
//                tensor of this shape. Negative indices count from the end. One out of range makes the run fail, and
//                reads as index 0. On the other axes, operands[0] has this node's extents.
//   reduce       the operand combined over `axes` (sorted, each of extent 2 or more), which stay, with extent 1.
//                `bits` may be `falling`.
//   scan         the running combination along axes[0] (of extent 2 or more), each element included
//   contract     [batch..., m, k] with [batch..., k, n] gives [batch..., m, n]; batch extents are equal, k is 2 or
//   more.
//                With `bits` set to by_patches, it has the wider error bound of Winograd's convolution.
//   fft, ifft    the discrete Fourier transform along axes[0], of length 2 or more, unscaled. An fft's operand or an
//                ifft's result may be real; the other side then has only the frequencies up to half the length.
//   scatter      operands[0], with each element of operands[2] in turn put in the place that a gather by operands[1]
//                would read it from. The Op in `bits` joins it with what is there; a cast replaces that.
//   custom       what Graph::callbacks[bits] makes of the operands
//
// The others keep their operand's dtype. Sums, products, scans and contractions are never over f16, bf16, bool or
// a complex dtype. A complex literal is zero.
// Tracing folds empty tensors away: only an input or a literal can be empty, and then it is no node's operand.
struct Node {
  Op op = Op::literal;
  DType dtype = f32;
  Shape shape;
  std::vector<NodeId> operands;

  std::vector<int> axes;
  std::vector<Coordinate> coordinates;
  Combiner combiner = Combiner::sum;
  std::uint64_t bits = 0;  // the element as it lies in memory, zero-extended

  auto operator<=>(const Node&) const = default;
  auto fields(this auto& self) {
    return std::tie(self.op, self.dtype, self.shape, self.operands, self.axes, self.coordinates, self.combiner,
                    self.bits);
  }
};

// A view of the box of this shape at the origin of node `id`. The offsets of its coordinates move the box.
inline Node box_of(NodeId id, DType dtype, const Shape& shape) {
  Node box{Op::view, dtype, shape, {id}};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    box.coordinates.push_back({0, std::vector<std::int64_t>(shape.size())});
    box.coordinates[axis].steps[axis] = shape[axis] > 1 ? 1 : 0;
  }
  return box;
}

// Where a view's elements lie, if its operand's have these strides.
inline Strides strides_through(const Node& view, const Strides& operand) {
  Strides strides(view.shape.size());
  for (std::size_t from = 0; from < operand.size(); ++from) {
    for (std::size_t axis = 0; axis < strides.size(); ++axis)
      strides[axis] += view.coordinates[from].steps[axis] * operand[from];
  }
  return strides;
}

// Where generated test values come from: [low, high).
struct Range {
  double low = 0;
  double high = 0;

  auto fields(this auto& self) { return std::tie(self.low, self.high); }
};

struct Input {
  std::string name;
  NodeId node = 0;
  Strides strides;
  std::optional<Range> range;
  // A constant has the same value in every run, so kernels may repack it ahead of time. The caller does not pass it.
  bool constant = false;
  // A constant's value, with `strides`. The graph of a single kernel goes without.
  std::optional<Tensor> value;

  auto fields(this auto& self) { return std::tie(self.name, self.node, self.strides, self.range, self.constant); }
};

struct Output {
  std::string name;
  NodeId node = 0;
  Strides strides;

  auto fields(this auto& self) { return std::tie(self.name, self.node, self.strides); }
};

// A computation as plain data. Operands come before their users. A whole program and each of its kernels are Graphs.
struct Graph {
  std::vector<Node> nodes;
  std::vector<Input> inputs;
  std::vector<Output> outputs;
  // If not 0, this prime stands for a length that each run chooses, from 2 up to it: every extent that is a multiple of
  // it varies in proportion, and inputs[0] holds the length, as a 0-d i64. No stride varies.
  std::int64_t length = 0;
  std::vector<Callback> callbacks;

  const Node& operator[](NodeId id) const { return nodes[static_cast<std::size_t>(id)]; }
  auto fields(this auto& self) { return std::tie(self.nodes, self.inputs, self.outputs, self.length); }
};

}  // namespace tensmith::graph
