#include <gmock/gmock.h>

#include <cmath>

#include "api/compile.h"
#include "graph/tracer.h"
#include "support/agreement.h"
#include "support/sketch.h"

namespace tensmith::testing {
namespace {

// Calls `check` with the graph's program for each kind of patch, and counts them.
int for_each_patch(const Graph& graph, const std::function<void(const Prepared&)>& check) {
  const Target target = host_target();
  const plan::Plan plan = plan::make_plan(graph::finish(graph), target);
  const auto generator = codegen::make_generator(plan.kernels.at(0), target, 1);
  const std::vector<std::string>& names = generator->knobs().back().names;
  codegen::Settings settings = generator->starts().back();
  for (settings.back() = 1; settings.back() < std::ssize(names); ++settings.back()) {
    SCOPED_TRACE(names[settings.back()]);
    const runtime::Executable built = api::build(plan, target, 1, [&](const graph::Graph&) { return settings; });
    check(Program(std::make_shared<runtime::Executable>(built)).prepare());
  }
  return static_cast<int>(names.size()) - 1;
}

Graph padded_convolution(std::int64_t channels) {
  Sketch s;
  const Traced image = s.in({1, 9, 10, channels});
  s.out(conv(image, s.in({3, 3, channels, 16}), {}, {.mode = Padding::same, .channels_last = true}));
  return s.graph;
}

TEST(Winograd, EveryPatchMeetsTheBoundOnSumsThatDoNotCancel) {
  const Graph graph = padded_convolution(256);
  std::vector<Tensor> inputs = graph::random_inputs(graph::finish(graph), 1);
  for (const Tensor& input : inputs) {
    for (float& value : std::span(input.data<float>(), input.size())) value = value > 0 ? 7 : 8;
  }
  const graph::TestCase expected = make_case(graph::finish(graph), "positive", inputs);
  EXPECT_EQ(
      for_each_patch(graph, [&](const Prepared& program) { EXPECT_EQ(mismatch(expected, program.run(inputs)), ""); }),
      9);
}

TEST(Winograd, TheCheckStillSeesOneMissingTerm) {
  const Graph graph = padded_convolution(512);
  const graph::TestCase test = make_cases(graph::finish(graph), 1).at(1);
  const Tensor filters = test.inputs[1].copy();
  filters.at<float>({1, 1, 5, 3}) = 0;
  EXPECT_NE(mismatch(test, prepare(graph).run({test.inputs[0], filters})), "");
}

TEST(Winograd, NanInfinityAndOverflowReachOnlyTheirOwnWindows) {
  const Graph graph = padded_convolution(16);
  const Tensor image(f32, {1, 9, 10, 16});
  const Tensor filters = Tensor::of({3, 3, 16, 16}, std::vector(9 * 16 * 16, 0.5F));
  image.at<float>({0, 1, 1, 2}) = NAN;
  image.at<float>({0, 7, 2, 0}) = INFINITY;
  image.at<float>({0, 4, 7, 5}) = 3e38F;
  for_each_patch(graph, [&](const Prepared& program) {
    const Tensor result = program.run({image, filters})[0];
    for (int pixel = 0; pixel < 90; ++pixel) {
      const auto sees = [&](int y, int x) { return std::abs(pixel / 10 - y) <= 1 && std::abs(pixel % 10 - x) <= 1; };
      const float value = result.at<float>({0, pixel / 10, pixel % 10, 3});
      EXPECT_EQ(std::isnan(value), sees(1, 1)) << pixel;
      EXPECT_EQ(std::isinf(value), sees(7, 2)) << pixel;
      EXPECT_EQ(std::abs(value - 1.5e38) < 1e34, sees(4, 7)) << pixel;
    }
  });
}

}  // namespace
}  // namespace tensmith::testing
