#include "api/challengers.h"

#include "api/checker.h"
#include "graph/canonical.h"
#include "tune/challenge.h"

namespace tensmith::api {
namespace {

void settle_if_any(const tuner::Problem& problem, const store::Store& store) {
  if (store.challengers(problem.key).empty()) return;
  store::Store amendable = store.amendable();
  tuner::settle_challengers(problem, amendable, {});
}

}  // namespace

void settle_for_use(const Planned& planned, std::size_t kernel, const store::Store& store) try {
  const graph::Graph& graph = planned.plan.kernels[kernel];
  if (!store.exists() || !(planned.target.is_gpu() || host_runs(planned.target.isa))) return;
  if (!store.has_challengers(graph::digest(graph), describe(planned.target))) return;
  const Checker checker(graph, planned, store, {}, 0);
  settle_if_any(checker.problem(kernel), store);
} catch (const Error&) {
  return;  // The choice then says that the challenger is unchecked.
}

problems::Choice choice_of(const tuner::Problem& problem, const store::Store& store) {
  std::string obstacle;
  try {
    settle_if_any(problem, store);
  } catch (const Error& error) {
    obstacle = error.what();
  }
  problems::Choice choice = problems::choose(store, problem.key, problem.space);
  if (!obstacle.empty()) choice.reason += "; checking a merged winner failed: " + obstacle;
  return choice;
}

}  // namespace tensmith::api
