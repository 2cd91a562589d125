#include "support/variants.h"

#include <fmt/core.h>

#include <random>

#include "api/compile.h"
#include "graph/tracer.h"

namespace tensmith::testing {
namespace {

// A walk that accepts any valid step: most combinations are not valid, so plain sampling is slow.
codegen::Settings random_settings(const codegen::Generator& generator, std::mt19937_64& random) {
  const std::vector<codegen::Knob>& knobs = generator.knobs();
  const std::vector<codegen::Settings> starts = generator.starts();
  codegen::Settings settings = starts[random() % starts.size()];
  for (std::size_t step = 0; step < 8 * knobs.size(); ++step) {
    codegen::Settings next = settings;
    const std::size_t i = random() % knobs.size();
    next[i] = knobs[i].values[random() % knobs[i].values.size()];
    if (generator.estimate(next)) settings = next;
  }
  return settings;
}

}  // namespace

std::vector<Target> runnable_targets() {
  std::vector<Target> targets;
  for (const Isa isa : {Isa::avx512, Isa::avx2, Isa::sse2, Isa::neon}) {
    if (host_runs(isa)) targets.push_back(target_for(isa));
  }
  if (!host_runs(Isa::avx512)) targets.emplace_back(target_for(Isa::avx512)).isa = host_target().isa;
  return targets;
}

std::vector<Variant> variants(int count, std::uint64_t seed) {
  const std::vector<Target> targets = runnable_targets();
  std::mt19937_64 random(seed);
  std::vector<Variant> all(1);
  for (int i = 0; i < count; ++i) {
    Target target = targets[(seed + i) % targets.size()];
    // Tiny caches bring out the knobs that are meant for large tensors.
    if (random() % 2 == 0) std::tie(target.l1_bytes, target.l2_bytes, target.l3_bytes) = std::tuple{256, 4096, 16384};
    all.push_back({target, 1 + static_cast<int>(random() % 3), random()});
  }
  return all;
}

runtime::Executable build(const Graph& graph, const Variant& variant, std::string* log) {
  const Target& target = variant.target;
  std::string text = fmt::format("{}, {} bytes, {} threads", name_of(target.isa), target.vector_bytes, variant.threads);
  std::mt19937_64 random(variant.seed.value_or(0));
  const api::Chooser choose = [&](const graph::Graph& kernel) -> std::optional<codegen::Settings> {
    if (!variant.seed) return {};
    const auto generator = codegen::make_generator(kernel, target, variant.threads);
    codegen::Settings settings = random_settings(*generator, random);
    text += fmt::format("\n  {}:", generator->name());
    for (std::size_t i = 0; i < settings.size(); ++i)
      text += fmt::format(" {}={}", generator->knobs()[i].name, settings[i]);
    if (log != nullptr) *log = text;
    return settings;
  };
  if (log != nullptr) *log = text;
  return api::build(plan::make_plan(graph::finish(graph), target), target, variant.threads, choose);
}

Prepared prepare(const Graph& graph, const Variant& variant, std::string* log) {
  return Program(std::make_shared<runtime::Executable>(build(graph, variant, log))).prepare();
}

std::string mismatch(const graph::TestCase& expected, const std::vector<Tensor>& outputs) {
  for (std::size_t i = 0; i < expected.outputs.size(); ++i) {
    const std::optional<std::string> wrong = graph::find_mismatch(expected.outputs[i], outputs.at(i));
    if (wrong) return fmt::format("case '{}', output {}: {}", expected.name, i, *wrong);
  }
  return "";
}

}  // namespace tensmith::testing
