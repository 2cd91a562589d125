#include <algorithm>
#include <random>

#include "api/challengers.h"
#include "api/checker.h"
#include "api/tune.h"
#include "base/error.h"
#include "graph/tracer.h"
#include "tune/search.h"
#include "tune/trials.h"

namespace tensmith {
namespace api {
namespace {

Check check_in_a_trial(const tuner::Problem& problem, const problems::Choice& choice, TuneOptions options) {
  const space::Knobs knobs = knobs_of(choice, problem);
  Check check{problem.key.label, space::describe(knobs), "cannot_tell", "it has no check"};
  if (problem.checked.empty()) return check;
  options.repeats = options.repeats.value_or(1);
  try {
    const store::Trial trial = tuner::probe(problem, knobs, options);
    check.status = store::name_of(trial.status);
    check.message = trial.message;
  } catch (const CannotTell& doubt) {
    check.message = doubt.what();
  }
  return check;
}

std::vector<Check> check_graph(const graph::Graph& graph, const problems::Subject& subject, const store::Store& store,
                               const TuneOptions& options, std::uint64_t seed) {
  const Planned planned(subject, options.threads, options.device);
  const Checker checker(graph, planned, store, options, seed);
  std::vector<Check> checks;
  bool safe_to_run = true;
  for (std::size_t i = 0; i < planned.size(); ++i) {
    checks.push_back(check_in_a_trial(checker.problem(i), planned.choice(i, store), options));
    safe_to_run &= checks.back().status == "ok";
  }
  if (safe_to_run) checks.push_back(checker.check_program());
  return checks;
}

}  // namespace

Verdict verify(const problems::Subject& subject, const TuneOptions& options, std::optional<std::uint64_t> seed) try {
  tuner::validate(options);
  const store::Store store = store::Store::for_reading(options.database);
  Verdict verdict{.seed = seed.value_or(std::random_device()())};
  if (const auto* graph = std::get_if<graph::Graph>(&subject.content)) {
    verdict.checks = check_graph(*graph, subject, store, options, verdict.seed);
  } else {
    const auto& problem = std::get<tuner::Problem>(subject.content);
    TuneOptions fresh = options;
    fresh.seed = verdict.seed;
    verdict.checks = {check_in_a_trial(problem, choice_of(problem, store), fresh)};
  }
  verdict.passed = std::ranges::all_of(verdict.checks, [](const Check& check) { return check.status == "ok"; });
  return verdict;
} catch (const tuner::Interrupted&) {
  fail("verification was interrupted");
}

}  // namespace api

Verdict verify(const Graph& graph, const TuneOptions& options, std::optional<std::uint64_t> seed) {
  return api::verify({.content = graph::finish(graph)}, options, seed);
}

}  // namespace tensmith
