#include "problems/kernel.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "base/build_id.h"
#include "base/error.h"
#include "graph/canonical.h"

namespace tensmith::problems {
namespace {

using Generator = std::shared_ptr<const codegen::Generator>;

std::optional<double> estimate_at(const codegen::Generator& generator, const space::Config& config) {
  codegen::Settings settings(config.size());
  for (std::size_t i = 0; i < config.size(); ++i) settings[i] = generator.knobs()[i].values[config[i]];
  return generator.estimate(settings);
}

space::Space space_of(const Generator& generator) {
  space::Space space;
  std::vector<std::size_t> all;
  for (const codegen::Knob& knob : generator->knobs()) {
    std::vector<space::Value> values(knob.names.begin(), knob.names.end());
    if (values.empty()) values.assign(knob.values.begin(), knob.values.end());
    all.push_back(space.add({knob.name, std::move(values)}));
  }
  space.require({"the settings fit the machine, and give code that no others do", all,
                 [generator](const auto& /*parameters*/, const space::Config& config) {
                   return estimate_at(*generator, config).has_value();
                 }});
  return space;
}

space::Config default_config(const codegen::Generator& generator) {
  space::Config config;
  for (const std::int64_t setting : codegen::default_settings(generator)) {
    const std::vector<std::int64_t>& values = generator.knobs()[config.size()].values;
    config.push_back(static_cast<int>(std::ranges::find(values, setting) - values.begin()));
  }
  return config;
}

store::Key key_of(const Kernel& kernel, const codegen::Generator& generator, std::string_view name) {
  const DType dtype = kernel.graph[kernel.graph.outputs.front().node].dtype;
  const Shape extents = generator.extents();
  return {.fingerprint = graph::digest(kernel.graph),
          .device = describe(kernel.target),
          .threads = kernel.threads,
          .version = std::to_string(codegen::generator_version),
          .family = graph::family_digest(kernel.graph),
          .sizes = extents,
          .label = fmt::format("{} {} {}", name.empty() ? generator.name() : name, tensmith::name_of(dtype),
                               fmt::join(extents.empty() ? Shape{1} : extents, "x"))};
}

}  // namespace

Generator generator_for(const Kernel& kernel) {
  return codegen::make_generator(kernel.graph, kernel.target, kernel.threads);
}

codegen::Settings settings_of(const codegen::Generator& generator, const space::Knobs& knobs) {
  codegen::Settings settings;
  for (const space::Knob& knob : knobs) {
    const std::vector<std::string>& names = generator.knobs().at(settings.size()).names;
    settings.push_back(names.empty() ? std::get<std::int64_t>(knob.value)
                                     : std::ranges::find(names, std::get<std::string>(knob.value)) - names.begin());
  }
  return settings;
}

tuner::Problem kernel_problem(const Kernel& kernel, std::string_view name,
                              std::function<std::vector<graph::TestCase>()> make_cases) {
  const Generator generator = generator_for(kernel);
  const auto write = [kernel, make_cases = std::move(make_cases)](const tuner::Recipe::Sink& sink) {
    write_recipe({kernel, make_cases()}, sink);
  };
  const Gpu& gpu = kernel.target.gpu;
  tuner::Problem problem{
      .key = key_of(kernel, *generator, name),
      .space = space_of(generator),
      .default_config = default_config(*generator),
      .prior = [generator](const space::Config& config) { return estimate_at(*generator, config).value_or(INFINITY); },
      .harness = tuner::Recipe{.kind = std::string(KernelRecipe::kind), .write = write, .rehearse = gpu.is_cpu},
      .device = gpu.id.empty() || gpu.is_cpu ? "cpu" : gpu.id,
      .checked = "against the reference",
      // What one build got wrong, the next may have mended.
      .conditions = build_id()};
  if (kernel.target.is_gpu()) problem.least_timeout_seconds = tuner::least_timeout_on_devices;
  return problem;
}

Choice choose(const store::Store& store, const Kernel& kernel, std::string_view name) {
  if (!store.exists()) return {.reason = store.why_no_winner({})};
  const Generator generator = generator_for(kernel);
  const store::Key key = key_of(kernel, *generator, name);
  const space::Space space = space_of(generator);
  Choice own = choose(store, key, space);
  if (own.knobs) return own;

  // The winner of a very different size can be far worse than the default, and the model can tell.
  constexpr double tolerated_loss = 1.5;
  std::optional<space::Config> usual;
  for (const store::Entry& entry : store.nearest(key)) {
    if (!entry.winner || !store::describe_difference(entry.key, key).empty()) break;
    if (!entry.winner->checked) continue;
    if (!usual) usual = default_config(*generator);
    const std::optional<space::Config> config = space.adapt(entry.winner->knobs, *usual);
    if (!config || estimate_at(*generator, *config) > tolerated_loss * estimate_at(*generator, *usual).value_or(0))
      continue;
    if (store.has_failed(key, space.knobs_of(*config))) continue;
    return {Choice::Origin::nearest, space.knobs_of(*config),
            fmt::format("{}; these are the knobs of {}", own.reason, entry.key.label)};
  }
  if (usual) own.reason += "; no winner of another size suits it";
  return own;
}

}  // namespace tensmith::problems
