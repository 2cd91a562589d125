#include "api/inspect.h"

#include "api/challengers.h"
#include "api/planned.h"
#include "backend/compile.h"
#include "base/memory.h"
#include "formats/tsm.h"
#include "graph/print.h"
#include "graph/tracer.h"
#include "ir/print.h"
#include "report/text.h"
#include "space/walk.h"
#include "tune/breadth.h"

namespace tensmith {
namespace api {
namespace {

report::SpaceFacts space_facts(tuner::Problem problem, std::string_view breadth) {
  problem.space = tuner::narrowed(problem, breadth);
  report::SpaceFacts facts{.name = problem.key.label,
                           .parameters = problem.space.parameters(),
                           .cartesian = problem.space.cartesian(),
                           .valid = space::count_valid(problem.space)};
  for (const space::Constraint& constraint : problem.space.constraints()) {
    if (!constraint.text.empty()) facts.constraints.push_back(constraint.text);
  }
  if (problem.default_config) facts.default_knobs = problem.space.knobs_of(*problem.default_config);
  return facts;
}

report::KernelFacts choice_facts(const tuner::Problem& problem, problems::Choice choice) {
  if (problem.default_config) choice.knobs = knobs_of(choice, problem);
  return {.name = problem.key.label, .choice = std::move(choice)};
}

report::KernelFacts kernel_facts(const Planned& planned, std::size_t number, const store::Store& store,
                                 const ExplainOptions& options) {
  const tuner::Problem problem = planned.problem(number);
  const auto generator = problems::generator_for(planned.kernel(number));
  report::KernelFacts facts = choice_facts(problem, planned.choice(number, store));
  facts.generator = generator->name();
  facts.launches = planned.launches_of(number);
  facts.graph = graph::to_string(planned.plan.kernels[number]);
  if (options.ir || options.assembly) {
    const ir::Module module = generator->emit(problems::settings_of(*generator, knobs_of(facts.choice, problem)));
    if (options.ir) facts.ir = ir::to_string(module);
    if (options.assembly) facts.assembly = backend::listing(module, planned.target);
  }
  return facts;
}

}  // namespace

std::vector<report::SpaceFacts> spaces_of(const problems::Subject& subject, int threads, std::string_view breadth) {
  if (const auto* problem = std::get_if<tuner::Problem>(&subject.content)) return {space_facts(*problem, breadth)};
  const Planned planned(subject, threads);
  std::vector<report::SpaceFacts> spaces(planned.size());
  for (std::size_t i = 0; i < planned.size(); ++i) spaces[i] = space_facts(planned.problem(i), breadth);
  return spaces;
}

report::Explanation explain(const problems::Subject& subject, const ExplainOptions& options) {
  const store::Store store = store::Store::for_reading(options.database);
  if (const auto* problem = std::get_if<tuner::Problem>(&subject.content)) {
    return {problem->key.device, problem->key.threads, {choice_facts(*problem, choice_of(*problem, store))}};
  }
  const Planned planned(subject, options.threads, options.device);
  report::Explanation explanation{describe(planned.target), planned.threads};
  for (std::size_t i = 0; i < planned.size(); ++i)
    explanation.kernels.push_back(kernel_facts(planned, i, store, options));
  return explanation;
}

std::vector<report::BuiltinFacts> builtins() {
  std::vector<report::BuiltinFacts> facts;
  for (const auto& [name, text] : formats::builtins()) {
    const formats::Script script = formats::parse_tsm(text, name);
    facts.push_back({std::string(name), script.settings, script.summary});
  }
  return facts;
}

std::vector<device::Survey> devices() {
  const device::Info cpu{
      .id = "cpu", .name = describe(host_target()), .is_cpu = true, .memory_bytes = physical_memory_bytes()};
  std::vector<device::Survey> surveys = device::survey();
  surveys.insert(surveys.begin(), {"cpu", {cpu}});
  return surveys;
}

}  // namespace api

std::string explain(const Graph& graph, const ExplainOptions& options) {
  return report::text("graph", api::explain({.content = graph::finish(graph)}, options));
}

}  // namespace tensmith
