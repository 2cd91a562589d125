#include "formats/autotvm.h"

#include <gmock/gmock.h>

#include "api/tune.h"
#include "support/refusal.h"
#include "support/scratch_folder.h"

namespace tensmith::testing {
namespace {

std::string old_record(int size, int tile, const std::string& result) {
  return R"({"i": ["llvm", "matmul", [["TENSOR", [8, )" + std::to_string(size) +
         R"(], "float32"], 3], {}, null, {"i": 7, "e": [["tile", "sp", [-1, )" + std::to_string(tile) +
         R"(]], ["ann", "an", ["unroll", "vec"]], ["pack", "ot", null]]}], "r": )" + result + R"(, "v": 0.1})" + "\n";
}

const std::string mixed_log =
    "# a comment\n" + old_record(16, 2, "[[0.001, 0.003], 0, 1.5, 1000]") + old_record(32, 2, "[[0.5], 0, 1, 1001]") +
    "\n" + old_record(16, 4, "[[1e9], 5, 1, 1004]") +
    R"({"input": ["llvm", "matmul", [["TENSOR", [8, 16], "float32"], 3], {}], "config": {"index": 1, "entity": )"
    R"([["tile", "sp", [-1, 8]], ["ann", "an", ["unroll", "vec"]], ["pack", "ot", true]]}, )"
    R"("result": [[0.0005], 0, 1, 1010], "version": 0.2})"
    "\n";

TEST(Autotvm, SortsBothVersionsIntoTasks) {
  const auto tasks = formats::read_autotvm(mixed_log + R"({"i": ["llvm", "mat)", "a.log");
  ASSERT_EQ(tasks.size(), 2);
  EXPECT_EQ(tasks[0].label, "matmul 8x16 3");
  EXPECT_EQ(tasks[1].label, "matmul 8x32 3");
  ASSERT_EQ(tasks[0].trials.size(), 3);
  EXPECT_EQ(space::describe(tasks[0].trials[0].knobs), R"(tile=[-1,2] ann=["unroll","vec"] pack=None)");
  EXPECT_DOUBLE_EQ(tasks[0].trials[0].value.value(), 2e6);
  EXPECT_EQ(tasks[0].trials[1].status, store::Status::wrong);
  EXPECT_EQ(tasks[0].trials[1].value, std::nullopt);
  EXPECT_DOUBLE_EQ(tasks[0].trials[2].value.value(), 5e5);
  EXPECT_EQ(tasks[0].trials[2].seconds, 3.5);
}

TEST(Autotvm, GivesEachErrorItsStatus) {
  std::string log;
  for (int error = 0; error <= 8; ++error) log += old_record(16, error, "[[1e9], " + std::to_string(error) + ", 1, 1]");
  std::string statuses;
  const auto tasks = formats::read_autotvm(log, "a.log");
  for (const store::Trial& trial : tasks.at(0).trials) statuses += std::string(store::name_of(trial.status)) + " ";
  EXPECT_EQ(statuses, "crashed build_failed build_failed build_failed crashed wrong timeout timeout crashed ");
}

TEST(Autotvm, IsRecognisedByALongOrInfiniteFirstRecord) {
  const std::string log = old_record(16, 1, "[[Infinity], 0, 1, 1]" + std::string(100'000, ' '));
  EXPECT_TRUE(formats::is_autotvm_log(log));
  EXPECT_EQ(formats::read_autotvm(log, "a.log").at(0).trials.at(0).status, store::Status::crashed);
}

TEST(Autotvm, NamesTheLineAtFault) {
  const auto reading = [](const std::string& line) {
    return [=] { formats::read_autotvm(mixed_log + line, "a.log"); };
  };
  EXPECT_THAT(reading(old_record(16, 1, "[[1], 9, 1, 1]")), refused_with("a.log:7: r[1]: there is no error number 9"));
  EXPECT_THAT(reading(old_record(16, 1, "[[], 0, 1, 1]")), refused_with("a.log:7: r[0]"));
  EXPECT_THAT(reading("{\"i\": [\n" + mixed_log), refused_with("a.log:7"));
}

TEST(Autotvm, ReplaysOneTask) {
  const ScratchFolder folder;
  for (const std::string name : {"a.log", "a.json"}) {
    const std::string path = folder.write(name, mixed_log);
    EXPECT_THAT([&] { problems::open(path); }, refused_with("task=2  matmul 8x32 3 on llvm"));
    const TuneResult result = api::tune(problems::open(path + ":task=1"), {.database = folder / (name + ".db")});
    EXPECT_EQ(result.trials, 3);
    EXPECT_EQ(result.failed, 1);
    EXPECT_EQ(result.kernels.at(0).knobs, R"(tile=[-1,8] ann=["unroll","vec"] pack=true)");
  }
}

}  // namespace
}  // namespace tensmith::testing
