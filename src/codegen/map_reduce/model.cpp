#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include "base/memory.h"
#include "codegen/cost.h"
#include "codegen/knob_table.h"
#include "codegen/map_reduce/accumulators.h"
#include "codegen/map_reduce/nest.h"

namespace tensmith::codegen::map_reduce {
namespace {

// How often a task of a turned nest comes back to each running value.
double visits(const Nest& nest) {
  double count = 1;
  for (const int axis : nest.body.reduced) count *= real(ceil_div(nest.partition.longest(axis), nest.tiling[axis]));
  return count;
}

bool may_turn(const Nest& nest) {
  const bool sums_floats =
      std::ranges::any_of(nest.passes[0].anchors, [&](ExprId id) { return is_float_sum(nest.body[id]); });
  return !nest.is_reduced(nest.arrangement.vector_axis) && (!sums_floats || visits(nest) <= longest_sum_in_a_share);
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
  if (s.stream != 0 && s.prefetch == 2) return false;
  return s.split == 0 || ((s.tasks > 1 || nest.is_turned()) && s.keep == 0 &&
                          nest.body.volume(set_of(nest.body.parallel)) <= most_shared_results);
}

// How many tiles cover some axes, an edge tile counting for the share of its rows or vectors that it has.
double tiles_over(const Nest& nest, const std::vector<int>& axes) {
  double tiles = 1;
  for (const int axis : axes) {
    const std::int64_t grain = axis == nest.arrangement.vector_axis ? nest.arrangement.lanes : 1;
    tiles *= static_cast<double>(round_up(nest.body.extent(axis), grain)) / static_cast<double>(nest.tiling[axis]);
  }
  return tiles;
}

// By how much so many lines, `stride` bytes apart, overfill the few cache sets that they fall into.
double crowding(std::int64_t lines, std::int64_t stride) {
  constexpr double ways_to_spare = 3;
  return std::max(1.0, static_cast<double>(lines * std::gcd(stride, bytes_per_way)) / (ways_to_spare * bytes_per_way));
}

// What the memory system fetches in vain when a loop moves on, and leaves a gap of so many bytes behind each run.
double bytes_lost_per_run(const Nest& nest, const Reference& reference, double gap, const Target& target) {
  constexpr double bytes_read_past = 512;
  const Body& body = nest.body;
  const bool is_announced = nest.schedule.prefetch > (reference.is_store ? 1 : 0) && nest.passes.size() <= 2;
  const double least = is_announced ? 32 : 128;
  const double rows = real(body.volume(set_of(body.reduced)));
  if (bytes_touched(body) <= real(2 * target.l2_bytes)) return least;
  // Prefetchers read on past the end of a run, which serves only if the next tile comes soon.
  return std::max(least, std::min({gap, bytes_read_past, 4 * rows}));
}

// Where long rows are only read, and from beyond the second cache, each further stream keeps more requests in flight.
bool gains_from_streams(const Nest& nest, std::int64_t runs, std::int64_t stride, const Target& target) {
  constexpr std::int64_t most_streams = 8;
  constexpr std::int64_t long_row_bytes = 2048;
  if (std::abs(stride) < long_row_bytes) return false;
  std::int64_t streams = 0;
  for (const Reference& reference : nest.body.references()) {
    if (!nest.body.is_everywhere(reference.axes)) continue;
    if (reference.is_store) return false;
    streams += runs;
  }
  return streams <= most_streams && bytes_touched(nest.body) > real(2 * target.l2_bytes);
}

// How many bytes an access moves for each that it needs.
double waste(const Nest& nest, const Reference& reference, const Target& target) {
  constexpr double cost_of_another_stream = 0.08;
  const Body& body = nest.body;
  const auto [row_axis, vector_axis, lanes] = nest.arrangement;
  const std::optional<int> along = body.unit_stride_axis(*reference.index, widest_dense_step);
  if (!along) return 1;
  const int innermost = (body.reduced.empty() || nest.is_turned() ? body.parallel : body.reduced).back();
  if ((reference.axes & axis_bit(innermost)) == 0) return 1;

  const int size = size_of(body.arguments[reference.argument].dtype);
  const int across = *along == vector_axis ? row_axis : vector_axis;
  const std::int64_t stride = reference.index->coefficient(across) * size;
  const std::int64_t runs = std::abs(stride) > cache_line_bytes ? nest.tiling[across] : 1;
  if (*along == innermost && gains_from_streams(nest, runs, stride, target)) return 0.55 + 0.45 / real(runs);
  if (*along == innermost) return 1 + cost_of_another_stream * static_cast<double>(runs - 1) * crowding(runs, stride);
  // The innermost loop leaves each run behind, and comes back to its cache lines only much later.
  const std::int64_t run = nest.tiling[*along] * std::abs(reference.index->coefficient(*along)) * size;
  if (nest.tiling[*along] >= body.extent(*along)) return 1;
  const double gap = real(std::abs(reference.index->coefficient(innermost)) * size - run);
  const double lost = bytes_lost_per_run(nest, reference, gap, target);
  return 1 + std::min(8.0, lost / static_cast<double>(run)) * (run < cache_line_bytes ? crowding(runs, stride) : 1);
}

double traffic(const Nest& nest, const Target& target) {
  double useful = 0;
  double moved = 0;
  for (const Reference& reference : nest.body.references()) {
    const auto bytes =
        static_cast<double>(nest.body.volume(reference.axes) * size_of(nest.body.arguments[reference.argument].dtype));
    useful += bytes;
    moved += bytes * waste(nest, reference, target);
  }
  return bytes_touched(nest.body) * moved / useful;
}

// A line that is streamed only in part costs many whole ones, and each end of a row has one.
bool stores_whole_lines(const Nest& nest) {
  constexpr std::int64_t long_row_bytes = 8192;
  const std::int64_t bytes = nest.body.extent(nest.arrangement.vector_axis) * size_of(nest.body.arguments.back().dtype);
  return bytes >= long_row_bytes || bytes % cache_line_bytes == 0;
}

// Each task of a split reduction writes its share, and each task of a later pass reads them all.
double sharing_cycles(const Nest& nest, const Target& target) {
  const double tasks = real(nest.partition.tasks());
  const double results = real(nest.body.volume(set_of(nest.body.parallel)));
  double cycles = 0;
  for (double readers = 0; const Pass& pass : nest.passes | std::views::reverse) {
    for (const ExprId id : pass.anchors) {
      const double share = results * size_of(nest.body[id].dtype);
      cycles += transfer_cycles((2 + readers) * tasks * share, tasks * share, target);
      if (nest.is_turned()) cycles += transfer_cycles(4 * visits(nest) * tasks * share, 2 * share, target);
    }
    readers += &pass == &nest.passes.back() ? 1 : tasks;
  }
  return cycles;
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
    work.cycles += tiles_over(nest, body.reduced) * per_step + once / instructions_per_cycle + cycles_between_passes;
  }
  work.cycles *= tiles_over(nest, body.parallel);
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

  const double bytes = bytes_touched(nest.body);
  const double outer_tiles = tiles_over(nest, nest.body.parallel);
  const double per_core = bytes / static_cast<double>(std::min<std::int64_t>(nest.partition.tasks(), threads));
  const bool uncached = bytes > static_cast<double>(target.l3_bytes);
  double memory = transfer_cycles(traffic(nest, target), uncached ? bytes : per_core, target);
  if (s.split != 0) memory += sharing_cycles(nest, target);
  if (s.stream != 0) memory *= uncached && stores_whole_lines(nest) ? 0.8 : 1.5;
  const bool several_sweeps = nest.passes.size() > 2;
  if (several_sweeps) {
    const double revisited = s.split != 0 ? bytes / threads : bytes / outer_tiles + kept;
    const double moved = revisited > real(target.l2_bytes) ? traffic(nest, target) : bytes;
    memory += transfer_cycles(moved * static_cast<double>(nest.passes.size() - 2) / 2, revisited, target);
  }
  // Memory and arithmetic overlap, but less so where they come in separate passes.
  const double exposed =
      (several_sweeps ? (s.prefetch == 0 ? 0.7 : 0.5) : 0.2) + 0.02 * static_cast<double>(s.prefetch);
  const double cycles = std::max(work.cycles, memory) + exposed * std::min(work.cycles, memory);

  const double steps = s.split != 0 ? static_cast<double>(nest.passes.size() - 1) : 1;
  return steps * threaded_cycles(cycles / steps, nest.partition, threads) *
         std::pow(1 + work.code / code_around_the_loops, weight_of_code);
}

}  // namespace tensmith::codegen::map_reduce
