#include "api/tune.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "api/checker.h"
#include "api/limit.h"
#include "base/error.h"
#include "base/stopwatch.h"
#include "graph/tracer.h"
#include "tune/device_lock.h"
#include "tune/search.h"
#include "tune/trials.h"

namespace tensmith {
namespace api {
namespace {

void set_knobs(TunedKernel& kernel, const space::Knobs& knobs) {
  kernel.knobs = space::describe(knobs);
  kernel.config = space::to_json(knobs);
}

// Searches one problem, and enters the outcome for `kernel` and in the totals of `result`.
void search_into(TuneResult& result, TunedKernel& kernel, const tuner::Problem& problem, store::Store& store,
                 const store::Origin& origin, const TuneOptions& options, double effort) {
  const tuner::Result found = tuner::search(problem, store, options, effort);
  if (found.winner) store.set_origin(problem.key, origin);
  result.trials += kernel.trials = found.trials;
  result.failed += kernel.failed = found.failed;
  result.earlier_trials += found.earlier_trials;
  result.exhausted &= found.exhausted;
  result.interrupted = found.interrupted;
  result.checked = problem.checked;
  if (!found.winner) return;
  kernel.default_value = found.winner->default_value;
  kernel.best_value = found.winner->value;
  set_knobs(kernel, found.winner->knobs);
}

// Over all launches; nothing if any kernel lacks the value.
std::optional<double> total_of(const std::vector<TunedKernel>& kernels, std::optional<double> TunedKernel::* value) {
  double total = 0;
  for (const TunedKernel& kernel : kernels) {
    if (!(kernel.*value)) return std::nullopt;
    total += static_cast<double>(kernel.launches) * (kernel.*value).value_or(0);
  }
  return total;
}

TuneResult tune_problem(const tuner::Problem& problem, const store::Origin& origin, const TuneOptions& options) {
  store::Store store = store::Store::for_writing(options.database);
  TuneResult result{.device = problem.key.device,
                    .threads = problem.key.threads,
                    .objective = problem.objective.name,
                    .kernels = {{.name = problem.key.label}},
                    .exhausted = true};
  search_into(result, result.kernels.front(), problem, store, origin, options, 1);
  return result;
}

// Tunes the kernels one after another, the slowest first.
class GraphTuner {
 public:
  GraphTuner(const graph::Graph& graph, const problems::Subject& subject, const TuneOptions& options)
      : options_(options),
        origin_(subject.origin),
        planned_(subject, options.threads, options.device),
        store_(store::Store::for_writing(options.database)),
        checker_(graph, planned_, store_, options, options.seed),
        result_{.device = describe(planned_.target), .threads = planned_.threads, .exhausted = true} {
    if (options.cluster && planned_.target.is_gpu())
      reject("a cluster tunes graphs for its CPUs only; use shards for a GPU");
  }

  TuneResult run() {
    try {
      result_.limit = measure_limit(planned_, options_);
      tune_kernels(weigh_kernels());
      if (!result_.interrupted && planned_.plan.executable.launches.size() > 1) check_program();
    } catch (const tuner::Interrupted&) {
      result_.interrupted = true;
    }
    return result_;
  }

 private:
  // Each kernel's share of the time, as it runs now.
  std::vector<double> weigh_kernels() {
    std::vector<double> shares;
    for (std::size_t i = 0; i < planned_.size(); ++i) {
      const tuner::Problem problem = checker_.unchecked_problem(i);
      const problems::Choice choice = planned_.choice(i, store_);
      const space::Knobs knobs = knobs_of(choice, problem);
      TunedKernel kernel{.name = problem.key.label, .launches = planned_.launches_of(i)};
      set_knobs(kernel, knobs);
      if (planned_.size() > 1) kernel.best_value = tuner::probe(problem, knobs, options_).value;
      if (!choice.knobs) kernel.default_value = kernel.best_value;
      shares.push_back(static_cast<double>(kernel.launches) * kernel.best_value.value_or(1));
      result_.kernels.push_back(std::move(kernel));
    }
    const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
    for (double& share : shares) share /= total;
    return shares;
  }

  // One kernel's failure does not keep the others from being tuned.
  void tune_kernels(const std::vector<double>& shares) {
    std::vector<std::size_t> order(shares.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, std::greater(), [&](std::size_t i) { return shares[i]; });
    std::string failure;
    double done = 0;
    for (auto next = order.begin(); next != order.end() && !result_.interrupted; done += shares[*next++]) {
      TunedKernel& kernel = result_.kernels[*next];
      if (options_.trials && result_.trials >= *options_.trials) {
        result_.exhausted = false;
        break;
      }
      try {
        const TuneOptions allowance = allowance_for(shares[*next], done, order.end() - next - 1);
        tuner::Problem problem = checker_.problem(*next);
        if (const std::optional<Limit> limit = limit_of(*next, shares[*next]))
          problem.notes = {{"work", limit->work}, {"unit", limit->unit}, {"limit", limit->rate}};
        search_into(result_, kernel, problem, store_, origin_, allowance, shares[*next]);
      } catch (const CannotTell& doubt) {
        if (failure.empty()) failure = fmt::format("{}: {}", kernel.name, doubt.what());
      } catch (const JobError& error) {
        if (failure.empty()) failure = error.what();
      }
    }
    if (!failure.empty()) throw JobError(failure);
  }

  // For reports. Measuring it is not worth the time for a minor kernel.
  std::optional<Limit> limit_of(std::size_t kernel, double share) const {
    if (planned_.plan.executable.launches.size() == 1) return result_.limit;
    if (share < 0.05) return std::nullopt;
    graph::Graph alone = planned_.plan.kernels[kernel];
    for (graph::Input& input : alone.inputs) input.constant = false;
    return alone.length == 0 ? measure_limit({alone, "", planned_.threads, planned_.target}, options_) : std::nullopt;
  }

  // What is left is shared anew each time, so whatever one kernel leaves unused goes to the rest.
  TuneOptions allowance_for(double share, double done, std::int64_t kernels_after) const {
    const double part = kernels_after == 0 ? 1 : share / std::max(1 - done, share);
    TuneOptions allowance = options_;
    if (options_.budget_seconds) {
      allowance.budget_seconds = std::max(part * (*options_.budget_seconds - clock_.seconds()), 1e-3);
    }
    if (options_.trials) {
      const std::int64_t left = *options_.trials - result_.trials;
      const std::int64_t fair = part < 1 ? std::llround(part * static_cast<double>(left)) : left;
      allowance.trials = std::max<std::int64_t>(std::min(fair, left - kernels_after), 1);
    }
    if (options_.on_progress) {
      allowance.on_progress = [this, share, done](TuneProgress progress) {
        progress.fraction = done + share * progress.fraction;
        progress.trials += result_.trials;
        progress.failed += result_.failed;
        options_.on_progress(progress);
      };
    }
    return allowance;
  }

  void check_program() const {
    const Check check = checker_.check_program();
    if (check.status == "wrong") fail("each kernel is right, but the whole program is not: {}", check.message);
    if (check.status != "ok" && options_.on_notice) {
      options_.on_notice("each kernel is right, but for the whole program " + check.message);
    }
  }

  const TuneOptions& options_;
  const store::Origin origin_;
  const tuner::WorkClock clock_;
  const Planned planned_;
  store::Store store_;
  const Checker checker_;
  TuneResult result_;
};

}  // namespace

TuneResult tune(const problems::Subject& subject, TuneOptions options) {
  if (!options.budget_seconds && !options.trials) {
    options.budget_seconds = subject.budget_seconds;
    options.trials = subject.trials;
  }
  tuner::validate(options);
  const std::shared_ptr<void> follower = subject.follow ? subject.follow(options) : nullptr;
  const Stopwatch clock;
  const auto* graph = std::get_if<graph::Graph>(&subject.content);
  TuneResult result = graph != nullptr
                          ? GraphTuner(*graph, subject, options).run()
                          : tune_problem(std::get<tuner::Problem>(subject.content), subject.origin, options);
  // An interruption may come before every kernel is listed.
  if (!result.interrupted || result.trials > 0) {
    result.default_value = total_of(result.kernels, &TunedKernel::default_value);
    result.best_value = total_of(result.kernels, &TunedKernel::best_value);
  }
  result.exhausted &= !result.interrupted;
  result.seconds = clock.seconds();
  return result;
}

}  // namespace api

TuneResult tune(const Graph& graph, const TuneOptions& options) {
  return api::tune({.content = graph::finish(graph)}, options);
}

}  // namespace tensmith
