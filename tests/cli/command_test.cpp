#include <gmock/gmock.h>
#include <pty.h>
#include <sched.h>

#include <array>
#include <csignal>
#include <set>
#include <sstream>

#include "cli/command_fixture.h"
#include "formats/npy.h"

namespace tensmith {
namespace {

using ::testing::HasSubstr;

TEST_F(Command, TuneLogsEachTrialAndResumes) {
  const Json first = result_of("tune " + small_ + " --trials 4 --log first");
  EXPECT_EQ(std::tuple(first["problem"], first["trials"], first["failed"]), std::tuple(small_, 4, 0));
  for (const char* field : {"seconds", "default_ns", "best_ns", "rate", "limit"}) EXPECT_GT(first[field], 0) << field;
  const Json second = result_of("tune " + small_ + " --trials 3 --budget 10m --log second");
  EXPECT_EQ(second["earlier_trials"], 4);

  std::set<Json> configs;
  for (const char* name : {"first", "second"}) {
    int number = 0;
    for (const Json& trial : log_of(name)) {
      EXPECT_EQ(std::tuple(trial["trial"], trial["status"], trial["time_ns"] > 0), std::tuple(++number, "ok", true));
      configs.insert(trial["config"]);
    }
  }
  EXPECT_EQ(configs.size(), 7);
  EXPECT_TRUE(configs.contains(second["config"]));
  EXPECT_EQ(result_of("explain " + small_)["config"], second["config"]);
  const Json stored = result_of("db list");
  EXPECT_EQ(std::tuple(stored["trials"], stored["config"]), std::tuple(7, second["config"]));
  EXPECT_EQ(result_of("verify " + small_)["passed"], true);
}

TEST_F(Command, RunWritesEachOutputAndCanRequireTuning) {
  write("f.tsm", "n = 9\nx = input(i32, [2, n])\ny = x * 2\nrows = max(x, axis=1)\noutput(y)\noutput(rows)\n");
  formats::write_npy(folder_ / "x.npy", Tensor::of<int>({2, 3}, {1, 2, 3, 6, 5, 4}).copy(Order::column_major));
  const std::string line = "run f.tsm:n=3 --input x=x.npy --output out/deep";
  const Finished refused = run(line + " --require-tuned");
  EXPECT_EQ(std::tuple(refused.status, fs::exists(folder_ / "out")), std::tuple(1, false));
  EXPECT_THAT(refused.err, HasSubstr("never tuned"));

  EXPECT_EQ(run(line, [] { clearenv(); }).status, 0) << "with no home folder";
  EXPECT_EQ(formats::read_npy(folder_ / "out/deep/y.npy").to_vector<int>(), std::vector({2, 4, 6, 12, 10, 8}));
  EXPECT_EQ(formats::read_npy(folder_ / "out/deep/rows.npy").to_vector<int>(), std::vector({3, 6}));
  EXPECT_FALSE(fs::exists(folder_ / "new"));

  result_of("tune f.tsm:n=3 --trials 2");
  EXPECT_EQ(result_of(line + " --require-tuned")["tuned"], true);
  write("f.tsm", read("f.tsm") + "z = x + 1\noutput(z)\n");
  EXPECT_EQ(run(line + " --require-tuned").status, 1);
}

TEST_F(Command, ShowsBuiltinsSpacesAndCode) {
  EXPECT_THAT(run("list").out, ::testing::AllOf(HasSubstr("bias_gelu"), HasSubstr("m=512")));
  const Json space = result_of("space " + small_);
  std::size_t product = 1;
  for (const Json& values : space["kernels"][0]["parameters"]) product *= values.size();
  EXPECT_EQ(space["cartesian"], product);
  EXPECT_THAT(space["valid"].get<std::size_t>(), ::testing::AllOf(::testing::Gt(1), ::testing::Lt(product)));
  EXPECT_THAT(run("explain " + small_ + " --ir --asm").out,
              ::testing::AllOf(HasSubstr("default: never tuned"), HasSubstr("step: task"), HasSubstr("tensmith_run:")));
}

TEST_F(Command, CompletesCommandsOptionsValuesAndProblems) {
  write("soft.tsm", "");
  const auto offered = [&](const std::string& line) {
    const testing::ScopedVariable typed("COMP_LINE", line);
    return run("complete tensmith --a tune").out;
  };
  EXPECT_EQ(offered("tensmith ex"), "explain\nexport\n");
  EXPECT_EQ(offered("tensmith db  m"), "merge\n");
  EXPECT_EQ(offered("tensmith tune --bu"), "--budget\n");
  EXPECT_EQ(offered("tensmith db export --format c"), "csv\n");
  EXPECT_EQ(offered("tensmith tune --json so"), "softmax\nsoft.tsm\n");
  EXPECT_EQ(offered("tensmith tune --log so"), "");
}

TEST_F(Command, BadInputIsNamedAndLosesNothing) {
  write("shapes.tsm", "a = input(f32, [4, 5])\nb = input(f32, [6, 7])\nc = a @ b\noutput(c)\n");
  write("syntax.tsm", "a = input(f32, [4, 5]\noutput(a)\n");
  write("f.tsm", "x = input(f32, [100])\ny = x + 1\noutput(y)\n");
  write("notes.txt", "These are somebody's notes.\n");
  formats::write_npy(folder_ / "short.npy", Tensor(f32, {99}));
  formats::write_npy(folder_ / "cut.npy", Tensor(f32, {100}));
  fs::resize_file(folder_ / "cut.npy", 300);
  result_of("tune f.tsm --trials 1");
  const std::string database = read("new/results.db");

  for (const auto& [line, cause] : {std::pair{"tune f.tsm shapes.tsm", "shapes.tsm:3:"},
                                    {"tune syntax.tsm", "syntax.tsm:"},
                                    {"tune matmul:q=3", "'q'"},
                                    {"tune matmul:m", "NAME=VALUE"},
                                    {"tune matmul:m=1,m=2", "twice"},
                                    {"tune matmul:m=-1", "-1"},
                                    {"tune matmul:m=1000000,n=1000000", "GB of tensors"},
                                    {"tune matmull", "Did you mean matmul?"},
                                    {"tune missing.tsm", "missing.tsm"},
                                    {"tune notes.txt", "notes.txt"},
                                    {"tune f.tsm --db notes.txt --log f.log", "not a Tensmith database"},
                                    {"db list --db notes.txt", "not a Tensmith database"},
                                    {"tune f.tsm --log new/results.db", "would overwrite"},
                                    {"tune f.tsm --log no/folder", "cannot write the log"},
                                    {"tune f.tsm --budget soon", "--budget"},
                                    {"tune f.tsm --trials 0", "trials"},
                                    {"tune f.tsm --strategy magic", "exhaustive"},
                                    {"tune f.tsm --device tpu", "tpu"},
                                    {"tune f.tsm --threads 0", "--threads"},
                                    {"verify f.tsm --inputs notes.txt", "notes.txt"},
                                    {"run f.tsm --output out --input x=cut.npy", "cut.npy"},
                                    {"run f.tsm --output out --input x=short.npy", "f32[99]"},
                                    {"run f.tsm --output out --input z=short.npy", "no input called 'z'"},
                                    {"run f.tsm --output out", "'x' is missing"},
                                    {"frobnicate", "frobnicate"}}) {
    const Finished finished = run(line);
    EXPECT_EQ(std::tuple(finished.status, finished.out), std::tuple(2, "")) << line;
    EXPECT_THAT(finished.err, HasSubstr(cause)) << line;
  }
  EXPECT_EQ(read("notes.txt"), "These are somebody's notes.\n");
  EXPECT_EQ(read("new/results.db"), database);
  EXPECT_FALSE(fs::exists(folder_ / "out") || fs::exists(folder_ / "f.log"));
}

TEST_F(Command, AFailedProblemDoesNotStopTheNext) {
  write("nan.tsm", "x = input(f32, [64], range=(-2, -1))\ny = sqrt(x)\noutput(y)\n");
  const Finished finished = run("tune nan.tsm " + small_ + " --trials 1");
  EXPECT_EQ(finished.status, 1);
  EXPECT_THAT(finished.err, HasSubstr("cannot tell"));
  EXPECT_THAT(finished.out, ::testing::ContainsRegex("tuned .* GFLOP/s .*% of peak|tuned .* GB/s"));
  EXPECT_EQ(run("verify nan.tsm").status, 1);
}

TEST_F(Command, CtrlCStoresTheBestSoFar) {
  const pid_t child = start("tune " + small_ + " --budget 1h --log log --json");
  ASSERT_TRUE(testing::eventually([&] { return log_of("log").size() >= 3; }));
  kill(child, SIGINT);
  const Finished finished = finish(child);
  EXPECT_EQ(finished.status, 130);
  EXPECT_EQ(finished.json()["trials"], log_of("log").size());
  const Json kernel = result_of("explain " + small_)["kernels"][0];
  EXPECT_EQ(std::tuple(kernel["origin"], kernel["config"]), std::tuple("tuned", finished.json()["config"]));
}

TEST_F(Command, KillNineLosesNoFinishedTrial) {
  std::size_t logged = 0;
  for (int round = 0; round < 3; ++round) {
    const std::string log = "log" + std::to_string(round);
    const pid_t child = start("tune " + small_ + " --budget 1h --log " + log);
    ASSERT_TRUE(testing::eventually([&] { return !log_of(log).empty(); }));
    usleep(17'000 * round);
    kill(child, SIGKILL);
    finish(child);
    logged += log_of(log).size();
    EXPECT_GE(result_of("db list")["trials"], logged);
  }
  EXPECT_GE(result_of("tune " + small_ + " --trials 1")["earlier_trials"], logged);
}

TEST_F(Command, EightProcessesTuneIntoOneNewFolder) {
  const testing::ScopedVariable cache("XDG_CACHE_HOME", folder_ / "new/cache");
  std::vector<pid_t> children(8);
  for (int i = 0; i < 8; ++i)
    children[i] = start(i % 4 == 3 ? "verify softmax:shape=4x32" : "tune softmax:shape=4x32 --trials 2");
  for (const pid_t child : children) {
    const Finished finished = finish(child);
    EXPECT_EQ(finished.status, 0) << finished.err;
  }
  EXPECT_EQ(result_of("db list")["failed"], 0);
}

TEST_F(Command, UsesOneThreadWhenPinnedToOneCore) {
  const Finished finished = run("tune " + small_ + " --trials 2 --json", [] {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
  });
  EXPECT_EQ(finished.json()["threads"], 1);
  EXPECT_THAT(run("explain " + small_ + " --threads 3").out, HasSubstr("tuned only with 1 thread"));
}

TEST_F(Command, DrawsAProgressBarOnlyOnATerminal) {
  EXPECT_EQ(run("tune " + small_ + " --trials 1").err, "");
  int screen = -1;
  int terminal = -1;
  ASSERT_EQ(openpty(&screen, &terminal, nullptr, nullptr, nullptr), 0);
  const testing::ScopedVariable kind("TERM", "xterm");
  EXPECT_EQ(run("tune " + small_ + " --trials 1", [&] { dup2(terminal, 2); }).status, 0);
  std::array<char, 4096> shown{};
  EXPECT_GT(::read(screen, shown.data(), shown.size() - 1), 0);
  EXPECT_THAT(shown.data(), HasSubstr("%  0 trials"));
  close(screen);
  close(terminal);
}

}  // namespace
}  // namespace tensmith
