#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <tuple>
#include <vector>

#include "base/descriptor.h"
#include "base/temporary_folder.h"

// Running users' programs so that nothing of them is left behind, whichever process is killed and when.
namespace tensmith::problems {

// The tuner's folder for one search. If the tuner is killed, the keepers remove it.
class Workspace {
 public:
  Workspace() = default;
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  // Waits until every keeper has ended its programs.
  ~Workspace();

  const std::filesystem::path& path() const { return folder_.path(); }

 private:
  TemporaryFolder folder_;
};

struct Invocation {
  std::vector<std::string> arguments;
  std::vector<std::string> environment;  // NAME=VALUE, beside this process's own
  std::string folder;
  std::string log;                // optional: a file that the output is added to
  bool timed = false;             // waits until no other program of this workspace is left
  std::int64_t memory_bytes = 0;  // 0 for no limit

  auto fields(this auto& self) {
    return std::tie(self.arguments, self.environment, self.folder, self.log, self.timed, self.memory_bytes);
  }
};

struct Aftermath {
  std::string failure;  // empty after exit status 0; or "ended by exit status 3"
  double nanoseconds = 0;
  // Of each, at least the last MiB.
  std::string standard_output;
  std::string output;  // with stderr
  // Of its largest process, which is at least the size of the keeper that it began as.
  std::int64_t peak_bytes = 0;

  auto fields(this auto& self) {
    return std::tie(self.failure, self.nanoseconds, self.standard_output, self.output, self.peak_bytes);
  }
};

// A worker's companion process, which is the ancestor of all that it runs, daemons included. It lies outside the
// worker's process group, so when the worker is killed, it is still there to kill them.
class Keeper {
 public:
  explicit Keeper(const std::filesystem::path& workspace);

  // Returns when the program has ended, and whatever it left running has been killed.
  Aftermath run(const Invocation& invocation) const;

 private:
  Descriptor channel_;
};

}  // namespace tensmith::problems
