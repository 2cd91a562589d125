#include <algorithm>
#include <numeric>

#include "base/memory.h"
#include "codegen/contraction/nest.h"
#include "codegen/contraction/register_tile.h"
#include "codegen/cost.h"

namespace tensmith::codegen::contraction {
namespace {

// Follows the loops of the emitter from the inside out.
class ContractionModel {
 public:
  explicit ContractionModel(const Nest& nest)
      : nest_(nest),
        body_(nest.body),
        roles_(nest.roles),
        s_(nest.schedule),
        target_(nest.target),
        arrangement_(roles_.arrangement),
        rows_(body_.extent(arrangement_.row_axis)),
        vectors_(ceil_div(body_.extent(arrangement_.vector_axis), arrangement_.lanes)),
        depth_(body_.extent(roles_.depth_axis)),
        taps_(real(nest.taps())),
        element_(size_of(body_[roles_.sum].dtype)),
        everything_(bytes_touched(body_)) {}

  bool is_valid() const {
    if (!fits_registers(s_.rows, s_.vectors, target_)) return false;
    if (s_.rows > rows_ || s_.vectors > vectors_ || 2 * (s_.panels - 1) * s_.vectors >= 3 * vectors_) return false;
    if (nest_.has_partial_sums() && s_.depth % s_.unroll != 0) return false;
    // Packing can walk the depth in whole vectors, which must not reach into the next block.
    const int packed_steps = std::max(arrangement_.lanes, lanes_along(body_, roles_.depth_axis, target_));
    if (nest_.has_partial_sums() && s_.pack_lhs + s_.pack_rhs != 0 && s_.depth % packed_steps != 0) return false;
    // A copy that is read only once, of what could be read as it lies, is wasted.
    if (s_.pack_rhs != 0 && !nest_.packs_ahead() && roles_.row_axes.empty() &&
        reads_along(body_, roles_.rhs_work, arrangement_.vector_axis))
      return false;
    if (s_.tasks > 1 ? nest_.partition.tasks() == 1 : s_.rows_first != 0) return false;
    constexpr double longest_step = 1200;
    return s_.unroll == 1 ||
           real(s_.unroll) * (real(s_.rows * s_.vectors) + operand_instructions(s_.rows, s_.vectors)) < longest_step;
  }

  double cycles() const {
    const double outer =
        real(body_.volume(set_of(body_.parallel))) / real(rows_ * body_.extent(arrangement_.vector_axis));
    const double tiles =
        sum_over_tiles(rows_, s_.rows, vectors_, s_.vectors,
                       [&](std::int64_t rows, std::int64_t vectors) { return tile_cycles(rows, vectors); });
    const double compute =
        outer * (tiles + lhs_packing_cycles()) + rhs_packing_cycles() + first_block_cycles() + column_walk_cycles();
    return overlapped(compute, memory_cycles());
  }

 private:
  TileShape shape(std::int64_t rows, std::int64_t vectors) const {
    return {arrangement_, static_cast<int>(rows), static_cast<int>(vectors)};
  }

  double operand_instructions(std::int64_t rows, std::int64_t vectors) const {
    const bool masked = s_.pack_rhs == 0 && vectors == (vectors_ - 1) % s_.vectors + 1 &&
                        body_.extent(arrangement_.vector_axis) % arrangement_.lanes != 0;
    // A mask that finds no register evicts a sum.
    const bool spills = masked && target_.isa != Isa::avx512 && !fits_registers(rows, vectors, target_, 1);
    return (spills   ? 4 * arithmetic_latency
            : masked ? 1
                     : 0) +
           (s_.pack_lhs != 0 ? real(rows) : instructions_for(body_, roles_.lhs_work, shape(rows, vectors))) +
           (s_.pack_rhs != 0 ? real(vectors) : instructions_for(body_, roles_.rhs_work, shape(rows, vectors)));
  }

  double depth_blocks() const { return real(ceil_div(depth_, s_.depth)); }
  std::int64_t task_columns() const { return nest_.partition.longest(arrangement_.vector_axis); }
  double column_blocks() const {
    return real(ceil_div(task_columns(), nest_.width()) *
                ceil_div(body_.extent(arrangement_.vector_axis), task_columns()));
  }
  double block_columns() const { return real(std::min(nest_.width(), task_columns())); }
  double partial_sum_bytes() const { return real(body_.volume(set_of(roles_.row_axes))) * block_columns() * element_; }

  // The cache that runs of `run` bytes take up, one for each step of the depth, if they are not packed. Strides with a
  // large power of two in them reach only some of a cache's sets.
  double spread_bytes(const std::vector<ExprId>& work, double run) const {
    double widest = run;
    for (const ExprId id : work) {
      if (body_[id].kind != Expr::Kind::load) continue;
      const std::int64_t stride = std::abs(body_[id].index.coefficient(roles_.depth_axis)) * element_;
      if (real(stride) > run) widest = std::max({widest, run + 48, real(std::gcd(stride, bytes_per_way))});
    }
    return widest * real(s_.depth);
  }

  double tile_cycles(std::int64_t rows, std::int64_t vectors) const {
    constexpr double issue_width = 4.5;
    // A short loop overlaps with the next tile's, which hides both its start and its latency.
    const bool has_next =
        rows_ > s_.rows || std::min(vectors_, s_.panels * s_.vectors) > s_.vectors || !nest_.has_partial_sums();
    const double alone = has_next ? std::min(1.0, real(s_.depth) / 32) : 1;
    const double cycles_to_enter = 12 * alone;
    constexpr double cycles_per_tap = 3;
    const double products = real(rows * vectors) * (target_.has_fma() ? 1 : 2);
    const double operands = operand_instructions(rows, vectors);
    // With few more sums than the pipelines hold, any late operand stalls them.
    const double stalls = 0.2 * alone * std::clamp(1.5 * arithmetic_latency - products / 2, 0.0, 2.0);
    const double busiest = stalls + std::max({products / 2, alone * arithmetic_latency, operands / 2,
                                              (products + operands + 3 / real(s_.unroll)) / issue_width});

    const double rhs_run = block_columns() * element_;
    const double rhs_block =
        taps_ * (s_.pack_rhs != 0 ? rhs_run * real(s_.depth) : spread_bytes(roles_.rhs_work, rhs_run));
    const double lhs_run = real(rows) * element_;
    const double lhs_strip = s_.pack_lhs != 0 ? lhs_run * real(s_.depth) : spread_bytes(roles_.lhs_work, lhs_run);
    // Half of a cache goes to what merely passes through. Prefetchers do not follow a long walk across rows.
    const double irregular =
        s_.pack_rhs == 0 && s_.depth > 8 && rhs_run * 2 > real(target_.l1_bytes) / real(s_.depth) ? 3 : 1;
    const double rhs_step = real(vectors * arrangement_.lanes) * element_;
    // Other cores have their claims on the last cache.
    const double in_use = 1.8 * rhs_block + lhs_strip;
    const double rhs_fetch = transfer_cycles(rhs_step, in_use > real(target_.l2_bytes) ? 4 * in_use : in_use, target_);
    // The lines of a column come one by one, and a panel of rhs may evict them before the next tile.
    const double lhs_step = lhs_strip / real(s_.depth);
    const double fetch =
        irregular * rhs_fetch + (s_.pack_lhs == 0 && walks_columns()
                                     ? transfer_cycles(4 * lhs_step, lhs_strip + rhs_step * real(s_.depth), target_)
                                     : transfer_cycles(lhs_step, 2 * lhs_strip, target_));
    // The paths from the caches are no wider than the vectors.
    const double slowest = std::max({busiest, fetch, rhs_fetch * cache_line_bytes / target_.vector_bytes});
    constexpr double exposed = 0.08;
    const double step = slowest + exposed * (std::min(busiest, fetch) + operands / 2 + 1 / real(s_.unroll));

    double epilogue = instructions_for(body_, roles_.epilogue, shape(rows, vectors));
    for (const Store& store : body_.stores) epilogue += instructions_for(body_, store, shape(rows, vectors));
    const double resuming = transfer_cycles(3 * cache_line_bytes, partial_sum_bytes(), target_);
    return taps_ * real(depth_) * step + depth_blocks() * (cycles_to_enter + (taps_ - 1) * cycles_per_tap) +
           (depth_blocks() - 1) * resuming * real(rows * vectors) + epilogue / instructions_per_cycle;
  }

  double packing_cycles(const Packing& packing, const std::vector<ExprId>& work, double elements) const {
    const Arrangement& arrangement = packing.tiling.arrangement;
    const TileShape tile{arrangement, static_cast<int>(packing.tiling[arrangement.row_axis]),
                         static_cast<int>(ceil_div(packing.tiling[arrangement.vector_axis], arrangement.lanes))};
    const double tiles =
        elements / real(packing.tiling[arrangement.row_axis] * packing.tiling[arrangement.vector_axis]);
    return tiles * (instructions_for(body_, work, tile) + 3 * tile.rows * tile.vectors + 3) / instructions_per_cycle;
  }

  double lhs_packing_cycles() const {
    if (s_.pack_lhs == 0) return 0;
    // Each tile of rows fetches the lines of a column again.
    constexpr double cycles_per_line = 3;
    const double elements = column_blocks() * taps_ * real(rows_ * depth_);
    return packing_cycles(nest_.lhs_packing(), roles_.lhs_work, elements) +
           (walks_columns() ? cycles_per_line * elements / real(s_.rows) : 0);
  }

  // Tasks that share columns each pack them.
  double rhs_passes() const {
    double passes = 1;
    for (const int axis : roles_.row_axes) passes *= real(ceil_div(body_.extent(axis), nest_.partition.longest(axis)));
    return passes;
  }

  double rhs_elements() const {
    return taps_ * real(body_.volume(set_of(roles_.batch_axes)) * body_.extent(arrangement_.vector_axis) * depth_);
  }

  double rhs_packing_cycles() const {
    if (s_.pack_rhs == 0 || nest_.packs_ahead()) return 0;
    return packing_cycles(nest_.rhs_packing(), roles_.rhs_work, rhs_passes() * rhs_elements());
  }

  // In a model, constants have left the caches since the last run, and nothing can fetch their first block ahead.
  double first_block_cycles() const {
    double elements = is_constant(body_, roles_.lhs_work) ? real(body_.volume(body_[roles_.lhs].axes)) : 0;
    if (roles_.rhs_is_constant)
      elements += nest_.prefetches() ? taps_ * block_columns() * real(s_.depth) : rhs_elements();
    return cold_cycles(elements * element_, target_) / 2;
  }

  // The bytes between one step of lhs and the next.
  std::int64_t lhs_pitch() const {
    std::int64_t pitch = 0;
    for (const ExprId id : roles_.lhs_work) {
      if (body_[id].kind == Expr::Kind::load)
        pitch = std::max(pitch, std::abs(body_[id].index.coefficient(roles_.depth_axis)) * element_);
    }
    return pitch;
  }

  bool walks_columns() const { return rows_ > 1 && lhs_pitch() > cache_line_bytes; }

  // A tile that walks down a column of lhs waits for each line. The shorter a block is, the more it looks like one
  // stream to a prefetcher.
  double column_walk_cycles() const {
    constexpr double bytes_followed = 32768;
    constexpr double cycles_per_line = 40;
    const double bytes = real(body_.volume(body_[roles_.lhs].axes)) / taps_ * element_;
    if (!walks_columns() || bytes <= real(target_.l2_bytes)) return 0;
    const double waiting = std::min(1.0, real(lhs_pitch() * s_.depth) / bytes_followed);
    return waiting * cycles_per_line * column_blocks() * bytes / cache_line_bytes;
  }

  // What comes from beyond the block. Short runs and many streams both cost more than their bytes.
  double memory_cycles() const {
    constexpr double bytes_lost_per_run = 256;
    constexpr double streams_that_halve_speed = 48;
    const double results = real(body_.volume(set_of(body_.parallel))) * element_;
    const double run = block_columns() * element_;
    const double waste = block_columns() < real(task_columns()) ? 1 + bytes_lost_per_run / run : 1;
    // Neighbouring windows overlap, so most of each is in cache.
    const double lhs = real(body_.volume(body_[roles_.lhs].axes)) / taps_ * element_ * column_blocks();
    const double lhs_run = real(s_.depth * (walks_columns() ? rows_ * element_ : element_));
    const double lhs_waste = nest_.has_partial_sums() ? 1 + bytes_lost_per_run / lhs_run : 1;
    double rhs = rhs_passes() * rhs_elements() * element_;
    const bool is_one_stream = run * 2 <= bytes_lost_per_run && waste == 1;
    const double streams = is_one_stream ? 1 : std::min(2.0, 1 + real(s_.depth) / streams_that_halve_speed);
    if (!nest_.packs_ahead()) rhs *= s_.pack_rhs != 0 ? waste : (4 * waste - 3) * streams;
    const double partial = 2 * results * (depth_blocks() - 1);
    return transfer_cycles(lhs * lhs_waste + rhs + results * waste, everything_, target_) +
           transfer_cycles(partial / 2, partial_sum_bytes(), target_);
  }

  const Nest& nest_;
  const Body& body_;
  const Roles& roles_;
  const Schedule& s_;
  const Target& target_;
  Arrangement arrangement_;
  std::int64_t rows_;
  std::int64_t vectors_;
  std::int64_t depth_;
  double taps_;
  int element_;
  double everything_;
};

}  // namespace

double unrolling_penalty(const Schedule& schedule, const Target& target) {
  const bool may_spill = schedule.vectors == 1 || (schedule.rows + 2) * schedule.vectors >= target.vector_registers;
  return 1 + (may_spill ? 0.03 : 0.003) * real(schedule.unroll);
}

std::optional<double> estimate(const Nest& nest, int threads) {
  const ContractionModel model(nest);
  if (!model.is_valid()) return {};
  return threaded_cycles(model.cycles(), nest.partition, threads) * unrolling_penalty(nest.schedule, nest.target);
}

}  // namespace tensmith::codegen::contraction
