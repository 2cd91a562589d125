#pragma once

#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "tune/problem.h"

// What is asked of whoever holds a Harness, and the answer. Both are self-contained, so they can cross to any process.
namespace tensmith::tuner {

// How often to sample: `most` times, or until `seconds` have passed if that is after `fewest`.
struct Rounds {
  int fewest = 1;
  int most = 1;
  double seconds = 0;

  auto fields(this auto& self) { return std::tie(self.fewest, self.most, self.seconds); }
};

// Check one artifact, then sample it, in turn with the baseline if there is one.
struct MeasureJob {
  std::string artifact;
  std::optional<std::string> baseline;
  bool check = true;
  bool paired = true;
  bool maximise = false;
  Rounds rounds;
  // Sampling stops early once the cost, as a ratio to the baseline if there is one, is clearly above this.
  std::optional<double> cost_to_beat;
  // In a process of its own, and with no baseline, audit each round. The outcome has only the median one.
  bool audit = false;

  auto fields(this auto& self) {
    return std::tie(self.artifact, self.baseline, self.check, self.paired, self.maximise, self.rounds,
                    self.cost_to_beat, self.audit);
  }
};

struct Outcome {
  Status status = Status::ok;
  std::string message;
  bool baseline_at_fault = false;

  std::string artifact;           // of a build
  std::vector<double> values;     // of a measurement, one per round
  std::vector<double> baselines;  // likewise, or none
  std::optional<Audit> audit;

  bool ok() const { return status == Status::ok; }

  auto fields(this auto& self) {
    return std::tie(self.status, self.message, self.baseline_at_fault, self.artifact, self.values, self.baselines,
                    self.audit);
  }
};

}  // namespace tensmith::tuner
