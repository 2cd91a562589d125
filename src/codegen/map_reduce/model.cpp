#include <algorithm>
#include <cmath>

#include "base/memory.h"
#include "codegen/cost.h"
#include "codegen/knob_table.h"
#include "codegen/map_reduce/accumulators.h"
#include "codegen/map_reduce/traffic.h"

namespace tensmith::codegen::map_reduce {
namespace {

bool may_turn(const Nest& nest) {
  const bool sums_floats =
      std::ranges::any_of(nest.passes[0].anchors, [&](ExprId id) { return is_float_sum(nest.body[id]); });
  return !nest.is_reduced(nest.arrangement.vector_axis) && (!sums_floats || nest.visits() <= longest_sum_in_a_share);
}

bool is_sensible(const Nest& nest, int threads) {
  constexpr std::int64_t most_shared_results = 1 << 16;
  const Schedule& s = nest.schedule;
  const auto [row_axis, vector_axis, lanes] = nest.arrangement;
  if (s.rows > nest.body.extent(row_axis) || s.unroll > ceil_div(nest.body.extent(vector_axis), lanes)) return false;
  if (s.wide > 1 && lanes >= 2 * nest.body.extent(vector_axis)) return false;
  if (s.tasks > 1 && nest.partition.tasks() == 1) return false;
  if (!nest.is_turned() && s.tasks > task_counts(threads).back()) return false;
  if (nest.is_turned() && !may_turn(nest)) return false;
  const std::int64_t run = nest.tiling[vector_axis] * size_of(nest.body.arguments.back().dtype);
  if (s.stream != 0 && (s.prefetch == 2 || (s.rows > 1 && run % cache_line_bytes != 0))) return false;
  return s.split == 0 || ((s.tasks > 1 || nest.is_turned()) && s.keep == 0 &&
                          nest.body.volume(set_of(nest.body.parallel)) <= most_shared_results);
}

struct Work {
  double cycles = 0;
  double code = 0;  // instructions written
};

Work arithmetic(const Nest& nest, const Target& target) {
  constexpr double loop_instructions = 3;
  constexpr double stall_of_a_lone_chain = 0.6;
  const Body& body = nest.body;
  // A pass waits for the results of the one before.
  const double cycles_between_passes = nest.passes.size() > 2 ? 20 : 2;
  const TileShape tile{nest.arrangement, static_cast<int>(nest.schedule.rows), static_cast<int>(nest.schedule.unroll)};
  const bool vectors_reduced = nest.is_reduced(tile.arrangement.vector_axis);
  const TileShape outer{tile.arrangement, nest.is_reduced(tile.arrangement.row_axis) ? 1 : tile.rows,
                        vectors_reduced ? 1 : tile.vectors};
  const auto wide = static_cast<double>(nest.schedule.wide);
  const int points = tile.rows * tile.vectors;
  const int results = outer.rows * outer.vectors;
  const int chains = chains_for(results * nest.schedule.wide, points / results);
  const double across_lanes = vectors_reduced ? 2 * std::log2(tile.arrangement.lanes) : 0;

  Work work;
  for (const Pass& pass : nest.passes) {
    const auto anchors = static_cast<double>(pass.anchors.size());
    double step = instructions_for(body, pass.work, tile) + anchors * points;
    step += static_cast<double>(pass.restored.size() + 2 * pass.saved.size()) * points;
    for (const Store& store : pass.stores) step += instructions_for(body, store, tile);
    bool scans = false;
    for (const ExprId id : pass.anchors) scans |= body[id].kind == Expr::Kind::scan;
    if (scans) step += across_lanes * points;
    // A tile's values wait in registers until all can be stored, and its sums stay there.
    const double held = anchors * results * chains + static_cast<double>(pass.stores.size()) * points;
    step = wide * step + 2 * std::max(0.0, wide * held - 0.6 * target.vector_registers);
    const double once = instructions_for(body, pass.invariant, outer) + anchors * results * (chains + across_lanes);
    work.code += step + once;
    for (const ExprId id : pass.work) {
      const double chain = instructions_for(body, body[id]);
      if (chain >= long_chain) step += stall_of_a_lone_chain * chain * points;
    }
    if (&pass == &nest.passes.back()) {
      work.cycles += (step + loop_instructions) / instructions_per_cycle;
      break;
    }
    const double latency = anchors == 0 ? 0 : arithmetic_latency * points / (results * (scans ? 1 : chains));
    const double per_step = std::max((step + loop_instructions) / instructions_per_cycle, latency);
    // The last of several rows to find its position does so late.
    const double share = nest.may_stop_early(pass) ? results / (results + 1.0) : 1;
    work.cycles +=
        share * nest.tiles_over(body.reduced) * per_step + once / instructions_per_cycle + cycles_between_passes;
  }
  work.cycles *= nest.tiles_over(body.parallel);
  for (const int axis : {tile.arrangement.row_axis, tile.arrangement.vector_axis}) {
    if (body.extent(axis) > nest.tiling[axis]) {
      work.code *=
          1 + static_cast<double>(body.extent(axis) % nest.tiling[axis]) / static_cast<double>(nest.tiling[axis]);
    }
  }
  return work;
}

}  // namespace

std::optional<double> estimate(const Nest& nest, const Target& target, int threads) {
  constexpr double most_code = 1500;
  // Code takes time to compile, so it must earn its keep.
  constexpr double code_around_the_loops = 40;
  constexpr double weight_of_code = 0.1;
  if (!is_sensible(nest, threads)) return {};
  const Schedule& s = nest.schedule;
  const Work work = arithmetic(nest, target);
  if (work.code > most_code && s.rows * s.unroll * s.wide > 1) return {};

  double kept = 0;
  for (const Pass& pass : nest.passes) {
    for (const ExprId id : pass.saved) kept += static_cast<double>(nest.stash_for(id).bytes());
  }
  if (kept > static_cast<double>(2 * target.l2_bytes)) return {};

  const double memory = memory_cycles(nest, target, threads, kept);
  const bool several_sweeps = nest.passes.size() > 2;
  // Memory and arithmetic overlap, but less so where they come in separate passes.
  const double exposed =
      (several_sweeps ? (s.prefetch == 0 ? 0.7 : 0.5) : 0.2) + 0.02 * static_cast<double>(s.prefetch);
  const double cycles = std::max(work.cycles, memory) + exposed * std::min(work.cycles, memory);

  const double steps = s.split != 0 ? static_cast<double>(nest.passes.size() - 1) : 1;
  return steps * threaded_cycles(cycles / steps, nest.partition, threads) *
         std::pow(1 + work.code / code_around_the_loops, weight_of_code);
}

}  // namespace tensmith::codegen::map_reduce
