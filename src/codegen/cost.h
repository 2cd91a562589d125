#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "base/target.h"
#include "codegen/point.h"

// What the analytic models of all generators, and the planner's, assume about a core. The figures are rough: they have
// to put schedules in about the right order, not to predict times.
namespace tensmith::codegen {

constexpr double instructions_per_cycle = 2.5;
constexpr double arithmetic_latency = 4;
// An op of so many instructions, such as a math function, waits on its own results unless others run beside it.
constexpr double long_chain = 10;
// Addresses this far apart fall into the same set of the first-level cache.
constexpr std::int64_t bytes_per_way = 4096;

// Vector instructions for one vector's worth of an expression, its inputs aside, if a load is contiguous.
double instructions_for(const Body& body, const Expr& expr);

// Instructions for a whole tile. A value that rows or vectors share counts once.
struct TileShape {
  Arrangement arrangement;
  int rows;
  int vectors;
};
double instructions_for(const Body& body, const std::vector<ExprId>& exprs, const TileShape& tile);
double instructions_for(const Body& body, const Store& store, const TileShape& tile);

// Cycles for one core to move `bytes`, in a kernel that keeps coming back to `working_set` bytes.
double transfer_cycles(double bytes, double working_set, const Target& target);

// Cycles to read `bytes` that are in no cache.
inline double cold_cycles(double bytes, const Target& target) { return transfer_cycles(bytes, INFINITY, target); }

// Whether stores may bypass the caches. While the tensors fit there, a trial cannot see what that costs: its baseline
// has just brought the output in.
inline bool may_stream(double bytes, const Target& target) { return 2 * bytes > static_cast<double>(target.l3_bytes); }

// Cycles for arithmetic and transfers that mostly run side by side.
inline double overlapped(double compute, double memory) {
  return std::max(compute, memory) + 0.25 * std::min(compute, memory);
}

constexpr double real(std::int64_t number) { return static_cast<double>(number); }

// Adds up cost(rows, vectors) for the tiles that cover a matrix, the smaller ones at its edges too.
double sum_over_tiles(std::int64_t rows, std::int64_t tile_rows, std::int64_t vectors, std::int64_t tile_vectors,
                      const auto& cost) {
  const auto pieces = [](std::int64_t extent, std::int64_t size) {
    return std::array{std::pair{size, real(extent / size)}, std::pair{extent % size, extent % size == 0 ? 0.0 : 1.0}};
  };
  double total = 0;
  for (const auto& [height, down] : pieces(rows, tile_rows)) {
    for (const auto& [width, across] : pieces(vectors, tile_vectors)) {
      if (down * across > 0) total += down * across * cost(height, width);
    }
  }
  return total;
}

// The bytes of a kernel's arguments that it touches.
double bytes_touched(const Body& body);

// The time on `threads` threads, given the time on one and how the tasks share the work.
double threaded_cycles(double cycles, std::int64_t tasks, double largest_share, int threads);
inline double threaded_cycles(double cycles, const Partition& partition, int threads) {
  return threaded_cycles(cycles, partition.tasks(), partition.largest_share(), threads);
}

}  // namespace tensmith::codegen
