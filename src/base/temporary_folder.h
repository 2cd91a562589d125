#pragma once

#include <filesystem>

#include "base/descriptor.h"

namespace tensmith {

// A new, private folder under TMPDIR that goes away with this object. Making one removes those of killed processes.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
  Descriptor claim_;  // a lock on the folder, which ends with the process
};

// Removes a temporary folder whose maker has gone. False if it is still in use.
bool remove_if_abandoned(const std::filesystem::path& folder);

}  // namespace tensmith
