#pragma once

#include "race.h"

namespace bench {

// The parts of the benchmark. Each adds the untuned programs' share of the tuned speed to `defaults`.
void bench_maps(const Options& options, Score& defaults);
void bench_rows(const Options& options, Score& defaults);
void bench_matmul(const Options& options, Score& defaults);
void bench_convolution(const Options& options, Score& defaults);
void bench_latency();
void bench_exported();

// The child that bench_latency starts: prints how long a first compile of a built-in takes.
void time_first_compile(const std::string& builtin);

}  // namespace bench
