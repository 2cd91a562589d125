#include "space/formula.h"

#include <gmock/gmock.h>

#include <cmath>
#include <set>

#include "space/matmul_tiles.h"
#include "space/operators.h"
#include "space/quick_formula.h"
#include "space/walk.h"
#include "support/refusal.h"

namespace tensmith::space {
namespace {

using testing::refused_with;

Formula written(std::string text) { return {std::move(text), start_of("job")}; }

Space space_of(const std::vector<std::pair<std::string, std::string>>& parameters,
               const std::vector<std::string>& rules = {}) {
  Space space;
  for (const auto& [name, values] : parameters) space.add({name, list_values(written(values))});
  for (const std::string& rule : rules) require(space, written(rule));
  return space;
}

std::vector<std::string> described(const Space& space, const std::vector<Derived>& derived = {}) {
  std::vector<std::string> all;
  for (Walk walk(space); const Config* config = walk.next();)
    all.push_back(describe(with_derived(space.knobs_of(*config), derived)));
  return all;
}

TEST(Formula, ConstrainsEveryKindOfValue) {
  const Space space = space_of({{"rate", "[0.5, 1.5]"},
                                {"mode", "['fast', 'safe']"},
                                {"pad", "[False, True]"},
                                {"tile", "[(8, 4), (2, 2), (8, 4)]"}},
                               {"rate > 1 or pad", "(mode == 'fast') == pad", "tile[0] * tile[1] * rate >= 6"});
  EXPECT_THAT(described(space), ::testing::ElementsAre(
                                    "rate=0.5 mode=fast pad=true tile=[8,4]", "rate=1.5 mode=fast pad=true tile=[8,4]",
                                    "rate=1.5 mode=fast pad=true tile=[2,2]", "rate=1.5 mode=safe pad=false tile=[8,4]",
                                    "rate=1.5 mode=safe pad=false tile=[2,2]"));
}

TEST(Formula, DerivedValuesBuildOnEachOtherAndRuleOutDivisionByZero) {
  Space space;
  std::vector<Derived> derived;
  derive(space, "n", written("12"), derived);
  space.add({"tile", list_values(written("range(0, n, 3)"), derived)});
  derive(space, "tiles", written("n // tile"), derived);
  derive(space, "rest", written("n - tiles * tile"), derived);
  require(space, written("rest == 0"), derived);
  EXPECT_THAT(described(space, derived),
              ::testing::ElementsAre("tile=3 n=12 tiles=4 rest=0", "tile=6 n=12 tiles=2 rest=0"));
  EXPECT_THAT([&] { derive(space, "tile", written("1"), derived); }, refused_with("already taken"));
}

TEST(Formula, APermutationIsOneKnobWithEveryOrderOnce) {
  Space space = space_of({{"unroll", "[1]"}});
  space.add_permutation("order", {"i", "j", "k", "l"});
  EXPECT_EQ(space.cartesian(), 24);
  require(space, written("order[-1] != 'k'"));
  const std::vector<std::string> all = described(space);
  EXPECT_EQ(std::set(all.begin(), all.end()).size(), 18);
  EXPECT_EQ(all.front(), R"(unroll=1 order=["i","j","k","l"])");
  for (Walk walk(space); const Config* config = walk.next();)
    EXPECT_EQ(space.find(*knobs_from_json(to_json(space.knobs_of(*config)))), *config);
}

TEST(Formula, AMistakeIsReportedWithItsPlace) {
  EXPECT_THAT([] { space_of({{"x", "[1]"}, {"y", "[1]"}}, {"x > 0 or\n z > 0"}); },
              refused_with("job:2:2: unknown name 'z'; the names are x, y"));
  EXPECT_THAT([] { space_of({{"x", "[1]"}}, {"x = 1"}); }, refused_with("write '=='"));
  EXPECT_THAT([] { check_not_empty(space_of({{"x", "['a']"}}, {"x < 2"})); }, refused_with("str and int (with x=a)"));
}

TEST(Formula, AnEmptySpaceNamesTheConstraintThatEmptiedIt) {
  const auto checking = [](const std::vector<std::string>& rules) {
    return [rules] {
      check_not_empty(
          space_of({{"a", "range(1000)"}, {"b", "range(1000)"}, {"c", "range(1000)"}, {"x", "range(9)"}}, rules));
    };
  };
  EXPECT_THAT(checking({"x > 4", "x < 3", "a > 0"}),
              refused_with("meets 'x < 3' together with the constraints before it"));
  EXPECT_THAT(checking({"a > 4", "x > 9"}), refused_with("meets 'x > 9';"));
  EXPECT_NO_THROW(checking({"a == 7 and x == 8"})());
}

TEST(Formula, AConstraintMayBeSlowForAFewConfigurationsOnly) {
  const std::string slow = "len('x' * 10**6) > a";
  EXPECT_EQ(count_valid(space_of({{"a", "range(10)"}}, {slow})), 10);
  EXPECT_THAT([&] { count_valid(space_of({{"a", "range(1000)"}}, {slow})); }, refused_with("shorten its lists"));
}

TEST(Formula, CountsAHugeSpaceByItsIndependentParts) {
  Space space;
  for (int p = 0; p < 15; ++p) space.add({fmt::format("p{}", p), list_values(written("range(10)"))});
  for (int p = 0; p < 7; ++p) require(space, written(fmt::format("p{} < p{}", p, 14 - p)));
  EXPECT_EQ(count_valid(space), 10 * std::llround(std::pow(45, 7)));
}

TEST(Formula, TheQuickFormAgreesWithTheEvaluatorOrAbstains) {
  const std::string numbers = "[0, 1, -7, 3, True, 0.1, -2.5, 2**26 + 1, 2**53 - 1, -2**53 + 1, 2**53 + 1]";
  const Space space = space_of({{"a", numbers}, {"b", numbers}});
  for (const char* text : {"a + b", "a - b", "a * b", "a / b", "a // b", "a % b", "-a < b", "a <= b < 3", "a > b",
                           "a >= b", "a == b", "a != b", "a and b", "a or not b"}) {
    const Syntax syntax = parse_over(space, written(text));
    const QuickFormula quick = QuickFormula::compile(syntax, space.parameters(), {}).value();
    int answered = 0;
    for (Walk walk(space); const Config* config = walk.next();) {
      if (std::isnan(quick(*config))) continue;
      ++answered;
      EXPECT_EQ(quick(*config), real_in(evaluate(syntax, space.knobs_of(*config))))
          << text << describe(space.knobs_of(*config));
    }
    EXPECT_GE(answered, 56) << text;
  }
}

TEST(MatmulTiles, FitTheBuffersAndFollowTheShape) {
  for (const MatmulShape shape : {MatmulShape{48, 1536, 24576, 1}, {4096, 4096, 4096, 2}, {1, 7168, 2048, 4}}) {
    Space space;
    space.add({"t", matmul_tiles(shape)});
    require(space,
            written(fmt::format(
                "max(t[0], t[4]) * t[2] * {0} <= 65536 and t[0] * t[4] * 4 <= 131072 and t[3] % t[2] == 0 and "
                "(t[1] + t[5]) * t[3] * {0} <= 524288 and all(x & (x - 1) == 0 for x in t) and t[0] < max(2 * {1}, 17)",
                shape.element_bytes, shape.m)));
    EXPECT_EQ(count_valid(space), 5) << shape.m;
  }
  EXPECT_EQ(describe(matmul_tiles({128, 128, 128, 2}).at(0)), "[128,128,128,128,128,128]");
  EXPECT_EQ(describe(Tuple{matmul_tiles({1, 2, 3, 2})}), "[[16,16,16,16,16,16]]");
  EXPECT_THAT([] { matmul_tiles({64, 64, 64, 2}, {.c = 100}); }, refused_with("no matmul tile fits"));
}

}  // namespace
}  // namespace tensmith::space
