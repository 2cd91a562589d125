#include "tune/search.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.h"
#include "base/hash.h"
#include "base/stopwatch.h"
#include "tune/breadth.h"
#include "tune/challenge.h"
#include "tune/confirm.h"
#include "tune/device_lock.h"
#include "tune/run_notes.h"
#include "tune/strategy.h"

namespace tensmith::tuner {
namespace {

using space::Config;

// Of a search's time.
constexpr double confirmation_share = 0.1;

// A digest of the knobs decides, so that every shard has some of every region, and all machines agree.
space::Space shard_of(const space::Space& whole, const Shard& shard) {
  space::Space part = whole;
  if (shard.count == 1) return part;
  std::vector<std::size_t> all(whole.parameters().size());
  std::iota(all.begin(), all.end(), 0);
  part.require({"it belongs to this shard", all, [&whole, shard](const auto& /*parameters*/, const Config& config) {
                  const std::string digits = digest(space::describe(whole.knobs_of(config))).substr(0, 12);
                  return std::stoll(digits, nullptr, 16) % shard.count == shard.index % shard.count;
                }});
  return part;
}

Hints hints_for(const Problem& problem, const space::Space& searched, const store::Store& store) {
  constexpr std::size_t most_related = 4;
  Hints hints{.default_config = problem.default_config, .prior = problem.prior};
  const Config fallback = problem.default_config.value_or(Config(problem.space.parameters().size()));
  for (const store::Entry& entry : store.nearest(problem.key)) {
    const std::optional<Config> config = entry.winner ? searched.adapt(entry.winner->knobs, fallback) : std::nullopt;
    if (config && !std::ranges::contains(hints.related, *config)) hints.related.push_back(*config);
    if (hints.related.size() == most_related) break;
  }
  return hints;
}

class Search {
 public:
  Search(const Problem& problem, store::Store& store, const TuneOptions& options, double effort)
      : problem_(problem),
        store_(store),
        options_(options),
        effort_(effort),
        trial_limit_(options.trials),
        narrowed_(narrowed(problem, options.space)),
        searched_(shard_of(narrowed_, options.shard)),
        hints_(hints_for(problem, searched_, store)),
        strategy_(make_strategy(options.strategy, searched_, hints_, options.seed)),
        trials_(problem, store, options, [this] { check_in(); }) {}

  Result run() {
    store::Run run = start_run(problem_, narrowed_, options_);
    store_.set_run(problem_.key, run);
    trials_.stamp_with(run.id, clock_);
    result_.earlier_trials = std::ssize(trials_.tried());
    for (const Config& config : trials_.tried()) strategy_->tell(config, trials_.cost(config));
    try {
      settle_challengers(problem_, trials_, store_);
      explore();
      trials_.flush();
      const double least = std::min(0.1, options_.budget_seconds.value_or(1) / 4);
      result_.winner = choose_winner(std::max(confirmation_share * clock_.seconds(), least));
    } catch (const Interrupted&) {
      result_.interrupted = true;
      trials_.flush();
      result_.winner = choose_winner_in_haste();
    }
    run.notes.push_back({"seconds", std::round(1e3 * clock_.seconds()) / 1e3});
    store_.set_run(problem_.key, run);
    if (result_.winner) {
      result_.winner->objective = problem_.objective.name;
      store_.set_winner(problem_.key, *result_.winner);
    } else if (!result_.interrupted) {
      fail_for_want_of_a_candidate();
    }
    return result_;
  }

 private:
  void explore() {
    // These two are measured first: later trials are measured against them.
    const std::optional<store::Winner> stored = store_.winner(problem_.key);
    std::vector<std::optional<Config>> known{stored ? problem_.space.find(stored->knobs) : std::nullopt,
                                             problem_.default_config};
    std::erase(known, std::nullopt);
    while (room() > 0 && !result_.exhausted) {
      std::vector<Config> batch;
      while (!result_.exhausted && std::ssize(batch) < room() && (batch.empty() || batch.size() < trials_.width())) {
        std::optional<Config> config = known.empty() ? strategy_->ask() : known.back();
        if (!known.empty()) known.pop_back();
        result_.exhausted = !config;
        if (config && trials_.find(*config) == nullptr && !std::ranges::contains(batch, *config))
          batch.push_back(std::move(*config));
      }
      if (!batch.empty()) try_batch(batch);
    }
  }

  void try_batch(const std::vector<Config>& batch) {
    trials_.prepare();
    const WorkClock batch_clock;
    check_in();
    std::vector<Outcome> built = trials_.build(batch);
    for (std::size_t i = 0; i < batch.size(); ++i) {
      if (i > 0 && room() == 0 && !trials_.has_measured_ahead()) {
        result_.exhausted = false;
        return;
      }
      trials_.measure_ahead(std::span(built).subspan(i));
      const store::Trial& trial = trials_.finish(batch[i], std::move(built[i]));
      strategy_->tell(batch[i], trial.cost);
      ++result_.trials;
      if (!trial.cost) ++result_.failed;
    }
    if (!trial_limit_ && !options_.budget_seconds)
      choose_amount(batch_clock.seconds() / static_cast<double>(batch.size()));
  }

  // About a minute, but enough trials for a strategy to learn from, and no more than it usually needs.
  void choose_amount(double seconds_per_trial) {
    trial_limit_ = std::max<std::int64_t>(std::llround(effort_ * std::clamp(60 / seconds_per_trial, 20.0, 300.0)), 4);
    if (!options_.on_notice) return;
    options_.on_notice(fmt::format("{}: no budget was given; the first trial took {:.2g} s, so running up to {} trials",
                                   problem_.key.label, seconds_per_trial, *trial_limit_));
  }

  // How many more trials may start. The first always may.
  std::int64_t room() const {
    if (const std::optional<double> budget = options_.budget_seconds; budget && !trials_.tried().empty()) {
      const double reserve =
          problem_.objective.sampling == Sampling::exact
              ? 0
              : std::clamp(shortest_confirmation(trials_), confirmation_share * *budget, *budget / 2);
      if (clock_.seconds() > *budget - reserve) return 0;
    }
    return trial_limit_ ? *trial_limit_ - result_.trials : INT64_MAX;
  }

  // Called many times a second.
  void check_in() const {
    if (haste_) {
      if (haste_->seconds() > 2) throw Interrupted();
      return;
    }
    stop_if_interrupted(options_);
    if (options_.on_progress) options_.on_progress(progress());
  }

  TuneProgress progress() const {
    TuneProgress progress{.problem = problem_.key.label, .trials = result_.trials, .failed = result_.failed};
    const double by_time = options_.budget_seconds ? clock_.seconds() / *options_.budget_seconds : 0;
    const double by_trials =
        trial_limit_ ? static_cast<double>(result_.trials) / static_cast<double>(*trial_limit_) : 0;
    progress.fraction = std::min(std::max(by_time, by_trials), 1.0);
    const std::optional<double> usual = problem_.default_config ? trials_.cost(*problem_.default_config) : std::nullopt;
    if (usual && problem_.objective.name.empty())
      progress.speedup = *usual / trials_.cost(trials_.best(1).front()).value_or(*usual);
    return progress;
  }

  // The stored winner is read anew, since another process may have changed it.
  std::optional<store::Winner> choose_winner(double seconds) {
    const std::optional<store::Winner> stored = store_.winner(problem_.key);
    if (problem_.objective.sampling != Sampling::exact) return confirm(problem_, trials_, stored, seconds);
    if (problem_.default_config) retake_if_merged(*problem_.default_config);
    while (!trials_.best(1).empty() && retake_if_merged(trials_.best(1).front())) {
    }
    return best_by_trials(problem_, trials_, stored);
  }

  bool retake_if_merged(const Config& config) {
    const store::Trial* trial = trials_.find(config);
    if (trial == nullptr || !trial->merged) return false;
    trials_.retake(config);
    return true;
  }

  std::optional<store::Winner> choose_winner_in_haste() {
    haste_.emplace();
    try {
      const bool quick = problem_.objective.sampling == Sampling::paired && shortest_confirmation(trials_) < 1;
      if (quick && result_.trials > 0) return choose_winner(0.2);
    } catch (const Interrupted&) {
      haste_.reset();
    }
    return best_by_trials(problem_, trials_, store_.winner(problem_.key));
  }

  [[noreturn]] void fail_for_want_of_a_candidate() const {
    if (trials_.tried().empty() && options_.shard.count > 1) {
      reject("{}: this shard has no configuration; use fewer shards", problem_.key.label);
    }
    if (trials_.tried().empty()) reject("{}: no configuration meets the constraints", problem_.key.label);
    const store::Trial& first = *trials_.find(trials_.tried().front());
    fail("{}: none of the {} configurations tried has passed. The first, {}, gave `{}`: {}", problem_.key.label,
         trials_.tried().size(), space::describe(first.knobs), store::name_of(first.status), first.message);
  }

  const Problem& problem_;
  store::Store& store_;
  const TuneOptions& options_;
  const WorkClock clock_;
  double effort_;
  std::optional<std::int64_t> trial_limit_;
  space::Space narrowed_;
  space::Space searched_;
  Hints hints_;
  std::unique_ptr<Strategy> strategy_;
  Trials trials_;
  std::optional<Stopwatch> haste_;  // since the interruption
  Result result_;
};

}  // namespace

void validate(const TuneOptions& options) {
  const auto require_positive = [](const auto& amount, std::string_view name) {
    if (amount && !(*amount > 0 && std::isfinite(*amount))) reject("{} must be above 0, not {}", name, *amount);
  };
  require_positive(options.budget_seconds, "the budget");
  require_positive(options.trials, "the number of trials");
  require_positive(options.repeats, "the number of repeats");
  require_positive(options.timeout_seconds, "the timeout");
  require_positive(options.memory_bytes, "the memory limit");
  if (const auto [index, count] = options.shard; count < 1 || index < 0 || index > count) {
    reject("there is no shard {}/{}; number n shards from 0 to n - 1, or from 1 to n", index, count);
  }
  validate_breadth(options.space);
  const std::vector<std::string_view> names = strategy_names();
  if (!options.strategy.empty() && !std::ranges::contains(names, options.strategy)) {
    reject("there is no strategy called '{}'; choose one of {}", options.strategy, fmt::join(names, ", "));
  }
}

void stop_if_interrupted(const TuneOptions& options) {
  if (options.interrupted && options.interrupted()) throw Interrupted();
}

Result search(const Problem& problem, store::Store& store, const TuneOptions& options, double effort) {
  validate(options);
  return Search(problem, store, options, effort).run();
}

}  // namespace tensmith::tuner
