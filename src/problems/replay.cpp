#include "problems/replay.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/error.h"
#include "base/hash.h"
#include "formats/recording.h"
#include "tune/statistics.h"

namespace tensmith::problems {
namespace {

using Outcomes = std::map<space::Config, formats::Outcome>;

// One rule for each length of prefix, so that a walk never enters a part of the space in which nothing was recorded.
space::Space recorded_space(const formats::Recording& recording) {
  const auto configs = std::make_shared<std::vector<space::Config>>();
  for (const auto& entry : recording.outcomes) configs->push_back(entry.first);
  space::Space space;
  std::vector<std::size_t> reads;
  for (const space::Parameter& parameter : recording.parameters) {
    reads.push_back(space.add(parameter));
    const auto recorded = [configs, length = reads.size()](const auto& /*parameters*/, const space::Config& config) {
      return std::ranges::binary_search(*configs, config, [&](const space::Config& a, const space::Config& b) {
        return std::lexicographical_compare(a.data(), a.data() + length, b.data(), b.data() + length);
      });
    };
    const bool whole = reads.size() == recording.parameters.size();
    space.require({whole ? "the file has a result for it" : "", reads, recorded, !whole});
  }
  return space;
}

class RecordedCandidate : public tuner::Candidate {
 public:
  explicit RecordedCandidate(formats::Outcome outcome) : outcome_(outcome) {}

  double sample(std::int64_t /*calls*/) override { return outcome_.value; }

 private:
  formats::Outcome outcome_;
};

class Replay : public tuner::Harness {
 public:
  Replay(space::Space space, Outcomes outcomes) : space_(std::move(space)), outcomes_(std::move(outcomes)) {}

  std::string build(const space::Knobs& knobs) override {
    const store::Status status = outcome_of(knobs).status;
    if (status != store::Status::ok) throw tuner::TrialFailure(status, "the file records this as a failure");
    return space::to_json(knobs);
  }

  std::unique_ptr<tuner::Candidate> load(const std::string& artifact) override {
    return std::make_unique<RecordedCandidate>(outcome_of(space::knobs_from_json(artifact).value()));
  }

 private:
  formats::Outcome outcome_of(const space::Knobs& knobs) const { return outcomes_.at(space_.find(knobs).value()); }

  space::Space space_;
  Outcomes outcomes_;
};

bool higher_is_better(const std::string& objective) {
  constexpr auto signs = std::to_array<std::string_view>({"score", "fitness", "flop", "throughput", "/s", "/w", "/j"});
  const std::string name = formats::lower_case(objective);
  return std::ranges::any_of(signs, [&](std::string_view sign) { return name.contains(sign); });
}

// Files with the same parameters and objective are one family, such as a kernel on several devices.
store::Key key_of(const formats::Recording& recording, bool maximise, std::string label) {
  Hasher hasher;
  hasher.add(recording.objective, maximise);
  for (const space::Parameter& parameter : recording.parameters) hasher.add(parameter.name);
  const std::string family = "recorded " + hasher.digest();
  for (const space::Parameter& parameter : recording.parameters)
    hasher.add(space::describe(space::Tuple{parameter.values}));
  for (const auto& [config, outcome] : recording.outcomes) hasher.add(config, outcome.status, outcome.value);
  return {.fingerprint = hasher.digest(),
          .device = "recorded",
          .version = "1",
          .family = family,
          .label = std::move(label)};
}

struct Replayed {
  formats::Recording recording;
  tuner::Problem problem;  // without its harness
};

Replayed read_replayed(const std::filesystem::path& path, const space::Knobs& settings) {
  std::string objective;
  std::string goal;
  std::string task;
  for (const auto& [name, value] : settings) {
    if (name != "objective" && name != "goal" && name != "task")
      reject("{} has no setting '{}'; recorded results take objective and goal, or task", path.string(), name);
    (name == "goal" ? goal : name == "task" ? task : objective) = space::describe(value);
  }
  if (!goal.empty() && goal != "min" && goal != "max") reject("the goal is min or max, not '{}'", goal);
  formats::Recording recording = formats::read_recording(path, objective, task);

  tuner::Problem problem;
  problem.objective = {tuner::Sampling::exact, goal.empty() ? higher_is_better(recording.objective) : goal == "max",
                       recording.objective};
  problem.key =
      key_of(recording, problem.objective.maximise, path.filename().string() + (task.empty() ? "" : " task=" + task));
  problem.space = recorded_space(recording);
  problem.device = problem.key.device;
  return {std::move(recording), std::move(problem)};
}

}  // namespace

tuner::Problem replay_problem(const std::filesystem::path& path, const space::Knobs& settings) {
  auto [recording, problem] = read_replayed(path, settings);
  problem.harness = std::make_shared<Replay>(problem.space, std::move(recording.outcomes));
  return problem;
}

store::Record record_of_results(const std::filesystem::path& path, const space::Knobs& settings) {
  const auto [recording, problem] = read_replayed(path, settings);
  std::vector<store::Trial> trials;
  for (const space::Config& config : recording.order) {
    const auto [status, value] = recording.outcomes.at(config);
    store::Trial& trial = trials.emplace_back(store::Trial{problem.space.knobs_of(config), status});
    if (status != store::Status::ok) continue;
    trial.value = value;
    trial.cost = tuner::cost_of(value, problem.objective);
  }
  return record_of_trials(problem.key, std::move(trials), recording.objective);
}

store::Record record_of_trials(store::Key key, std::vector<store::Trial> trials, const std::string& objective) {
  store::Record record{.key = std::move(key), .trials = std::move(trials)};
  const auto best = std::ranges::min_element(record.trials, {},
                                             [](const store::Trial& trial) { return trial.cost.value_or(INFINITY); });
  if (best != record.trials.end() && best->value)
    record.winners.push_back({best->knobs, *best->value, std::nullopt, objective});
  return record;
}

}  // namespace tensmith::problems
