#include "codegen/map_reduce/traffic.h"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "base/memory.h"
#include "codegen/cost.h"

namespace tensmith::codegen::map_reduce {
namespace {

// By how much so many lines, `stride` bytes apart, overfill the few cache sets that they fall into.
double crowding(std::int64_t lines, std::int64_t stride) {
  constexpr double ways_to_spare = 3;
  return std::max(1.0, static_cast<double>(lines * std::gcd(stride, bytes_per_way)) / (ways_to_spare * bytes_per_way));
}

// What the memory system fetches in vain when a loop moves on, and leaves a gap of so many bytes behind each run.
double bytes_lost_per_run(const Nest& nest, const Reference& reference, double gap, const Target& target) {
  constexpr double bytes_read_past = 512;
  constexpr double shortest_announced = 64;
  const Body& body = nest.body;
  const double rows = real(body.volume(set_of(body.reduced)));
  // In a short sweep, what is fetched ahead mostly lies past its end.
  const bool is_announced = nest.schedule.prefetch > (reference.is_store ? 1 : 0) && nest.passes.size() <= 2 &&
                            (body.reduced.empty() || rows >= shortest_announced);
  const double least = is_announced ? 32 : 128;
  if (!outgrows_own_caches(body, target)) return least;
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
  return streams <= most_streams && outgrows_own_caches(nest.body, target);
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
      if (nest.is_turned()) cycles += transfer_cycles(4 * nest.visits() * tasks * share, 2 * share, target);
    }
    readers += &pass == &nest.passes.back() ? 1 : tasks;
  }
  return cycles;
}

}  // namespace

bool outgrows_own_caches(const Body& body, const Target& target) {
  return bytes_touched(body) > real(2 * target.l2_bytes);
}

double memory_cycles(const Nest& nest, const Target& target, int threads, double kept) {
  const Schedule& s = nest.schedule;
  const double bytes = bytes_touched(nest.body);
  const double outer_tiles = nest.tiles_over(nest.body.parallel);
  const double per_core = bytes / static_cast<double>(std::min<std::int64_t>(nest.partition.tasks(), threads));
  const bool uncached = bytes > static_cast<double>(target.l3_bytes);
  double memory = transfer_cycles(traffic(nest, target), uncached ? bytes : per_core, target);
  if (s.split != 0) memory += sharing_cycles(nest, target);
  if (s.stream != 0) memory *= uncached && stores_whole_lines(nest) ? 0.8 : 1.5;
  if (nest.passes.size() > 2) {
    const double revisited = s.split != 0 ? bytes / threads : bytes / outer_tiles + kept;
    const double moved = revisited > real(target.l2_bytes) ? traffic(nest, target) : bytes;
    memory += transfer_cycles(moved * static_cast<double>(nest.passes.size() - 2) / 2, revisited, target);
  }
  return memory;
}

}  // namespace tensmith::codegen::map_reduce
