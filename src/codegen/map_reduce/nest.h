#pragma once

#include "codegen/map_reduce/passes.h"
#include "codegen/point.h"
#include "codegen/stash.h"
#include "codegen/tiling.h"

namespace tensmith::codegen::map_reduce {

// The most steps that a float sum may run in a task's share, where nothing compensates it.
constexpr std::int64_t longest_sum_in_a_share = 128;

// The knobs. docs/architecture.md says what each is for.
struct Schedule {
  std::int64_t axis = 0;
  std::int64_t wide = 1;
  std::int64_t unroll = 1;
  std::int64_t rows = 1;
  std::int64_t keep = 0;
  std::int64_t prefetch = 0;
  std::int64_t stream = 0;
  std::int64_t tasks = 1;
  std::int64_t split = 0;
};

// A body cut up as a schedule says: what the model and the emitter both start from.
struct Nest {
  Nest(const Body& nest_body, const std::vector<Pass>& nest_passes, const Arrangement& nest_arrangement,
       const Schedule& nest_schedule);

  bool is_reduced(int axis) const { return body.axes[axis].reduced; }
  // Whether the reduced axes are the outer loops, and the running values wait in memory.
  bool is_turned() const { return schedule.split == 2; }
  // How often a task of a turned nest comes back to each running value.
  double visits() const;
  // How many tiles cover some axes, an edge tile counting for the share of its rows or vectors that it has.
  double tiles_over(const std::vector<int>& axes) const;
  // Whether a pass only seeks first positions along long vectors, and so may stop once it has them.
  bool may_stop_early(const Pass& pass) const;
  // Where a pass keeps a value, for one tile of the parallel axes.
  Stash stash_for(ExprId id) const;

  const Body& body;
  const std::vector<Pass>& passes;
  Arrangement arrangement;
  Schedule schedule;
  Tiling tiling;
  Partition partition;  // of the parallel axes or, to split a reduction, of the reduced ones
};

// Vectors along `axis`, and rows along whichever other axis gains most from them.
Arrangement arrange(const Body& body, int axis, const Target& target);

ir::Module emit(const Nest& nest, const Target& target);

// In cycles; nothing if the schedule is not valid, or is another one in disguise.
std::optional<double> estimate(const Nest& nest, const Target& target, int threads);

}  // namespace tensmith::codegen::map_reduce
