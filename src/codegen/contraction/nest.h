#pragma once

#include "codegen/point.h"
#include "codegen/stash.h"
#include "codegen/tiling.h"

namespace tensmith::codegen::contraction {

// The knobs. docs/architecture.md says what each is for.
struct Schedule {
  std::int64_t axis = 0;
  std::int64_t vectors = 1;
  std::int64_t rows = 1;
  std::int64_t unroll = 1;
  std::int64_t panels = 1;
  std::int64_t depth = 1;
  std::int64_t pack_rhs = 0;
  std::int64_t pack_lhs = 0;
  std::int64_t tasks = 1;
  std::int64_t rows_first = 0;
  std::int64_t winograd = 0;
};

// A contraction with its vectors along one axis. The operand that varies along that axis is called rhs, whichever side
// it came from; each element of the other, lhs, scales a vector of it.
struct Roles {
  // Nothing unless just one operand varies along `axis`, and its length is fixed.
  static std::optional<Roles> find(const Body& body, int axis, const Target& target);

  ExprId sum;
  ExprId lhs;
  ExprId rhs;
  Arrangement arrangement;
  int depth_axis;
  std::vector<int> window_axes;  // the other reduced axes, such as a convolution's taps; they are never cut
  std::vector<int> batch_axes;   // the other axes along which rhs varies
  std::vector<int> row_axes;     // those along which it does not, the arrangement's last
  bool rhs_is_constant;
  std::vector<ExprId> lhs_work;
  std::vector<ExprId> rhs_work;
  std::vector<ExprId> epilogue;  // what the stores need, but for what only an arm of a choice does
};

// The reduced axis that the innermost loop runs along: the longest.
int depth_axis_of(const Body& body);

// Lengths that cut `extent` into equal blocks, or nearly so.
std::vector<std::int64_t> block_depths(std::int64_t extent);

// Whether any load in `work` finds neighbours along `axis` next to each other in memory.
bool reads_along(const Body& body, const std::vector<ExprId>& work, int axis);

// Whether `work` gives the same in every run.
bool is_constant(const Body& body, const std::vector<ExprId>& work);

// A box that is filled tile by tile with the values of one expression.
struct Packing {
  ExprId value;
  Tiling tiling;
  std::vector<int> loops;
  Stash stash;
};

// A contraction cut up as a schedule says: what the model and the emitter both start from.
struct Nest {
  Nest(const Body& nest_body, const Roles& nest_roles, const Schedule& nest_schedule, const Target& nest_target);

  // Of a block of rhs, which stays in cache while all rows pass by it.
  std::int64_t width() const { return schedule.panels * tiling[roles.arrangement.vector_axis]; }
  bool has_partial_sums() const { return schedule.depth < body.extent(roles.depth_axis); }
  std::int64_t taps() const { return body.volume(set_of(roles.window_axes)); }
  bool packs_ahead() const { return schedule.pack_rhs != 0 && roles.rhs_is_constant; }
  // Whether the next block of a constant rhs is fetched ahead.
  bool prefetches() const;

  // A block of rhs, or all of a constant one, as panels that are one register tile wide.
  Packing rhs_packing() const;
  // The rows of lhs that one register tile needs.
  Packing lhs_packing() const;
  Stash partial_sums() const;

  const Body& body;
  const Roles& roles;
  Schedule schedule;
  const Target& target;
  Tiling tiling;  // a register tile, and the unrolling of its depth
  Partition partition;
};

ir::Module emit(const Nest& nest);

// Longer code takes longer to compile, so it must earn its keep. With one vector to a row, or no register to spare, it
// also tends to spill.
double unrolling_penalty(const Schedule& schedule, const Target& target);

// In cycles; nothing if the schedule is not valid, or is another one in disguise.
std::optional<double> estimate(const Nest& nest, int threads);

}  // namespace tensmith::codegen::contraction
