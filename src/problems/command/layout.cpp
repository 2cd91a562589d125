#include "problems/command/layout.h"

#include <unistd.h>

#include <algorithm>
#include <deque>
#include <set>

#include "base/error.h"
#include "base/files.h"

namespace tensmith::problems {
namespace {

namespace fs = std::filesystem;

class CopyPlanner {
 public:
  explicit CopyPlanner(const CopyRequest& request)
      : request_(request),
        entries_left_(request.builds ? 20'000 : 1000),
        bytes_left_(request.builds ? 1 << 30 : 32 << 20) {
    add_way(request.folder);
    for (const fs::path& file : request.essential) add_way(file);
    for (const fs::path& path : request.left_out) add_way(path.parent_path());
  }

  std::vector<CopyEntry> plan() && {
    for (folders_.emplace_back("/"); !folders_.empty(); folders_.pop_front()) add_folder(folders_.front());
    return std::move(entries_);
  }

 private:
  using Kind = CopyEntry::Kind;

  void add_way(fs::path path) {
    while (ways_.insert(path).second) path = path.parent_path();
  }

  bool is_to_be_copied(const fs::path& path) const {
    std::error_code missing;
    const bool tooling = path.filename() == ".git" || fs::exists(path / "pyvenv.cfg", missing);
    return lies_in(path, request_.folder) && !tooling && access(path.c_str(), R_OK) == 0 &&
           std::ranges::none_of(request_.shared, [&](const fs::path& shared) { return lies_in(path, shared); });
  }

  bool take(std::uintmax_t amount, std::uintmax_t& left, const fs::path& path) const {
    if (amount > left && request_.builds) {
      reject(
          "{} is too large to copy for each build: {} takes it past 20000 files or 1 GiB. List what no step writes "
          "to in `shared`",
          request_.folder.string(), path.lexically_relative(request_.folder).string());
    }
    if (amount > left) return false;
    left -= amount;
    return true;
  }

  void add_folder(const fs::path& folder) {
    constexpr std::size_t most_neighbours = 500;
    std::error_code unreadable;
    std::set<fs::path> contents(fs::directory_iterator(folder, unreadable), {});
    if (!ways_.contains(folder) && !take(contents.size(), entries_left_, folder)) return link(folder, folder);
    entries_.push_back({Kind::folder, folder});
    const auto holds = [&](const fs::path& file) { return file.parent_path() == folder; };
    if (contents.size() > most_neighbours && !lies_in(folder, request_.folder) &&
        std::ranges::none_of(request_.essential, holds)) {
      contents.clear();
    }
    for (const fs::path& way : ways_) {
      if (way != folder && holds(way)) contents.insert(way);
    }
    for (const fs::path& path : contents) add(path);
  }

  void add(const fs::path& path) {
    std::error_code gone;
    const bool on_a_way = ways_.contains(path);
    // Python would take a cached module for a patched one of the same size and second.
    if (!on_a_way && (path.filename() == "__pycache__" || std::ranges::contains(request_.left_out, path))) return;
    const fs::file_status status = fs::symlink_status(path, gone);
    if (fs::is_symlink(status)) {
      const fs::path target = fs::weakly_canonical(path, gone);
      const bool to_the_copy = ways_.contains(target) || lies_in(target, request_.folder);
      if (!gone) link(path, to_the_copy ? target.lexically_relative(path.parent_path()) : target);
    } else if (fs::is_regular_file(status) &&
               (on_a_way || (is_to_be_copied(path) && take(fs::file_size(path, gone), bytes_left_, path)))) {
      entries_.push_back({Kind::file, path});
    } else if (on_a_way || (fs::is_directory(status) && is_to_be_copied(path))) {
      folders_.push_back(path);
    } else {
      link(path, path);
    }
  }

  void link(const fs::path& path, const fs::path& target) { entries_.push_back({Kind::link, path, target}); }

  const CopyRequest& request_;
  std::uintmax_t entries_left_;
  std::uintmax_t bytes_left_;
  std::set<fs::path> ways_;  // what must be real in the copy, and the folders above it
  std::deque<fs::path> folders_;
  std::vector<CopyEntry> entries_;
};

}  // namespace

std::vector<CopyEntry> plan_copy(const CopyRequest& request) { return CopyPlanner(request).plan(); }

void make_copy(const std::vector<CopyEntry>& entries, const fs::path& source, const fs::path& root) try {
  for (const auto& [kind, path, target] : entries) {
    const fs::path copy = below(root, path);
    if (kind == CopyEntry::Kind::folder) fs::create_directory(copy);
    if (kind == CopyEntry::Kind::link) fs::create_symlink(target, copy);
    if (kind != CopyEntry::Kind::file) continue;
    std::error_code error;
    const fs::path original = below(source, path);
    if (fs::copy_file(original, copy, error)) fs::last_write_time(copy, fs::last_write_time(original, error), error);
    // Other programs' temporary files come and go.
    if (error && error != std::errc::no_such_file_or_directory) throw fs::filesystem_error("", copy, error);
  }
} catch (const fs::filesystem_error& error) {
  fail("cannot make {}: {}; set TMPDIR to another folder", error.path1().string(), error.code().message());
}

}  // namespace tensmith::problems
