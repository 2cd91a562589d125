#include "codegen/stash.h"

#include <utility>

#include "base/memory.h"
#include "codegen/elementwise.h"

namespace tensmith::codegen {

Stash::Stash(DType dtype, const Shape& extents, const Arrangement& arrangement, std::int64_t panel)
    : dtype_(register_type(dtype)),
      arrangement_(arrangement),
      buffer_{.element = memory_type(dtype_)},
      strides_(extents.size()) {
  const int vector_axis = arrangement.vector_axis;
  const std::int64_t length = extents[vector_axis];
  size_ = panel > 0 ? panel : length > 1 ? round_up(length, arrangement.lanes) : 1;
  const auto stack = [&](int axis) {
    if (axis == vector_axis || extents[axis] == 1 || strides_[axis] != 0) return;
    strides_[axis] = std::exchange(size_, size_ * extents[axis]);
  };
  stack(arrangement.row_axis);
  if (length > 1) strides_[vector_axis] = panel > 0 ? size_ / panel : 1;
  if (panel > 0) size_ *= ceil_div(length, panel);
  for (auto axis = static_cast<int>(extents.size()) - 1; axis >= 0; --axis) stack(axis);
  // Tasks must not share a cache line.
  size_ = round_up(size_, cache_line_bytes / size_of(buffer_.element));
}

Stash& Stash::in_scratch(ir::Module& module, std::int64_t copies) {
  buffer_ = module.add_scratch(buffer_.element, copies * size_);
  return *this;
}

Stash& Stash::in_packed(ir::Module& module, const Body& body) {
  buffer_.place = std::ssize(body.arguments);
  module.packed_bytes = bytes();
  return *this;
}

Stash Stash::placed(ir::Value copy, const Tile& corner) const {
  Stash result = *this;
  result.start_ = copy * size_;
  result.corner_ = corner.origin;
  return result;
}

Stash Stash::shifted(ir::Value elements) const {
  Stash result = *this;
  result.start_ = start_ + elements;
  return result;
}

ir::Value Stash::position(const Tile& tile, int row, int vector) const {
  ir::Value at = start_;
  for (const int axis : tile.outermost_first()) {
    if (strides_[axis] != 0) at = at + (tile.origin[axis] - corner_[axis]) * strides_[axis];
  }
  return at + (row * strides_[arrangement_.row_axis] + std::int64_t{vector} * arrangement_.lanes);
}

ir::Value Stash::load(ir::Builder& b, const Tile& tile, int row, int vector, int lanes) const {
  return from_memory(b, b.load(buffer_, position(tile, row, vector), lanes), dtype_);
}

void Stash::store(ir::Builder& b, const Tile& tile, int row, int vector, ir::Value value) const {
  b.store(buffer_, position(tile, row, vector), to_memory(b, value, dtype_));
}

Shape box_over(const Body& body, AxisSet axes) {
  Shape extents;
  for (int axis = 0; axis <= body.unit_axis(); ++axis) {
    extents.push_back((axes & axis_bit(axis)) != 0 ? body.extent(axis) : 1);
  }
  return extents;
}

}  // namespace tensmith::codegen
