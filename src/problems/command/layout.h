#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <tuple>
#include <vector>

// A private copy of a job's folder. It lies at the original's whole path below some root, and the folders above it hold
// links to their other entries, so a path such as ../data still leads somewhere.
namespace tensmith::problems {

// Every path is canonical.
struct CopyRequest {
  using Paths = std::vector<std::filesystem::path>;

  std::filesystem::path folder;
  Paths essential;  // files that must be copies, inside the folder or not
  Paths shared;
  Paths left_out;  // the folders above each are real ones, so it can be made and removed in the copy
  // What a build writes must never be shared, so then a folder that is too large is rejected. Otherwise, the parts of
  // it that lie deepest are linked.
  bool builds = false;
};

struct CopyEntry {
  enum class Kind : std::uint8_t { folder, file, link };

  Kind kind = Kind::folder;
  std::string path;    // of the original
  std::string target;  // of a link

  auto fields(this auto& self) { return std::tie(self.kind, self.path, self.target); }
};

// Each folder comes before its contents.
std::vector<CopyEntry> plan_copy(const CopyRequest& request);

// Makes the entries below `root`, from the files below `source`. Files keep their times, which `make` goes by.
void make_copy(const std::vector<CopyEntry>& entries, const std::filesystem::path& source,
               const std::filesystem::path& root);

inline std::filesystem::path below(const std::filesystem::path& root, const std::filesystem::path& original) {
  return root / original.relative_path();
}

}  // namespace tensmith::problems
