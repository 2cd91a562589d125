#include <gmock/gmock.h>
#include <sched.h>

#include <csignal>
#include <fstream>
#include <thread>

#include "base/build_id.h"
#include "base/cores.h"
#include "base/folders.h"
#include "support/child.h"
#include "support/scoped_variable.h"
#include "support/scratch_folder.h"
#include "tensmith/error.h"

namespace tensmith {
namespace {

using testing::ScopedVariable;

TEST(TemporaryFolder, RemovesThoseOfKilledProcessesAndNoOthers) {
  const testing::ScratchFolder parent;
  const ScopedVariable variable("TMPDIR", parent.path());
  std::filesystem::create_directory(parent / "tensmith-source");
  const TemporaryFolder in_use;
  testing::status_of(testing::in_child([] {
    const testing::ScratchFolder left_behind;
    left_behind.write("big", "data");
    raise(SIGKILL);
  }));
  const auto count = [&] { return std::ranges::distance(std::filesystem::directory_iterator(parent.path())); };
  ASSERT_EQ(count(), 3);
  {
    const TemporaryFolder next;
  }
  EXPECT_EQ(count(), 2);
  EXPECT_TRUE(std::filesystem::exists(in_use.path()));
}

TEST(Cores, FollowTheAffinityMask) {
  std::thread([] {
    cpu_set_t one{};
    CPU_SET(sched_getcpu(), &one);
    ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
    EXPECT_EQ(default_threads(), 1);
  }).join();
}

TEST(Cores, TakeTheTightestQuotaAboveTheGroup) {
  const testing::ScratchFolder root;
  std::filesystem::create_directories(root / "pod/job");
  EXPECT_EQ(cgroup_cores(root.path(), "/pod/job"), std::nullopt);
  std::ofstream(root / "pod/job/cpu.max") << "max 100000\n";
  std::ofstream(root / "pod/cpu.max") << "350000 100000\n";
  std::ofstream(root / "cpu.max") << "800000 100000\n";
  EXPECT_EQ(cgroup_cores(root.path(), "/pod/job"), 3);
}

TEST(Cores, ReadAVersionOneQuotaOfLessThanACore) {
  const testing::ScratchFolder root;
  std::ofstream(root / "cpu.cfs_period_us") << "100000\n";
  std::ofstream(root / "cpu.cfs_quota_us") << "-1\n";
  EXPECT_EQ(cgroup_cores(root.path(), "/"), std::nullopt);
  std::ofstream(root / "cpu.cfs_quota_us") << "50000\n";
  EXPECT_EQ(cgroup_cores(root.path(), "/not/mounted/here"), 1);
}

TEST(Cores, YieldToTheEnvironmentVariable) {
  const ScopedVariable threads("TENSMITH_THREADS", "7");
  EXPECT_EQ(resolve_threads(0), 7);
  EXPECT_EQ(resolve_threads(3), 3);
  for (const char* bad : {"0", "-1", "2x", "many", "99999999999"}) {
    const ScopedVariable wrong("TENSMITH_THREADS", bad);
    EXPECT_THROW(default_threads(), InputError) << bad;
  }
}

TEST(Folders, FallBackOnHomeAndThenOnNothing) {
  const ScopedVariable data("XDG_DATA_HOME", "/data");
  const ScopedVariable cache("XDG_CACHE_HOME", "relative");
  const ScopedVariable home("HOME", "/home/user");
  EXPECT_EQ(data_folder(), "/data/tensmith");
  EXPECT_EQ(cache_folder(), "/home/user/.cache/tensmith");
  const ScopedVariable homeless("HOME", std::nullopt);
  EXPECT_EQ(cache_folder(), std::nullopt);
}

TEST(BuildId, IsInTheLibrarysFile) {
  const std::string id = build_id();
  ASSERT_EQ(id.size(), 40);
  std::string bytes;
  for (std::size_t i = 0; i < id.size(); i += 2) bytes += static_cast<char>(std::stoi(id.substr(i, 2), nullptr, 16));
  std::string start(4096, 0);
  std::ifstream(library_path(), std::ios::binary).read(start.data(), std::ssize(start));
  EXPECT_NE(start.find(bytes), std::string::npos);
}

}  // namespace
}  // namespace tensmith
