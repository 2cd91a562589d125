#include <gmock/gmock.h>

#include "device/device.h"
#include "support/devices.h"
#include "support/refusal.h"
#include "support/scratch_folder.h"
#include "support/sketch.h"

namespace tensmith::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

Prepared on_the_device(const Graph& graph) { return compile(graph, {.device = test_device()}).prepare(); }

TEST(DeviceProgram, DataStaysOnTheDeviceBetweenCallsEvenInPlace) {
  Sketch s;
  s.out(flip(s.in({4}, i32)) * 2);
  const Prepared program = on_the_device(s.graph);
  const DeviceTensor x(test_device(), Tensor::of<std::int32_t>({4}, {1, 2, 3, 4}));
  const DeviceTensor y(test_device(), i32, {4});
  program.enqueue({x}, {y});
  program.enqueue({y}, {y});
  EXPECT_THAT(y.to_host().to_vector<std::int32_t>(), ElementsAre(4, 8, 12, 16));
  EXPECT_THAT([&] { program.enqueue({x}, {{test_device(), i32, {5}}}); }, refused_with("is i32[5], but"));
  EXPECT_THAT([&] { compile(s.graph).prepare().enqueue({x}, {y}); }, refused_with("compiled for the CPU"));
}

TEST(DeviceProgram, ReportsABadIndexAndRunsOn) {
  Sketch s;
  const Traced table = s.in({3});
  s.out(take(table, s.in({2}, i32), 0));
  const Prepared program = on_the_device(s.graph);
  const auto run = [&](std::int32_t index) {
    return program.run({Tensor::of<float>({3}, {5, 6, 7}), Tensor::of<std::int32_t>({2}, {0, index})})[0]
        .to_vector<float>();
  };
  EXPECT_THAT([&] { run(3); }, refused_with("out of range"));
  EXPECT_THAT(run(-1), ElementsAre(5, 7));
}

TEST(DeviceProgram, CallsBackBetweenKernels) {
  Sketch s;
  const auto count = [](const std::vector<Tensor>& operands, const Tensor& result) {
    result.at<float>({}) = operands[0].at<float>({1}) + 1;
  };
  s.out(custom({s.in({2}) * 2}, f32, {}, count) * 10);
  EXPECT_EQ(on_the_device(s.graph).run({Tensor::of<float>({2}, {1, 3})})[0].at<float>({}), 70);
}

TEST(DeviceProgram, SaysWhatTheDeviceLacks) {
  Sketch s;
  s.out(s.in({8}, f64) * 3);
  Target target = device::target_of(test_device());
  target.gpu.has_f64 = false;
  EXPECT_THAT([&] { build(s.graph, {target, 0}); }, refused_with("has no f64"));
  EXPECT_THAT([&] { compile(s.graph, {.device = "opencl:99"}); }, refused_with("there is no device 'opencl:99'"));
  EXPECT_THAT([&] { DeviceTensor(test_device(), f64, {std::int64_t{1} << 42}); },
              ::testing::ThrowsMessage<JobError>(HasSubstr("too little memory")));
}

TEST(DeviceProgram, IsTunedCheckedAndRemembered) {
  Sketch s;
  s.out(softmax(s.in({64, 512})));
  const ScratchFolder folder;
  const TuneOptions options{.trials = 4, .database = folder / "results.db", .device = test_device()};
  const TuneResult result = tune(s.graph, options);
  EXPECT_EQ(result.trials, 4);
  EXPECT_EQ(result.failed, 0);
  EXPECT_EQ(result.device, device::target_of(test_device()).model);
  EXPECT_THAT(explain(s.graph, {{options.database, 0, options.device}}), HasSubstr(result.kernels[0].knobs));
  EXPECT_THAT(explain(s.graph, {{options.database}}), HasSubstr("default"));
  EXPECT_TRUE(verify(s.graph, options).passed);
}

}  // namespace
}  // namespace tensmith::testing
