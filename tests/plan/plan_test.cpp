#include "plan/plan.h"

#include <gmock/gmock.h>

#include "graph/tracer.h"
#include "support/agreement.h"
#include "support/sketch.h"

namespace tensmith::plan {
namespace {

using ::testing::SizeIs;
using testing::Sketch;

Plan plan_of(const Sketch& sketch) { return make_plan(graph::finish(sketch.graph), target_for(Isa::avx2)); }

std::ptrdiff_t times_computed(const Plan& plan, graph::Op op) {
  std::ptrdiff_t count = 0;
  for (const runtime::Launch& launch : plan.executable.launches) {
    count += std::ranges::count(plan.kernels[launch.kernel].nodes, op, &graph::Node::op);
  }
  return count;
}

TEST(Plan, FusesAllPassesOverARow) {
  Sketch s;
  s.out(softmax(layer_norm(s.in({64, 500}) + s.in({500}))));
  EXPECT_THAT(plan_of(s).executable.launches, SizeIs(1));
}

TEST(Plan, PutsAnActivationAfterAMatmulRatherThanBeforeTheNext) {
  Sketch s;
  s.out(matmul(gelu(matmul(s.in({64, 96}), s.in({96, 128})) + s.in({128})), s.in({128, 32})));
  const Plan plan = plan_of(s);
  ASSERT_THAT(plan.kernels, SizeIs(2));
  EXPECT_EQ(std::ranges::count(plan.kernels[0].nodes, graph::Op::gelu, &graph::Node::op), 1);
}

TEST(Plan, FoldsBiasResidualAndActivationIntoAConvolution) {
  Sketch s;
  Traced x = conv(s.in({1, 32, 20, 20}), s.in({32, 32, 1, 1}));
  for (int block = 0; block < 2; ++block)
    x = relu(conv(x, s.in({32, 32, 3, 3}), s.in({32}), {.mode = Padding::same}) + x);
  s.out(x);
  EXPECT_THAT(plan_of(s).executable.launches, SizeIs(3));
}

TEST(Plan, TakesLargeAttentionScoresInBlocks) {
  Target target = host_target();
  std::tie(target.l2_bytes, target.l3_bytes) = std::pair{1 << 16, 1 << 19};
  for (const Shape& shape : {Shape{7, 100, 8}, Shape{2, 1100, 8}}) {
    Sketch s;
    const Traced x = s.in(shape);
    s.out(attention(x, x, s.in(shape), {}, true));
    const std::int64_t all_scores = shape[0] * shape[1] * shape[1] * size_of(f32);
    EXPECT_LT(make_plan(graph::finish(s.graph), target).executable.arena_bytes, all_scores / 3);
    testing::expect_agreement(s.graph, {{target, 2}});
  }
}

TEST(Plan, JoinsKernelsThatReadTheSameTensor) {
  Sketch s;
  const Traced x = s.in({500, 300});
  s.out(min(x, 0));
  s.out(max(x, 0));
  EXPECT_THAT(plan_of(s).executable.launches, SizeIs(1));
}

TEST(Plan, StoresACostlyValueThatWouldBeComputedForEveryRow) {
  Sketch s;
  s.out(s.in({2000, 1000}) * exp(sin(s.in({1000}))));
  EXPECT_THAT(plan_of(s).executable.launches, SizeIs(2));
}

TEST(Plan, RecomputesACheapValueRatherThanStoreIt) {
  Sketch s;
  const Traced outer = s.in({1000, 1}) - s.in({900});
  s.out(sum(outer, 0));
  s.out(max(outer, 1));
  EXPECT_EQ(plan_of(s).executable.arena_bytes, 0);
}

TEST(Plan, ComputesOnlyTheElementsThatAGatherTakes) {
  Sketch s;
  s.out(take_along_axis(log_softmax(s.in({1000, 256})), s.in({1000, 1}, i64)));
  EXPECT_LT(plan_of(s).executable.arena_bytes, 1000 * 256);
}

TEST(Plan, NeverComputesASumTwice) {
  Sketch s;
  const Traced total = sum(s.in({50, 60, 7}), 2);
  s.out(argmax(total, 0));
  s.out(argmax(total, 1));
  EXPECT_EQ(times_computed(plan_of(s), graph::Op::reduce), 5);
}

TEST(Plan, KeepsKernelsApartWhenAnotherMustRunBetweenThem) {
  Sketch s;
  const Traced x = exp(s.in({40, 40}));
  s.out(x);
  s.out(x + sum(x, 0) + sum(x, 1, true));
  EXPECT_GE(plan_of(s).executable.launches.size(), 2);
}

TEST(Plan, StoresATransposedProductDirectly) {
  Sketch s;
  s.out(transpose(matmul(s.in({30, 40}), s.in({40, 50}))));
  EXPECT_THAT(plan_of(s).executable.launches, SizeIs(1));
}

TEST(Plan, CompilesEqualLayersOnceAndReusesTheirMemory) {
  Sketch s;
  Traced x = s.in({32, 64});
  for (int layer = 0; layer < 20; ++layer) x = relu(matmul(x, s.in({64, 64})));
  s.out(x);
  const Plan plan = plan_of(s);
  EXPECT_THAT(plan.executable.launches, SizeIs(20));
  EXPECT_THAT(plan.kernels, SizeIs(1));
  EXPECT_EQ(plan.executable.arena_bytes, 2 * 32 * 64 * 4);
}

TEST(Plan, BoundsTheSizeOfKernelsInAVeryLongGraph) {
  Sketch s;
  Traced x = s.in({100});
  for (int step = 0; step < 5000; ++step) x = x * x + step;
  s.out(x);
  for (const graph::Graph& kernel : plan_of(s).kernels) EXPECT_LT(kernel.nodes.size(), 700);
}

TEST(Plan, HasNoKernelForAnEmptyOutput) {
  Sketch s;
  s.out(s.in({0, 3}) + 1);
  EXPECT_THAT(plan_of(s).kernels, SizeIs(0));
}

}  // namespace
}  // namespace tensmith::plan
