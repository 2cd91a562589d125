#pragma once

#include <functional>

#include "codegen/point.h"

namespace tensmith::codegen::gpu {

// Numbers the tiles of some axes in row-major order. The tiles divide the axes.
class Walk {
 public:
  Walk(const Body& body, std::vector<int> axes, const Tiling& tiling);
  // One point at a time.
  Walk(const Body& body, std::vector<int> axes);

  std::int64_t count() const { return count_; }

  // Moves `tile` to item number `item`. A number past the end gives the last one, so that loading needs no branch.
  // `item` is below `limit`.
  Tile at(Tile tile, ir::Value item, std::int64_t limit) const;
  // Whether that is an item.
  ir::Value holds(ir::Value item, std::int64_t limit) const;

 private:
  const Body* body_;
  std::vector<int> axes_;
  Shape sizes_;
  std::int64_t count_ = 1;
};

// For numbers below `limit`. A GPU divides in 32 bits much faster.
inline DType counter_for(std::int64_t limit) { return limit <= INT32_MAX ? u32 : u64; }

// For what has one element to a vector.
inline Arrangement scalars(const Body& body) { return {body.unit_axis(), body.unit_axis(), 1}; }

// A copy of `axes` in which `last` comes last, if it is there.
std::vector<int> ending_in(std::vector<int> axes, int last);

// Carries out stores where `wanted` holds. What they need is computed first, outside that branch.
void store_where(ir::Value wanted, const Body& body, const Arrangement& arrangement, std::vector<Point>& points,
                 const std::vector<Store>& stores);

}  // namespace tensmith::codegen::gpu
