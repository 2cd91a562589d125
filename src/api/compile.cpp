#include "api/compile.h"

#include <atomic>
#include <future>

#include "api/object_cache.h"
#include "api/planned.h"
#include "backend/compile.h"
#include "base/build_id.h"
#include "base/bytes.h"
#include "base/cores.h"
#include "base/hash.h"
#include "device/device.h"
#include "graph/canonical.h"
#include "graph/tracer.h"

namespace tensmith {
namespace api {
namespace {

struct Miss {
  std::size_t kernel;
  std::optional<codegen::Settings> settings;
  std::string key;
};

std::string cache_key(const graph::Graph& kernel, const std::optional<codegen::Settings>& settings,
                      const Target& target, int threads) {
  return Hasher()
      .add(build_id(), graph::digest(kernel), settings.value_or(codegen::Settings{}), threads)
      .add(target.isa, target.vector_bytes, target.vector_registers, target.l1_bytes, target.l2_bytes, target.l3_bytes)
      .add(target.is_gpu() ? pack(target.model, target.gpu) : "")
      .digest();
}

}  // namespace

runtime::Executable build(plan::Plan plan, const Target& target, int threads, const Chooser& choose) {
  runtime::Executable executable = std::move(plan.executable);
  executable.threads = threads;
  const ObjectCache cache;
  std::vector<Miss> misses;
  for (const graph::Graph& kernel : plan.kernels) {
    std::optional<codegen::Settings> settings = choose(kernel);
    std::string key = cache_key(kernel, settings, target, threads);
    std::optional<std::string> object = cache.find(key);
    if (!object) misses.push_back({executable.objects.size(), std::move(settings), std::move(key)});
    executable.objects.push_back(std::move(object).value_or(""));
  }

  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t i = next++; i < misses.size(); i = next++) {
      const auto& [kernel, settings, key] = misses[i];
      const auto generator = codegen::make_generator(plan.kernels[kernel], target, threads);
      const ir::Module module = generator->emit(settings ? *settings : codegen::default_settings(*generator));
      cache.add(key, executable.objects[kernel] = backend::compile(module, target));
    }
  };
  std::vector<std::future<void>> helpers;
  while (helpers.size() + 1 < std::min<std::size_t>(resolve_threads(threads), misses.size())) {
    helpers.push_back(std::async(std::launch::async, work));
  }
  work();
  for (std::future<void>& helper : helpers) helper.get();
  return executable;
}

}  // namespace api

Program compile(const Graph& graph, const CompileOptions& options) {
  const api::Planned planned(graph::finish(graph), "", options.threads, device::target_of(options.device));
  return Program(std::make_shared<runtime::Executable>(planned.build(store::Store::for_reading(options.database))));
}

}  // namespace tensmith
