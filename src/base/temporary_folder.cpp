#include "base/temporary_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cstdlib>

#include "base/error.h"

namespace tensmith {
namespace {

int open_folder(const std::filesystem::path& folder) {
  return open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

// Machines may share a TMPDIR, but they do not see each other's locks on a folder.
std::string temporary_prefix() {
  utsname system{};
  uname(&system);
  return fmt::format("tensmith-scratch-{}-", system.nodename);
}

}  // namespace

TemporaryFolder::TemporaryFolder() {
  std::error_code missing;
  const std::filesystem::path named = std::filesystem::temp_directory_path(missing);
  const std::filesystem::path parent = std::filesystem::absolute(missing ? "/tmp" : named);
  const std::string prefix = parent / temporary_prefix();
  const std::string pattern = prefix + "XXXXXX";
  for (const std::filesystem::path& other : std::filesystem::directory_iterator(parent, missing)) {
    if (other.native().starts_with(prefix) && other.native().size() == pattern.size()) remove_if_abandoned(other);
  }
  // Until it is claimed, another process may take the new folder for an abandoned one.
  while (!std::filesystem::exists(path_)) {
    std::string name = pattern;
    if (mkdtemp(name.data()) == nullptr) fail_system_call("create " + name + " (set TMPDIR to another folder)");
    path_ = name;
    const int folder = open_folder(path_);
    if (folder < 0 && errno == ENOENT) continue;
    claim_ = {folder, "open " + name};
    TEMP_FAILURE_RETRY(flock(folder, LOCK_EX));
  }
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

bool remove_if_abandoned(const std::filesystem::path& folder) {
  const int number = open_folder(folder);
  if (number < 0) return true;
  const Descriptor owner(number, "open a folder");
  struct stat facts{};
  if (fstat(number, &facts) != 0 || facts.st_uid != geteuid() || flock(number, LOCK_EX | LOCK_NB) != 0) return false;
  std::error_code ignored;
  std::filesystem::remove_all(folder, ignored);
  return true;
}

}  // namespace tensmith
