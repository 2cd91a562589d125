#include "formats/toml.h"

#include "support/refusal.h"
#include "support/scratch_folder.h"

namespace tensmith::formats {
namespace {

Toml toml_in(const std::string& text) { return read_toml(testing::ScratchFolder().write("job.toml", text)); }

TEST(Toml, RefusesKeysThatNestTooDeep) {
  std::string key = "a";
  std::string reals;
  for (int i = 0; i < 50'000; ++i) {
    key += ".a";
    reals += "0.5,";
  }
  for (const std::string& line : {key + "=1", "[" + key + "]"})
    EXPECT_THAT([&] { toml_in("\n" + line); }, testing::refused_with("job.toml:2:1: keys are nested more than 256"));
  EXPECT_EQ(toml_in("a.b = [" + reals + "]")["a"]["b"].items().size(), 50'000);
}

TEST(Toml, RefusesAFileOverItsLimit) {
  EXPECT_NO_THROW(toml_in(std::string(1 << 20, ' ')));
  EXPECT_THAT([] { toml_in(std::string((1 << 20) + 1, ' ')); }, testing::refused_with("more than 1 MiB"));
}

}  // namespace
}  // namespace tensmith::formats
