#pragma once

#include "codegen/fft/schedule.h"

namespace tensmith::codegen::gpu {

// Stockham's algorithm, twice over. Each launch is one pass of a large radix through memory, and a group computes those
// transforms by passes of small radices through shared memory.
struct FftPlan {
  std::int64_t length() const;
  // "16x16x4", "32x32|32x32", "bluestein:16x16"
  std::string name() const;

  bool convolves = false;  // by Bluestein's way, for a length with a large prime factor
  std::vector<fft::Radices> launches;
};

// The first needs the fewest threads.
std::vector<FftPlan> plans_for(const fft::Lines& lines, const Gpu& gpu);

struct FftSchedule {
  std::int64_t plan = 0;
  std::int64_t butterflies = 1;
  std::int64_t lines = 1;
};

// One launch of a plan, as a group's threads share it.
struct FftLaunch {
  FftLaunch(const fft::Radices& launch_radices, const FftSchedule& schedule);

  // A spare element after every 16 keeps those of a butterfly in different banks.
  static auto spread(auto element) { return element + element / 16; }
  std::int64_t pitch() const { return spread(length) | 1; }
  std::int64_t shared_bytes(DType part) const {
    return radices.size() > 1 ? round_up(lines * pitch() * 2 * size_of(part), 16) : 0;
  }

  const fft::Radices& radices;
  std::int64_t length;
  std::int64_t threads;  // for one transform
  std::int64_t lines;    // transforms in a group
};

ir::Module emit(const fft::Lines& lines, const FftPlan& plan, const FftSchedule& schedule);

}  // namespace tensmith::codegen::gpu
