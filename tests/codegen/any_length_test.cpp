#include <gmock/gmock.h>

#include "graph/check.h"
#include "graph/tracer.h"
#include "support/refusal.h"
#include "support/sketch.h"
#include "support/variants.h"

namespace tensmith::testing {
namespace {

struct LengthSample {
  const char* name;
  void (*draw)(Sketch&, std::int64_t n);

  Graph operator()(std::int64_t length) const {
    Sketch sketch;
    draw(sketch, length);
    return sketch.graph;
  }
  friend std::ostream& operator<<(std::ostream& stream, const LengthSample& sample) { return stream << sample.name; }
};

// clang-format off
const std::vector<LengthSample> length_samples = {
    {"Map", [](Sketch& s, std::int64_t n) { s.out(exp(s.in({n})) * s.in({n}, i8) + s.in({})); }},
    {"Rows", [](Sketch& s, std::int64_t n) { s.out(softmax(s.in({n, 19}) + s.in({19}))); }},
    {"Points", [](Sketch& s, std::int64_t n) { const Traced x = s.in({n, 3}); s.out(x / sum(x * x + 1, 1, true)); }},
    {"Statistics", [](Sketch& s, std::int64_t n) { const Traced x = s.in({n}, f64); s.out(x - mean(x)); s.out(var(x, 0, false, 1)); s.out(argmax(x)); }},
    {"PositionsOfBytes", [](Sketch& s, std::int64_t n) { s.out(argmin(s.in({n}, i8))); }},
    {"Columns", [](Sketch& s, std::int64_t n) { const Traced x = s.in({n, 10}); s.out(mean(x, 0)); s.out(mean(x)); s.out(cumsum(x, 0)); }},
    {"Scan", [](Sketch& s, std::int64_t n) { s.out(cumsum(reshape(s.in({n, 2}, i32), {-1}))); }},
    {"Pairs", [](Sketch& s, std::int64_t n) { const Traced x = s.in({n}); s.out(sum(softmax(expand_dims(x, 1) - x, 0), 1)); }},
    {"Pieces", [](Sketch& s, std::int64_t n) { s.out(concatenate({s.in({n, 1}), s.in({n, 6}), take(s.in({9, 5}), s.in({n}, i32), 0)}, 1)); }},
    {"MatmulRows", [](Sketch& s, std::int64_t n) { s.out(gelu(matmul(relu(s.in({n, 21})), s.in({21, 35})))); }},
    {"MatmulDepth", [](Sketch& s, std::int64_t n) { const Traced x = s.in({n, 18}); s.out(matmul(transpose(x), x)); }},
    {"Attention", [](Sketch& s, std::int64_t n) { s.out(matmul(softmax(matmul(s.in({n, 8}), transpose(s.in({n, 8})))), s.in({n, 9}))); }},
    {"StaticMultipleOfThePrime", [](Sketch& s, std::int64_t n) { s.out(s.in({n, 1}) + s.in({257})); }},
};
// clang-format on

class AnyLength : public ::testing::TestWithParam<LengthSample> {};
INSTANTIATE_TEST_SUITE_P(, AnyLength, ::testing::ValuesIn(length_samples), ::testing::PrintToStringParamName());

TEST_P(AnyLength, MatchesTheGraphTracedAtEachLength) {
  std::vector<graph::TestCase> cases;
  for (const int length : {2, 5, 16, 33, 100, 256}) {
    cases.push_back(graph::make_cases(graph::finish(GetParam()(length)), length).front());
    cases.back().name = std::to_string(length);
  }
  const Graph general = any_length(GetParam(), 200);
  for (const Variant& variant : variants(8)) {
    std::string log;
    const Prepared prepared = prepare(general, variant, &log);
    for (const graph::TestCase& test : cases) ASSERT_EQ(mismatch(test, prepared.run(test.inputs)), "") << log;
  }
}

TEST(AnyLengthRefusals, NameWhatNeedsAFixedLength) {
  const auto general = [](void (*draw)(Sketch&, std::int64_t)) {
    return [draw] { any_length(LengthSample{"", draw}, 100); };
  };
  // clang-format off
  EXPECT_THAT(general([](Sketch& s, std::int64_t n) { s.out(slice(s.in({n}), {Slice{1}})); }), refused_with("arithmetic"));
  EXPECT_THAT(general([](Sketch& s, std::int64_t n) { s.out(flip(s.in({n}))); }), refused_with("arithmetic"));
  EXPECT_THAT(general([](Sketch& s, std::int64_t n) { s.out(slice(s.in({n}), {Slice{0, 10}})); }), refused_with("long enough"));
  EXPECT_THAT(general([](Sketch& s, std::int64_t n) { s.out(s.in({3, n}) + 1); }), refused_with("strides"));
  EXPECT_THAT(general([](Sketch& s, std::int64_t n) { s.out(ravel(transpose(s.in({n, 3})))); }), refused_with("reshape"));
  EXPECT_THAT(general([](Sketch& s, std::int64_t n) { s.out(s.in({n}) * (1.0 / static_cast<double>(n))); }), refused_with("a number"));
  EXPECT_THAT(general([](Sketch& s, std::int64_t n) { s.out(take(s.in({n}), s.in({4}, i32))); }), refused_with("take"));
  EXPECT_THAT(general([](Sketch& s, std::int64_t n) { const Traced x = s.in({n}); s.out(concatenate({x, x})); }), refused_with("joined"));
  // clang-format on
}

TEST(AnyLengthRefusals, CoverLengthsThatDisagreeOrAreTooLong) {
  const LengthSample sum{"", [](Sketch& s, std::int64_t n) { s.out(s.in({n}) + s.in({n})); }};
  const Prepared program = compile(any_length(sum, 50)).prepare();
  EXPECT_THAT([&] { program.run({Tensor(f32, {5}), Tensor(f32, {6})}); }, refused_with("compiled for f32[5]"));
  EXPECT_THAT([&] { program.run({Tensor(f32, {68}), Tensor(f32, {68})}); }, refused_with("takes 2 to 67"));
}

}  // namespace
}  // namespace tensmith::testing
