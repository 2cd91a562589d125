#include "tune/trials.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "tune/search.h"
#include "tune/statistics.h"

namespace tensmith::tuner {
namespace {

using space::Config;

constexpr std::size_t kept_artifacts = 12;

double timeout_of(const Problem& problem, const TuneOptions& options) {
  return options.timeout_seconds.value_or(problem.timeout_seconds);
}

bool is_paired(const Problem& problem) { return problem.objective.sampling == Sampling::paired; }

Rounds trial_rounds(const Problem& problem, const TuneOptions& options) {
  if (problem.objective.sampling == Sampling::exact) return {};
  if (options.repeats) return {.fewest = *options.repeats, .most = *options.repeats};
  return is_paired(problem) ? Rounds{.fewest = 3, .most = 9, .seconds = 0.05} : Rounds{.most = 3, .seconds = 1};
}

MeasureJob job_for(const Problem& problem, std::string artifact, Rounds rounds) {
  return {.artifact = std::move(artifact),
          .paired = is_paired(problem),
          .maximise = problem.objective.maximise,
          .rounds = rounds};
}

store::Trial trial_of(space::Knobs knobs, const Outcome& outcome) {
  store::Trial trial{.knobs = std::move(knobs), .status = outcome.status, .message = outcome.message};
  if (outcome.ok()) trial.value = median(outcome.values);
  if (!outcome.baselines.empty()) trial.baseline = median(outcome.baselines);
  return trial;
}

void report(const Problem& problem, const store::Trial& trial, const TuneOptions& options) {
  if (!options.on_trial) return;
  options.on_trial({problem.key.label, space::to_json(trial.knobs), std::string(store::name_of(trial.status)),
                    trial.value, problem.objective.name, trial.message});
}

}  // namespace

Trials::Trials(const Problem& problem, store::Store& store, const TuneOptions& options, std::function<void()> waiting)
    : problem_(&problem),
      store_(&store),
      options_(&options),
      journal_(store, problem.key, [&](const store::Trial& trial) { report(problem, trial, options); }),
      waiting_([this, waiting = std::move(waiting)] {
        journal_.advance();
        waiting();
      }),
      run_timeout_(timeout_of(problem, options)) {
  for (store::Trial& trial : store.trials(problem.key)) {
    if (const std::optional<Config> config = problem.space.find(trial.knobs)) remember(*config, std::move(trial));
  }
  // What failed under other conditions may pass under these.
  std::erase_if(trials_, [&](const auto& entry) {
    if (problem.needs_surroundings && by_cost_.empty()) return true;
    return !entry.second.cost && entry.second.conditions != conditions_of(entry.second.status);
  });
  std::erase_if(order_, [&](const Config& config) { return !trials_.contains(config); });
}

std::string Trials::conditions_of(Status failure) const {
  if (failure == Status::wrong) return problem_->conditions;
  return fmt::format("{} timeout={} memory={}", problem_->conditions, timeout_of(*problem_, *options_),
                     options_->memory_bytes.value_or(0));
}

const store::Trial* Trials::find(const Config& config) const {
  const auto found = trials_.find(config);
  return found == trials_.end() ? nullptr : &found->second;
}

std::optional<double> Trials::cost(const Config& config) const {
  const store::Trial* trial = find(config);
  return trial != nullptr ? trial->cost : std::nullopt;
}

std::vector<Config> Trials::best(std::size_t count) const {
  std::vector<Config> configs;
  for (auto next = by_cost_.begin(); next != by_cost_.end() && configs.size() < count; ++next) {
    configs.push_back(next->second);
  }
  return configs;
}

Executor& Trials::executor() {
  if (!executor_) executor_ = make_executor(*problem_, *options_, waiting_);
  return *executor_;
}

std::vector<Outcome> Trials::build(const std::vector<Config>& batch) {
  std::vector<space::Knobs> knobs;
  knobs.reserve(batch.size());
  for (const Config& config : batch) knobs.push_back(problem_->space.knobs_of(config));
  return executor().build(knobs, timeout_of(*problem_, *options_));
}

const store::Trial& Trials::finish(const Config& config, Outcome built) {
  const store::Trial& trial = remember(config, assess(config, built.ok() ? measure_trial(built.artifact) : built));
  journal_.add(trial);
  if (trial.cost) artifacts_[config] = std::move(built.artifact);
  const std::vector<Config> leaders = best(kept_artifacts);
  std::erase_if(artifacts_, [&](const auto& entry) {
    return entry.first != baseline_ && entry.first != problem_->default_config &&
           !std::ranges::contains(leaders, entry.first);
  });
  return trial;
}

void Trials::retake(const Config& config) {
  const Outcome built = build({config}).front();
  const store::Trial& trial = remember(config, assess(config, built.ok() ? measure_trial(built.artifact) : built));
  journal_.flush();
  store_->add_trials(problem_->key, {trial});
}

// The default stays the baseline unless it is so slow that timing it would dominate: each change adds one trial's error
// to all later costs.
void Trials::choose_baseline() {
  if (!is_paired(*problem_)) return;
  if (!baseline_) baseline_ = problem_->default_config;
  if (by_cost_.empty()) {
    baseline_.reset();
  } else if (!baseline_ || cost(*baseline_).value_or(INFINITY) > 1.5 * by_cost_.begin()->first) {
    baseline_ = by_cost_.begin()->second;
  }
}

MeasureJob Trials::trial_job(const std::string& artifact) {
  choose_baseline();
  MeasureJob job = job_for(*problem_, artifact, trial_rounds(*problem_, *options_));
  if (baseline_) job.baseline = checked_artifact(*baseline_);
  if (!by_cost_.empty()) job.cost_to_beat = by_cost_.begin()->first / baseline_cost();
  return job;
}

void Trials::note_duration(const Outcome& outcome, double seconds) {
  if (!outcome.ok()) return;
  seconds_per_sample_ = std::min(seconds_per_sample_ > 0 ? seconds_per_sample_ : INFINITY,
                                 seconds / static_cast<double>(outcome.values.size() + outcome.baselines.size()));
  // A candidate that takes this much longer than one that passed is of no interest, hung or not.
  if (is_paired(*problem_) && !options_->timeout_seconds)
    run_timeout_ = std::min(run_timeout_, problem_->least_timeout_seconds + 20 * seconds);
}

void Trials::measure_ahead(std::span<const Outcome> built) try {
  const bool lacks_baseline = is_paired(*problem_) && by_cost_.empty();
  if (!executor().has_many_devices() || has_measured_ahead() || lacks_baseline) return;
  std::vector<MeasureJob> jobs;
  for (const Outcome& outcome : built) {
    if (outcome.ok()) jobs.push_back(trial_job(outcome.artifact));
  }
  if (jobs.empty()) return;
  const WorkClock clock;
  std::vector<Outcome> outcomes = executor().measure_all(jobs, run_timeout_);
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    note_duration(outcomes[i], clock.seconds());
    if (!outcomes[i].baseline_at_fault) ahead_.emplace(std::move(jobs[i].artifact), std::move(outcomes[i]));
  }
} catch (const Disqualified&) {
  measure_ahead(built);
}

Outcome Trials::measure_trial(const std::string& artifact) try {
  if (auto measured = ahead_.extract(artifact)) return std::move(measured.mapped());
  ahead_.clear();
  const MeasureJob job = trial_job(artifact);
  const WorkClock clock;
  Outcome outcome = executor().measure(job, run_timeout_);
  if (baseline_ && outcome.baseline_at_fault) disqualify(*baseline_, outcome);
  note_duration(outcome, clock.seconds());
  return outcome;
} catch (const Disqualified&) {
  return measure_trial(artifact);
}

double Trials::baseline_cost() const { return baseline_ ? cost(*baseline_).value_or(1) : 1; }

const std::string& Trials::checked_artifact(const Config& config) {
  if (const auto found = artifacts_.find(config); found != artifacts_.end()) return found->second;
  Outcome built = build({config}).front();
  if (!built.ok()) disqualify(config, built);
  const Outcome checked =
      executor().measure(job_for(*problem_, built.artifact, {.fewest = 0, .most = 0}), run_timeout_);
  if (!checked.ok()) disqualify(config, checked);
  return artifacts_[config] = std::move(built.artifact);
}

Outcome Trials::resample(const Config& config, const std::optional<Config>& rival, Rounds rounds) {
  MeasureJob job = job_for(*problem_, checked_artifact(config), rounds);
  job.check = false;
  if (rival) job.baseline = checked_artifact(*rival);
  Outcome outcome = executor().measure(job, run_timeout_);
  if (!outcome.ok()) disqualify(rival && outcome.baseline_at_fault ? *rival : config, outcome);
  return outcome;
}

void Trials::disqualify(const Config& config, const Outcome& failure) {
  const store::Trial& trial = remember(config, assess(config, failure));
  artifacts_.erase(config);
  // A tight limit or a broken compiler keeps it out of this search, but is no reason to lose a stored result.
  if (failure.status == Status::wrong || (failure.status == Status::crashed && !options_->memory_bytes)) {
    journal_.flush();
    store_->add_trials(problem_->key, {trial});
    const std::optional<store::Winner> winner = store_->winner(problem_->key);
    if (winner && problem_->space.find(winner->knobs) == config) store_->forget_winner(problem_->key);
  }
  if (options_->on_notice) {
    options_->on_notice(fmt::format("{} passed before, but not now ({}: {})", space::describe(trial.knobs),
                                    store::name_of(trial.status), trial.message));
  }
  throw Disqualified();
}

store::Trial Trials::assess(const Config& config, const Outcome& outcome) const {
  store::Trial trial = trial_of(problem_->space.knobs_of(config), outcome);
  if (stamp_) {
    trial.run = stamp_->first;
    trial.seconds = stamp_->second.seconds();
  }
  if (!trial.value) {
    trial.conditions = conditions_of(trial.status);
  } else if (!is_paired(*problem_)) {
    trial.cost = cost_of(*trial.value, problem_->objective);
  } else {
    trial.cost = trial.baseline ? median_ratio(outcome.values, outcome.baselines) * baseline_cost() : 1;
  }
  return trial;
}

const store::Trial& Trials::remember(const Config& config, store::Trial trial) {
  if (const store::Trial* earlier = find(config); earlier == nullptr) {
    order_.push_back(config);
  } else if (earlier->cost) {
    by_cost_.erase(std::find_if(by_cost_.lower_bound(*earlier->cost), by_cost_.end(),
                                [&](const auto& entry) { return entry.second == config; }));
  }
  if (trial.cost) by_cost_.emplace(*trial.cost, config);
  return trials_[config] = std::move(trial);
}

store::Trial probe(const Problem& problem, const space::Knobs& knobs, const TuneOptions& options) {
  const auto executor = make_executor(problem, options, [&] { stop_if_interrupted(options); });
  const double timeout = timeout_of(problem, options);
  const Outcome built = executor->build({knobs}, timeout).front();
  if (!built.ok()) return trial_of(knobs, built);
  return trial_of(knobs, executor->measure(job_for(problem, built.artifact, trial_rounds(problem, options)), timeout));
}

}  // namespace tensmith::tuner
