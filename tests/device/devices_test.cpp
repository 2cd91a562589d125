#include <fmt/core.h>

#include <algorithm>

#include "api/inspect.h"
#include "device/device.h"
#include "device/nvrtc.h"
#include "problems/source/harness.h"
#include "problems/source/usable_macros.h"
#include "support/devices.h"
#include "support/job_fixture.h"
#include "support/refusal.h"

namespace tensmith {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;
using testing::refused_with;

// The same tests for both interfaces. OpenCL is always there, since PoCL is among the tests' packages.
class OnDevice : public testing::JobTest, public ::testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    const device::Survey found = *std::ranges::find(surveys_, GetParam(), &device::Survey::api);
    if (cuda() && found.devices.empty()) GTEST_SKIP() << found.absence;
    ASSERT_FALSE(found.devices.empty()) << found.absence;
    limits = found.devices.front().limits;
  }

  static bool cuda() { return GetParam() == "cuda"; }
  static std::string file() { return cuda() ? "f.cu" : "f.cl"; }

  // `body` sees `y`, `x`, `n` and its own position `i`.
  void write_kernel(const std::string& body) const {
    folder.write("position.h", cuda() ? "#define POSITION (blockIdx.x * blockDim.x + threadIdx.x)"
                                      : "#define POSITION get_global_id(0)");
    folder.write(file(), fmt::format("#include \"position.h\"\n{0} void f({1} float* y, {1} float* x, int n) {{\n"
                                     "const int i = POSITION;\n{2}\n}}",
                                     cuda() ? "__global__" : "kernel", cuda() ? "" : "global", body));
  }

  static std::string job(const std::string& values, const std::string& block = "32", const std::string& n = "i32") {
    return fmt::format(R"job(parameters.V = {0}
[kernel]
file = "{1}"
function = "f"
block = "{2}"
grid = "ceil(100 / {2})"
arguments = [
  {{ name = "y", type = "f32", shape = 100, role = "inout", fill = 5 }},
  {{ name = "x", type = "f32", shape = 100, fill = "i + 1" }},
  {{ name = "n", type = "{3}", value = 100 }},
])job",
                       values, file(), block, n);
  }

  device::Limits limits;

 private:
  std::vector<device::Survey> surveys_ = device::survey();
};

INSTANTIATE_TEST_SUITE_P(Each, OnDevice, ::testing::Values("opencl", "cuda"),
                         [](const auto& api) { return api.param; });

TEST_P(OnDevice, FaultsAreCaughtAndTheNextCandidateGetsASoundDevice) {
  write_kernel(R"(
    if (i < (V == 1 ? n / 2 : V == 2 ? n + 1 : n)) y[i] = i < n ? y[i] + x[i] : 0;
    if (V == 3) y[i + (1L << 42)] = 0;
    #if V == 4
    #error not this one
    #endif)");
  tune_job(job("'range(6)'"));
  EXPECT_THAT(outcomes, ElementsAre(Pair("0", "ok"), Pair("1", failed_as("wrong", "y[50] is 5")),
                                    Pair("2", failed_as("wrong", "past the end of y")), Pair("3", failed_as("crashed")),
                                    Pair("4", failed_as("build_failed", "not this one")), Pair("5", "ok")));
}

TEST_P(OnDevice, AKernelThatSpinsIsEnded) {
  write_kernel(fmt::format("if (i < n) y[i] = x[i]; while (V == 1 && ((volatile {} float*)x)[0] > 0) {{}}",
                           cuda() ? "" : "global"));
  options.timeout_seconds = 6;
  tune_job(job("'range(3)'"));
  EXPECT_THAT(outcomes, ElementsAre(Pair("0", "ok"), Pair("1", failed_as("timeout")), Pair("2", "ok")));
}

TEST_P(OnDevice, TheDevicesLimitsAreConstraints) {
  write_kernel("");
  const auto subject = open(job(fmt::format("[0, 1, {}, {}]", limits.block_threads, limits.block_threads + 1), "V"));
  EXPECT_EQ(api::spaces_of(subject, 1).front().valid, 2);
}

TEST_P(OnDevice, AnArgumentOfTheWrongSizeIsNamed) {
  write_kernel("if (i < n) y[i] = x[i];");
  EXPECT_THAT([&] { tune_job("default.V = 0\n" + job("[0]", "32", "i64")); }, fails_with("argument 3"));
}

TEST_P(OnDevice, ConstantAndSharedMemoryReachTheKernel) {
  folder.write("f.cl", R"(kernel void f(global TYPE* y, constant float* weights, local float* tile) {
    const int i = get_local_id(0);
    tile[V - 1 - i] = weights[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    y[i] = tile[V - 4 + i];
  })");
  folder.write("f.cu", R"(#include <cuda_fp16.h>
  __constant__ float weights[4];
  template <typename T, int Length> __global__ void f(T* y) {
    extern __shared__ float tile[];
    tile[Length - 1 - threadIdx.x] = __float2half(weights[threadIdx.x]);
    __syncthreads();
    y[threadIdx.x] = tile[Length - 4 + threadIdx.x];
  })");
  using Role = KernelArgument::Role;
  SourceKernel kernel{
      .folder = folder.path(),
      .code = {.language = Language::opencl, .file = file(), .function = "f", .grid = {1}, .block = {4}},
      .arguments = {{"y", Role::out, u32, {4}, {}, Contents{.formula = "4 - i"}},
                    {"weights", Role::constant, f32, {4}, {.formula = "i + 1"}}}};
  if (cuda()) {
    kernel.code.language = Language::cuda;
    kernel.code.function = "f<TYPE, {V}>";
    kernel.code.shared_bytes = "4 * V";
  } else {
    kernel.arguments.push_back({"tile", Role::local, f32, {"V"}});
  }
  const std::int64_t most = limits.shared_bytes / 4;
  const TuneResult result =
      tune(kernel,
           {.parameters = {{"V", fmt::format("[4, {}, {}]", most, most + 1)}}, .derived = {{"TYPE", "'unsigned int'"}}},
           options);
  EXPECT_EQ(result.trials, 2);
  EXPECT_THAT(outcomes, ::testing::Each(::testing::Pair(::testing::_, "ok")));
}

TEST_P(OnDevice, AT1FileIsTunedAsItIs) {
  write_kernel(R"(
    #pragma unroll loop_unroll_factor
    for (int j = 0; j < V; ++j) {
      if (i * V + j < n) y[i * V + j] += (V == 3 ? 1 : kernel_tuner + block_size_y) * x[i * V + j];
    })");
  const auto path = folder.write("t1.json", fmt::format(R"json({{
    "ConfigurationSpace": {{"TuningParameters": [{{"Name": "V", "Type": "int", "Values": "[1, 2, 3, 4]", "Default": 2}},
                                                 {{"Name": "loop_unroll_factor", "Type": "int", "Values": "[1]"}}]}},
    "Budget": [{{"Type": "ConfigurationCount", "BudgetValue": 3}}],
    "KernelSpecification": {{"Language": "{}", "KernelName": "f", "KernelFile": "{}", "ProblemSize": [100],
      "LocalSize": {{"X": "8"}}, "GlobalSize": {{"X": "1"}}, "GridDivX": ["8", "V"],
      "Arguments": [
        {{"Name": "y", "Type": "float", "MemoryType": "Vector", "Size": "ProblemSize[0]", "FillValue": 1, "Output": 1}},
        {{"Name": "x", "Type": "float", "MemoryType": "Vector", "Size": "25 * max(V)", "AccessType": "ReadOnly",
          "FillType": "Generator", "DataSource": "i"}},
        {{"Name": "n", "Type": "int32", "MemoryType": "Scalar", "FillValue": 100}}],
      "ReferenceArguments": [{{"TargetName": "y", "FillType": "Generator", "DataSource": "1 + 2 * i",
        "ValidationMethod": "SideBySideComparison", "ValidationThreshold": 0.5}}]}}}})json",
                                                        cuda() ? "CUDA" : "OpenCL", file()));
  options.trials.reset();
  const TuneOptions& common = options;
  EXPECT_EQ(api::tune(problems::open(path.string()), common).checked, "against the reference arrays");
  EXPECT_THAT(outcomes, ElementsAre(Pair("1", "ok"), Pair("2", "ok"), Pair("3", failed_as("wrong", "y[1] is 2"))));
}

TEST(OpenCl, OnlyMacrosThatTheSourceCannotUseAreLeftOut) {
  const problems::Macros macros{{"A", "B + 1"}, {"B", "2"}, {"TILE_X", "3"}, {"GROUP", "4"}};
  const auto kept = [&](const std::string& text) { return problems::usable_macros(text, macros).size(); };
  EXPECT_EQ(kept("int x = A, GROUPS;"), 2);
  EXPECT_EQ(kept("int x = A + JOIN(TILE_, X);"), 3);
  EXPECT_EQ(kept("int x = A + GRO\\\nUP;"), 3);
  EXPECT_EQ(kept("# include \"a.h\""), 4);
}

TEST(Devices, AMissingOneIsRefusedByName) {
  EXPECT_THAT([] { device::open("opencl:99"); }, refused_with("there is no device 'opencl:99'"));
  EXPECT_THAT([] { device::open("cuda:99"); }, refused_with("there is no device 'cuda:99'"));
}

// These need no GPU.
class CudaCompiler : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!testing::nvrtc_absence().empty()) GTEST_SKIP() << testing::nvrtc_absence();
  }
};

TEST_F(CudaCompiler, GivesMachineCodeAndTheLayoutOfTheArguments) {
  const char* text = R"(struct Odd { char bytes[13]; };
    namespace deep { template <typename T> __global__ void f(T* y, T a, char b, Odd c, double2 d) { *y = a; } })";
  for (const int architecture : {80, 90}) {
    const device::Binary binary = device::compile_cuda({text, "deep::f<short>"}, architecture);
    EXPECT_THAT(binary.code, ::testing::StartsWith("\177ELF"));
    EXPECT_THAT(binary.code, HasSubstr(binary.entry));
    EXPECT_THAT(*binary.parameter_bytes, ElementsAre(8, 2, 1, 13, 16));
  }
}

TEST_F(CudaCompiler, ChecksAJobsArgumentsAndPointsIntoItsFile) {
  using Role = KernelArgument::Role;
  SourceKernel kernel{.folder = ".",
                      .code = {.language = Language::cuda,
                               .file = "mine.cu",
                               .text = "template <typename T> __global__ void f(float* y, T n) {\n*y = V;\n}",
                               .function = "f<TYPE>",
                               .grid = {1},
                               .block = {1}},
                      .arguments = {{"y", Role::out, f32, {1}}, {"n", Role::value, i32, {}, {.formula = 1}}}};
  const auto named = space::named_space_of({.parameters = {{"V", "[1]"}, {"TYPE", "['int']"}}});
  const auto build = [&](const space::Value& v, const std::string& type) {
    const auto order = problems::Variants(kernel, kernel.code, named).order_for({{"V", v}, {"TYPE", type}});
    std::vector<problems::Slot> slots;
    for (const KernelArgument& argument : kernel.arguments) slots.push_back(problems::slot_for(argument, named));
    problems::check_layout(device::compile_cuda(order.source, 90), order, slots);
  };
  const auto fails_with = [](const char* words) { return ::testing::ThrowsMessage<JobError>(HasSubstr(words)); };
  EXPECT_NO_THROW(build(1, "int"));
  EXPECT_THAT([&] { build(1, "long long"); }, fails_with("takes 8 bytes as argument 2, but n is i32"));
  EXPECT_THAT([&] { build("oops", "int"); }, fails_with("mine.cu(2): error"));
  kernel.arguments.pop_back();
  EXPECT_THAT([&] { build(1, "int"); }, fails_with("takes 2 arguments, not 1"));
}

}  // namespace
}  // namespace tensmith
