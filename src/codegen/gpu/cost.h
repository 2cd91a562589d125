#pragma once

#include <algorithm>

#include "codegen/cost.h"

// What the GPU schedules' models assume about one unit of a GPU. Like those of a core, the figures are rough.
namespace tensmith::codegen::gpu {

// What one launch asks of the device.
struct Demand {
  double groups = 1;
  double threads = 1;     // of a group
  double registers = 32;  // of a thread
  double shared_bytes = 0;
  double instructions = 0;  // of a thread
  double bytes = 0;         // of all, as the memory moves them
  double rounds = 1;        // how often a thread waits for memory
  double barriers = 0;
};

constexpr double sector_bytes = 32;
constexpr double most_registers = 200;

// How many times its bytes an access costs, if neighbouring threads touch runs of so many.
inline double waste_of(double run_bytes) {
  return std::max(1.0, sector_bytes / run_bytes) * (1 + 4 / std::max(run_bytes, sector_bytes));
}

inline double cycles_for(const Demand& demand, const Gpu& gpu) {
  constexpr double launch = 3000;
  constexpr double memory_latency = 700;
  constexpr double barrier_latency = 40;
  constexpr double bytes_per_cycle = 13;
  constexpr double lanes_per_cycle = 100;
  constexpr double cycles_per_own_instruction = 2;
  const double threads = 32 * std::ceil(demand.threads / 32);
  const double fit =
      std::min({32.0, 2048 / threads, 65536 / (threads * demand.registers), 160e3 / (demand.shared_bytes + 1024)});
  const double each = std::ceil(demand.groups / gpu.units);
  const double waves = std::max(1.0, each / std::max(std::floor(fit), 1.0));
  const double waiting = waves * (demand.rounds * memory_latency + demand.barriers * barrier_latency +
                                  demand.instructions * cycles_per_own_instruction);
  // With few threads at once, the unit idles at each barrier.
  const double resident = threads * std::clamp(std::floor(fit), 1.0, each);
  const double arithmetic = each * threads * demand.instructions / lanes_per_cycle * (1 + 64 / resident);
  const double memory = each * demand.bytes / demand.groups / bytes_per_cycle;
  return launch + std::max({waiting, arithmetic, memory}) + 0.1 * (waiting + arithmetic + memory);
}

}  // namespace tensmith::codegen::gpu
