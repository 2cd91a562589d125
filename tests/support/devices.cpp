#include "support/devices.h"

#include <gtest/gtest.h>

#include <cstdlib>

#include "device/nvrtc.h"
#include "graph/tracer.h"
#include "support/agreement.h"

namespace tensmith::testing {

std::string test_device() {
  const char* wanted = std::getenv("TENSMITH_TEST_DEVICE");
  return wanted != nullptr ? wanted : "opencl";
}

std::string nvrtc_absence() try {
  device::nvrtc_version();
  return "";
} catch (const JobError& absence) {
  return absence.what();
}

Target cuda_target(int architecture) {
  return {
      .isa = Isa::cuda,
      .gpu = {
          .architecture = architecture, .units = 120, .subgroup = 32, .group_threads = 1024, .shared_bytes = 48 << 10}};
}

void expect_agreement_on_gpus(const Graph& graph, std::span<const graph::TestCase> cases,
                              std::optional<std::uint64_t> seed) {
  const Target target = device::target_of(test_device());
  expect_agreement(graph, cases, {{target, 0, seed}});
  if (target.isa == Isa::cuda || !nvrtc_absence().empty()) return;
  for (const int architecture : {80, 90}) EXPECT_NO_THROW(build(graph, {cuda_target(architecture), 1, seed}));
}

void expect_agreement_on_gpus(const Graph& graph, std::optional<std::uint64_t> seed) {
  expect_agreement_on_gpus(graph, make_cases(graph::finish(graph), 1), seed);
}

}  // namespace tensmith::testing
