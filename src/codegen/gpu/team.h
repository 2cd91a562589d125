#pragma once

#include <map>

#include "codegen/combination.h"

namespace tensmith::codegen::gpu {

// The threads of a group that share a reduction or a scan: `size` of them, `stride` apart. Both are powers of two. All
// threads of the group must take part in each call, and every member gets the same bits.
class Team {
 public:
  Team(ir::Builder& b, std::int64_t threads, std::int64_t size, std::int64_t stride)
      : b_(b), threads_(threads), size_(size), stride_(stride) {}

  ir::Value reduce(const Combination& combine, ir::Value mine);

  struct Scanned {
    ir::Value before;  // of the earlier members
    ir::Value total;
  };
  Scanned scan(const Combination& combine, ir::Value mine);

 private:
  // How many members meet in the round in which they lie `stride` apart.
  std::int64_t width_at(std::int64_t stride) const;
  // Their values, in order.
  ir::Values meet(ir::Value mine, std::int64_t stride, std::int64_t width);

  ir::Builder& b_;
  std::int64_t threads_;
  std::int64_t size_;
  std::int64_t stride_;
  std::map<std::pair<DType, int>, ir::Buffer> tables_;
};

}  // namespace tensmith::codegen::gpu
