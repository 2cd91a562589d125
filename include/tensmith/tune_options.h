#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tensmith/tensor.h"

namespace tensmith {

namespace tuner {
class Cluster;
}  // namespace tuner

// One of `count` parts of a space, which share only the default. `index` counts from 0 or from 1: `count` is 0 again.
struct Shard {
  int index = 0;
  int count = 1;
};

// One finished trial.
struct TrialReport {
  std::string problem;  // for a graph, the kernel
  std::string config;   // a JSON object
  std::string status;   // "ok", "build_failed", "crashed", "timeout" or "wrong"
  // If it passed: nanoseconds, unless `objective` names something else. Otherwise, why not.
  std::optional<double> value;
  std::string objective;
  std::string message;
};

struct TuneProgress {
  std::string problem;
  double fraction = 0;  // of the whole job
  std::int64_t trials = 0;
  std::int64_t failed = 0;
  // The default's time over the best so far, not yet confirmed.
  std::optional<double> speedup;
};

struct TuneOptions {
  // The search ends at whichever comes first. Both count from this call, not from earlier ones that it resumes. With
  // neither, the number of trials is chosen by what the first one costs.
  std::optional<double> budget_seconds;
  std::optional<std::int64_t> trials;

  std::uint64_t seed = 0;
  std::string strategy;  // empty for the default
  std::string space;     // "conservative", "moderate", or empty for "full"
  Shard shard;
  std::shared_ptr<tuner::Cluster> cluster;  // null for this machine

  std::filesystem::path database;  // empty for TENSMITH_DB, or else the user's own
  int threads = 0;                 // 0 for TENSMITH_THREADS, or else every usable core
  std::string device;              // of a graph: "cuda[:N]" or "opencl[:N]"; empty for the CPU

  // Sets of real inputs, by name, to check and time on beside the generated ones. They are never written.
  std::vector<std::map<std::string, Tensor>> inputs;

  // Per trial: the samples of a promising candidate, the time for one build or one run, and a worker's memory.
  std::optional<int> repeats;
  std::optional<double> timeout_seconds;
  std::optional<std::int64_t> memory_bytes;

  // All of these are called on the caller's thread, and may be empty.
  std::function<void(const TrialReport&)> on_trial;
  std::function<void(const TuneProgress&)> on_progress;
  std::function<void(const std::string&)> on_notice;
  // Asked many times a second. Once it says true, the best so far is stored and the call returns.
  std::function<bool()> interrupted;
};

}  // namespace tensmith
