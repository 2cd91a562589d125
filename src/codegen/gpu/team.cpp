#include "codegen/gpu/team.h"

#include <algorithm>

#include "codegen/elementwise.h"
#include "ir/lanes.h"

namespace tensmith::codegen::gpu {

std::int64_t Team::width_at(std::int64_t stride) const {
  constexpr std::int64_t widest = 16;
  return stride < b_.target().gpu.subgroup ? 2 : std::min(widest, size_ * stride_ / stride);
}

ir::Values Team::meet(ir::Value mine, std::int64_t stride, std::int64_t width) {
  const ir::Value place = b_.thread() / stride % width;
  if (stride < b_.target().gpu.subgroup) {
    const ir::Value other = b_.exchange(mine, static_cast<int>(stride));
    return {b_.select(equal(place, 0), mine, other), b_.select(equal(place, 0), other, mine)};
  }
  const auto [element, lanes] = mine.type;
  const auto [table, is_new] = tables_.try_emplace({element, lanes});
  if (is_new) table->second = b_.add_shared(memory_type(element), threads_ * lanes);
  b_.store(table->second, b_.convert(b_.thread(), i64) * lanes, to_memory(b_, mine, element));
  b_.barrier();
  const ir::Value first = b_.convert(b_.thread() - place * stride, i64);
  ir::Values all;
  for (int i = 0; i < width; ++i)
    all.push_back(from_memory(b_, b_.load(table->second, (first + i * stride) * lanes, lanes), element));
  b_.barrier();
  return all;
}

ir::Value Team::reduce(const Combination& combine, ir::Value mine) {
  for (std::int64_t stride = stride_; stride < size_ * stride_; stride *= width_at(stride))
    mine = ir::combine_all(meet(mine, stride, width_at(stride)), combine);
  return mine;
}

Team::Scanned Team::scan(const Combination& combine, ir::Value mine) {
  Scanned result{combine.identity(mine.type.lanes), mine};
  for (std::int64_t stride = stride_; stride < size_ * stride_; stride *= width_at(stride)) {
    const std::int64_t width = width_at(stride);
    const ir::Values totals = meet(result.total, stride, width);
    ir::Value earlier = combine.identity(mine.type.lanes);
    result.total = totals[0];
    for (int i = 1; i < width; ++i) {
      earlier = b_.select(equal(b_.thread() / stride % width, i), result.total, earlier);
      result.total = combine(result.total, totals[i]);
    }
    result.before = combine(earlier, result.before);
  }
  return result;
}

}  // namespace tensmith::codegen::gpu
