#include "api/planned.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "api/challengers.h"
#include "api/compile.h"
#include "base/cores.h"
#include "base/error.h"
#include "base/shape.h"
#include "device/device.h"

namespace tensmith::api {
namespace {

std::string name_in(const runtime::Executable& program, const runtime::Slot& slot) {
  switch (slot.space) {
    case runtime::Slot::Space::input: return program.inputs[slot.place].name;
    case runtime::Slot::Space::output: return program.outputs[slot.place].name;
    case runtime::Slot::Space::constant: return "(constant)";
    case runtime::Slot::Space::length: return "(length)";
    default: return "(temporary)";
  }
}

}  // namespace

Planned::Planned(const graph::Graph& graph, std::string its_name, int its_threads, Target its_target)
    : name(std::move(its_name)),
      target(std::move(its_target)),
      threads(target.is_gpu() ? 0 : resolve_threads(its_threads)),
      plan(plan::make_plan(graph, target)) {
  // Backwards, so that a kernel's first launch has the last word.
  for (const runtime::Launch& launch : std::views::reverse(plan.executable.launches)) {
    auto slot = launch.arguments.begin();
    for (graph::Input& input : plan.kernels[launch.kernel].inputs) input.name = name_in(plan.executable, *slot++);
    for (graph::Output& output : plan.kernels[launch.kernel].outputs) output.name = name_in(plan.executable, *slot++);
  }
}

Planned::Planned(const problems::Subject& subject, int its_threads, std::string_view device)
    : Planned(std::get<graph::Graph>(subject.content), subject.name, its_threads,
              device::target_of(device.empty() ? subject.origin.device : device)) {}

std::string Planned::name_of(std::size_t number) const {
  return size() == 1 ? name : fmt::format("{}#{}", name.empty() ? "kernel" : name, number + 1);
}

std::int64_t Planned::launches_of(std::size_t number) const {
  return std::ranges::count(plan.executable.launches, number, &runtime::Launch::kernel);
}

tuner::Problem Planned::problem(std::size_t number, std::function<std::vector<graph::TestCase>()> make_cases) const {
  return problems::kernel_problem(kernel(number), name_of(number), std::move(make_cases));
}

problems::Choice Planned::choice(std::size_t number, const store::Store& store) const {
  settle_for_use(*this, number, store);
  return problems::choose(store, kernel(number), name_of(number));
}

runtime::Executable Planned::build(const store::Store& store) const {
  for (std::size_t i = 0; i < size(); ++i) settle_for_use(*this, i, store);
  return api::build(plan, target, threads, [&](const graph::Graph& kernel) {
    const problems::Choice choice = problems::choose(store, {kernel, target, threads});
    if (!choice.knobs) return std::optional<codegen::Settings>();
    return std::optional(problems::settings_of(*problems::generator_for({kernel, target, threads}), *choice.knobs));
  });
}

space::Knobs knobs_of(const problems::Choice& choice, const tuner::Problem& problem) {
  if (choice.knobs) return *choice.knobs;
  if (!problem.default_config) reject("{}: it has no default configuration; tune it first", problem.key.label);
  return problem.space.knobs_of(*problem.default_config);
}

std::vector<Tensor> arrange_inputs(const std::vector<Port>& ports, const std::map<std::string, Tensor>& named) {
  std::vector<std::string> listed;
  listed.reserve(ports.size());
  for (const Port& port : ports) listed.push_back(port.name + ": " + describe(port.dtype, port.shape));
  const std::string hint =
      ports.empty() ? "there are no inputs" : fmt::format("the inputs are {}", fmt::join(listed, "; "));
  for (const auto& [name, tensor] : named) {
    if (!std::ranges::contains(ports, name, &Port::name)) reject("there is no input called '{}'; {}", name, hint);
  }
  std::vector<Tensor> tensors;
  for (const Port& port : ports) {
    const auto found = named.find(port.name);
    if (found == named.end()) reject("input '{}' is missing; {}", port.name, hint);
    const Tensor& tensor = found->second;
    if (tensor.dtype() != port.dtype || tensor.shape() != port.shape) {
      reject("input '{}' is {}, but must be {}; convert it, or change the problem's sizes or dtype", port.name,
             describe(tensor.dtype(), tensor.shape()), describe(port.dtype, port.shape));
    }
    tensors.push_back(same_layout(port.shape, tensor.strides(), port.strides) ? tensor : tensor.copy(port.strides));
  }
  return tensors;
}

}  // namespace tensmith::api
