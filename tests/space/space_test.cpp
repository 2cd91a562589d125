#include "space/space.h"

#include <gmock/gmock.h>

#include <map>

#include "space/walk.h"
#include "support/refusal.h"
#include "tensmith/error.h"

namespace tensmith::space {
namespace {

using ::testing::Contains;
using ::testing::Each;
using ::testing::Ne;

Parameter one_to(std::string name, int last) {
  Parameter parameter{std::move(name)};
  for (std::int64_t value = 1; value <= last; ++value) parameter.values.emplace_back(value);
  return parameter;
}

// A register tile, in which positions are values less one.
Space tile_space() {
  Space space;
  space.add(one_to("rows", 12));
  space.add(one_to("vectors", 6));
  space.add({"pack", {"none", "rhs"}});
  space.require({"rows * vectors <= 24", {0, 1}, [](auto&, const Config& c) { return (c[0] + 1) * (c[1] + 1) <= 24; }});
  return space;
}

// 10^15 configurations, of which one in 10^7 is valid.
Space huge_space() {
  Space space;
  for (std::size_t p = 0; p < 15; ++p) {
    space.add(one_to("p" + std::to_string(p), 10));
    if (p % 2 == 1) space.require({"equal", {p - 1, p}, [p](auto&, const Config& c) { return c[p - 1] == c[p]; }});
  }
  return space;
}

TEST(Space, ListsWhatNestedLoopsDo) {
  std::vector<Config> expected;
  for (int rows = 1; rows <= 12; ++rows) {
    for (int vectors = 1; vectors <= 6 && rows * vectors <= 24; ++vectors) {
      for (int pack = 0; pack < 2; ++pack) expected.push_back({rows - 1, vectors - 1, pack});
    }
  }
  const Space space = tile_space();
  EXPECT_EQ(space.cartesian(), 144);
  EXPECT_EQ(count_valid(space), std::ssize(expected));
  EXPECT_EQ(enumerate(space, std::ssize(expected)), expected);
  EXPECT_EQ(enumerate(space, std::ssize(expected) - 1), std::nullopt);
}

TEST(Space, WithoutParametersHasOneConfiguration) {
  Space space;
  EXPECT_EQ(count_valid(space), 1);
  space.require({"False", {}, [](auto&, auto&) { return false; }});
  Random random(1);
  EXPECT_EQ(count_valid(space), 0);
  EXPECT_EQ(sample(space, random), std::nullopt);
}

TEST(Space, SamplesUniformly) {
  const Space space = tile_space();
  const std::int64_t valid = count_valid(space).value();
  Random random(1);
  std::map<Config, int> counts;
  for (int i = 0; i < 400 * valid; ++i) ++counts[sample(space, random).value()];
  EXPECT_EQ(std::ssize(counts), valid);
  for (const auto& [config, count] : counts) EXPECT_NEAR(count, 400, 100);
}

TEST(Space, SamplesWhatItCannotList) {
  const Space space = huge_space();
  Random random(1);
  EXPECT_EQ(space.cartesian(), 1e15);
  EXPECT_EQ(enumerate(space, 1000), std::nullopt);
  for (int i = 0; i < 10; ++i) EXPECT_TRUE(space.valid(sample(space, random).value()));
}

TEST(Space, NeighboursSlideAlongAConstraint) {
  const Space space = tile_space();
  const Config six_by_four{5, 3, 0};
  const std::vector<Config> found = neighbours(space, six_by_four);
  EXPECT_THAT(found, Contains(Config{4, 3, 0}));
  EXPECT_THAT(found, Contains(Config{5, 3, 1}));
  EXPECT_THAT(found, Contains(Config{6, 2, 0}));  // a row more, so a vector less
  EXPECT_THAT(found, Contains(Config{3, 4, 0}));  // a vector more, so two rows less
  EXPECT_THAT(found, Each(Ne(six_by_four)));
  for (const Config& config : found) EXPECT_TRUE(space.valid(config));
}

TEST(Space, FindsOnlyValidKnobsOfItsOwn) {
  const Space space = tile_space();
  EXPECT_EQ(space.find({{"pack", "rhs"}, {"rows", 6}, {"vectors", 4}}), (Config{5, 3, 1}));
  EXPECT_EQ(space.find({{"pack", "rhs"}, {"rows", 7}, {"vectors", 4}}), std::nullopt);
  EXPECT_EQ(space.find({{"pack", "lhs"}, {"rows", 6}, {"vectors", 4}}), std::nullopt);
  EXPECT_EQ(space.find({{"rows", 6}, {"vectors", 4}}), std::nullopt);
}

TEST(Space, AdaptsKnobsFromAnotherSpace) {
  const Space space = tile_space();
  EXPECT_EQ(space.adapt({{"rows", 14}, {"pack", "lhs"}, {"other", true}}, {0, 1, 1}), (Config{11, 1, 1}));
  EXPECT_EQ(space.adapt({{"rows", 14}, {"vectors", 4}}, {0, 0, 0}), std::nullopt);
}

TEST(Space, RejectsAmbiguousParameters) {
  Space space = tile_space();
  EXPECT_THROW(space.add({"rows", {1}}), InputError);
  EXPECT_THROW(space.add({"empty", {}}), InputError);
  EXPECT_THROW(space.add({"twice", {1, 2, 1}}), InputError);
}

TEST(Space, LimitsTheValuesOfAllParametersTogether) {
  Space space = tile_space();
  EXPECT_THAT([&] { space.add({"long", std::vector<Value>(1 << 21)}); }, testing::refused_with("values in all"));
}

TEST(Knobs, KeepTheirTypesAndOrderThroughJson) {
  const Knobs knobs{{"z", 6}, {"scale", 2.0}, {"on", true}, {"flag", "-O2 \"'"}};
  EXPECT_EQ(to_json(knobs), R"({"z":6,"scale":2.0,"on":true,"flag":"-O2 \"'"})");
  EXPECT_EQ(knobs_from_json(to_json(knobs)), knobs);
  EXPECT_EQ(describe(Knobs{{"rows", 6}, {"pack", "rhs"}}), "rows=6 pack=rhs");
  for (const char* other : {"", "[1]", "{\"a\":null}", "{\"a\":"}) EXPECT_EQ(knobs_from_json(other), std::nullopt);
}

}  // namespace
}  // namespace tensmith::space
