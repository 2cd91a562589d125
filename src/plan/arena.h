#pragma once

#include <algorithm>
#include <map>

#include "base/shape.h"

namespace tensmith::plan {

// Hands out offsets for intermediate values, the lowest first, so that memory is used again while it is in cache.
class Arena {
 public:
  explicit Arena(std::int64_t alignment) : alignment_(alignment) {}

  std::int64_t take(std::int64_t bytes) {
    std::int64_t offset = 0;
    for (const auto& [begin, end] : taken_) {
      if (begin - offset >= bytes) break;
      offset = end;
    }
    size_ = std::max(size_, taken_[offset] = offset + round_up(bytes, alignment_));
    return offset;
  }

  void release(std::int64_t offset) { taken_.erase(offset); }

  std::int64_t size() const { return size_; }

 private:
  std::int64_t alignment_;
  std::map<std::int64_t, std::int64_t> taken_;
  std::int64_t size_ = 0;
};

}  // namespace tensmith::plan
