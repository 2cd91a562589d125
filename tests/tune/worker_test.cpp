#include <gmock/gmock.h>

#include <csignal>
#include <fstream>
#include <map>

#include "support/child.h"
#include "support/scratch_folder.h"
#include "tensmith/error.h"
#include "tune/device_lock.h"
#include "tune/search.h"

namespace tensmith::tuner {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

class Workers : public ::testing::Test {
 protected:
  // The first act is the default.
  Problem problem_of(const std::vector<std::string>& acts) const {
    Problem problem{.key = {.fingerprint = "acts", .label = "acts"}, .default_config = space::Config{0}};
    problem.space.add({"act", {acts.begin(), acts.end()}});
    problem.harness =
        Recipe{"stage", [this](const Recipe::Sink& sink) { sink(folder_.path().string()); }, FAULTY_WORKER};
    return problem;
  }

  Result run(const Problem& problem) {
    options_.on_trial = [this](const TrialReport& trial) { reports_[trial.config] = trial; };
    store::Store store = store::Store::for_writing(folder_ / "results.db");
    return search(problem, store, options_);
  }

  std::string fate_of(const std::string& act) {
    const TrialReport& report = reports_.at(R"({"act":")" + act + "\"}");
    return report.status + ": " + report.message;
  }

  static std::string act_of(const Result& result) { return space::describe(result.winner.value().knobs.at(0).value); }

  bool is_spinning() const { return std::filesystem::exists(folder_ / "spinning"); }

  // The spinning worker and its child.
  bool spinners_have_ended() const {
    std::ifstream ids(folder_ / "spinning");
    for (std::string id; ids >> id;) {
      std::string line;
      std::getline(std::ifstream("/proc/" + id + "/stat"), line);
      if (!line.empty() && !line.contains(") Z")) return false;
    }
    return true;
  }

  testing::ScratchFolder folder_;
  TuneOptions options_{.trials = 100, .strategy = "exhaustive"};
  std::map<std::string, TrialReport> reports_;
};

TEST_F(Workers, KeepSearchingAfterEveryKindOfFailure) {
  options_.timeout_seconds = 2;
  const Result result = run(problem_of({"default", "crash", "spin", "exit", "wrong", "unbuildable", "abort", "go"}));
  EXPECT_EQ(std::tuple(result.trials, result.failed, result.exhausted), std::tuple(8, 6, true));
  EXPECT_EQ(act_of(result), "go");
  EXPECT_THAT(fate_of("crash"), HasSubstr("crashed: ended by"));
  EXPECT_EQ(fate_of("spin"), "timeout: no result after 2 s");
  EXPECT_EQ(fate_of("exit"), "crashed: ended by exit status 3:\nlast words");
  EXPECT_EQ(fate_of("wrong"), "wrong: 2 + 2 gave 5");
  EXPECT_EQ(fate_of("unbuildable"), "build_failed: line 3: expected ';'");
  EXPECT_THAT(fate_of("abort"), HasSubstr("build_failed: ended by"));
  EXPECT_TRUE(testing::eventually([&] { return spinners_have_ended(); }));
}

TEST_F(Workers, BlameACrashOnTheBaselineIfThatWasRunning) {
  options_.repeats = 3;
  const Result result = run(problem_of({"tire", "steady", "steadier", "steadiest", "plodding", "trudging"}));
  EXPECT_EQ(result.failed, 0);
  EXPECT_EQ(act_of(result), "steady");
  EXPECT_EQ(result.winner.value().default_value, std::nullopt);
}

TEST_F(Workers, HoldACandidateToTheMemoryLimit) {
#if defined(__SANITIZE_ADDRESS__)
  GTEST_SKIP() << "the sanitizer's own mappings are past any limit";
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
  GTEST_SKIP() << "the sanitizer's own mappings are past any limit";
#endif
#endif
  options_.memory_bytes = 256 << 20;
  EXPECT_EQ(act_of(run(problem_of({"default", "hog"}))), "default");
  EXPECT_EQ(fate_of("hog"), "crashed: out of memory");
}

TEST_F(Workers, ShowTheFirstFailureWhenNothingPasses) {
  EXPECT_THAT([&] { run(problem_of({"exit", "wrong"})); }, ThrowsMessage<JobError>(HasSubstr("last words")));
}

TEST_F(Workers, SayWhyTheyCannotStart) {
  Problem problem = problem_of({"default"});
  std::get<Recipe>(problem.harness).kind = "unheard of";
  EXPECT_THAT([&] { run(problem); }, ThrowsMessage<JobError>(HasSubstr("no such kind")));
  std::get<Recipe>(problem.harness).program = "missing";
  EXPECT_THAT([&] { run(problem); }, ThrowsMessage<JobError>(HasSubstr("cannot start")));
}

TEST_F(Workers, RefuseATunerOfAnotherBuild) {
  EXPECT_EXIT(execl(FAULTY_WORKER, FAULTY_WORKER, "0123abcd", "stage", "0", nullptr), ::testing::ExitedWithCode(1),
              "not the build");
}

TEST_F(Workers, AreAbandonedAtOnceOnInterruption) {
  options_.interrupted = [&] { return is_spinning(); };
  const Result result = run(problem_of({"default", "go", "spin"}));
  EXPECT_EQ(std::tuple(result.trials, result.interrupted), std::tuple(2, true));
  EXPECT_EQ(act_of(result), "go");
  EXPECT_TRUE(testing::eventually([&] { return spinners_have_ended(); }));
}

TEST_F(Workers, DoNotOutliveAKilledTuner) {
  const pid_t tuner = testing::in_child([&] { run(problem_of({"spin"})); });
  ASSERT_TRUE(testing::eventually([&] { return is_spinning(); }));
  EXPECT_FALSE(spinners_have_ended());
  kill(tuner, SIGKILL);
  testing::status_of(tuner);
  EXPECT_TRUE(testing::eventually([&] { return spinners_have_ended(); }));
}

TEST_F(Workers, WaitForAnotherTunerOffTheClockUnlessItIsSuspended) {
  const pid_t holder = testing::in_child([&] {
    const DeviceLock lock("cpu", DeviceLock::Use::exclusive, {}, [] {});
    std::ofstream(folder_ / "held") << "";
    sleep(60);
  });
  ASSERT_TRUE(testing::eventually([&] { return std::filesystem::exists(folder_ / "held"); }));
  // The notice comes after more waiting than the whole budget.
  options_.budget_seconds = 1.9;
  options_.on_notice = [&](const std::string& notice) {
    EXPECT_THAT(notice, HasSubstr("another tuner"));
    EXPECT_TRUE(reports_.empty());
    kill(holder, SIGSTOP);
  };
  EXPECT_EQ(run(problem_of({"default", "go"})).trials, 2);
  kill(holder, SIGKILL);
  EXPECT_TRUE(WIFSIGNALED(testing::status_of(holder)));
}

TEST_F(Workers, NeverTimeBesideAnyTunersBuild) {
  std::vector<pid_t> tuners;
  for (const char* name : {"a", "b", "c"}) {
    Problem problem = problem_of({"default", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"});
    problem.key.fingerprint = name;
    tuners.push_back(testing::in_child([&] { _exit(static_cast<int>(run(problem).failed)); }));
  }
  for (const pid_t tuner : tuners) EXPECT_EQ(testing::status_of(tuner), 0);
}

}  // namespace
}  // namespace tensmith::tuner
