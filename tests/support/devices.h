#pragma once

#include <span>
#include <string>

#include "support/variants.h"

namespace tensmith::testing {

// The device that generated GPU kernels run on: TENSMITH_TEST_DEVICE, or else the first of OpenCL.
std::string test_device();

// Why NVRTC cannot be used; empty if it can.
std::string nvrtc_absence();

// As NVRTC compiles for it, whether or not there is one.
Target cuda_target(int architecture);

// Expects agreement on the test device: under the default settings if there is no seed, or else under random ones.
// Where NVRTC is installed, the kernels must compile for sm_80 and sm_90 as well.
void expect_agreement_on_gpus(const Graph& graph, std::span<const graph::TestCase> cases,
                              std::optional<std::uint64_t> seed);
void expect_agreement_on_gpus(const Graph& graph, std::optional<std::uint64_t> seed = {});

}  // namespace tensmith::testing
