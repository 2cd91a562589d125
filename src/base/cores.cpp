#include "base/cores.h"

#include <sched.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <fstream>
#include <string>

#include "base/error.h"

namespace tensmith {
namespace {

int affinity_cores() {
  std::array<cpu_set_t, 8> mask{};  // room for 8192 CPUs
  if (sched_getaffinity(0, sizeof mask, mask.data()) != 0) return 1;
  return CPU_COUNT_S(sizeof mask, mask.data());
}

// Without a quota, version 2 says "max" and version 1 says -1.
std::optional<int> quota_of(const std::filesystem::path& folder) {
  long quota = 0;
  long period = 0;
  if (!(std::ifstream(folder / "cpu.max") >> quota >> period)) {
    std::ifstream(folder / "cpu.cfs_quota_us") >> quota;
    std::ifstream(folder / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<int>(std::clamp<long>(quota / period, 1, max_threads));
}

// Each line is ID:CONTROLLERS:GROUP. Version 1 has a tree for the cpu controller; version 2 has one for all.
std::optional<int> own_cgroup_cores() {
  std::ifstream groups("/proc/self/cgroup");
  std::string unified;
  for (std::string line; std::getline(groups, line);) {
    const std::size_t first = line.find(':');
    const std::size_t second = line.find(':', first + 1);
    const std::string controllers = "," + line.substr(first + 1, second - first - 1) + ",";
    if (controllers.contains(",cpu,")) return cgroup_cores("/sys/fs/cgroup/cpu", line.substr(second + 1));
    if (controllers == ",,") unified = line.substr(second + 1);
  }
  return cgroup_cores("/sys/fs/cgroup", unified);
}

}  // namespace

std::optional<int> cgroup_cores(const std::filesystem::path& root, const std::filesystem::path& group) {
  std::optional<int> tightest;
  for (std::filesystem::path level = group.relative_path();; level = level.parent_path()) {
    const std::optional<int> cores = quota_of(root / level);
    if (cores && (!tightest || *cores < *tightest)) tightest = cores;
    if (level.empty()) return tightest;
  }
}

int available_cores() {
  static const int quota = own_cgroup_cores().value_or(max_threads);
  return std::min(affinity_cores(), quota);
}

int default_threads() {
  const char* variable = std::getenv("TENSMITH_THREADS");
  const std::string_view text = variable != nullptr ? variable : "";
  if (text.empty()) return available_cores();
  int threads = 0;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), threads).ptr;
  if (end != text.data() + text.size() || threads < 1 || threads > max_threads) {
    reject("TENSMITH_THREADS is '{}'; give a whole number from 1 to {}, or unset it", text, max_threads);
  }
  return threads;
}

int resolve_threads(int requested) {
  if (requested < 0 || requested > max_threads) reject("cannot use {} threads; give 1 to {}", requested, max_threads);
  return requested == 0 ? default_threads() : requested;
}

}  // namespace tensmith
