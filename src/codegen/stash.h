#pragma once

#include "codegen/point.h"
#include "codegen/tiling.h"

namespace tensmith::codegen {

// A box of the nest, with one value per point, in memory that belongs to the kernel: a row that a later pass needs
// again, a packed operand, partial sums. Vectors are padded, so no access needs a mask.
class Stash {
 public:
  // The box spans `extents` (1 where the value does not vary), and lies with the arrangement's vector axis innermost.
  // If `panel` is given, that axis is cut into panels so wide, and each panel lies in one piece.
  Stash(DType dtype, const Shape& extents, const Arrangement& arrangement, std::int64_t panel = 0);

  std::int64_t bytes() const { return size_ * size_of(buffer_.element); }

  // Gives it a home: scratch memory for so many copies, or the module's packed argument.
  Stash& in_scratch(ir::Module& module, std::int64_t copies);
  Stash& in_packed(ir::Module& module, const Body& body);

  // Copy number `copy`, with the box's corner at the origin of `corner`.
  Stash placed(ir::Value copy, const Tile& corner) const;

  // The same, so many elements further on.
  Stash shifted(ir::Value elements) const;
  // In elements. Along the vector axis, it holds for whole panels.
  std::int64_t stride(int axis) const { return strides_[axis]; }

  // The vector, or the one element, that lies so many rows and vectors into `tile`.
  ir::Value load(ir::Builder& b, const Tile& tile, int row, int vector, int lanes) const;
  void store(ir::Builder& b, const Tile& tile, int row, int vector, ir::Value value) const;
  void prefetch(ir::Builder& b, const Tile& tile) const { b.prefetch(buffer_, position(tile, 0, 0)); }

 private:
  ir::Value position(const Tile& tile, int row, int vector) const;

  DType dtype_;
  Arrangement arrangement_;
  ir::Buffer buffer_;
  Strides strides_;
  std::int64_t size_;
  ir::Value start_;
  ir::Values corner_;
};

// The extents of a box that spans `axes` wholly, and nothing else.
Shape box_over(const Body& body, AxisSet axes);

}  // namespace tensmith::codegen
