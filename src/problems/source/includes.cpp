#include "problems/source/includes.h"

#include <algorithm>
#include <fstream>
#include <set>
#include <sstream>

#include "base/hash.h"

namespace tensmith::problems {
namespace {

namespace fs = std::filesystem;

// What stands in quotes or angle brackets on the preprocessor's lines, so `#define H "a.h"` counts too.
std::vector<std::string> names_in_directives(const std::string& text) {
  std::vector<std::string> names;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    for (std::size_t at = line.find_first_of("\"<", line.find('#')); at != std::string::npos;) {
      const std::size_t end = line.find(line[at] == '<' ? '>' : '"', at + 1);
      if (end == std::string::npos) break;
      names.push_back(line.substr(at + 1, end - at - 1));
      at = line.find_first_of("\"<", end + 1);
    }
  }
  return names;
}

// The paths that a flag may stand for: -Iinclude, --include-path=include, -lmine, helper.c.
std::vector<std::string> paths_in(const std::string& word) {
  if (!word.starts_with('-')) return {word};
  if (word.starts_with("-l")) return {"lib" + word.substr(2) + ".a", "lib" + word.substr(2) + ".so"};
  if (word.contains('=')) return {word.substr(word.find('=') + 1)};
  for (const std::string_view option : {"-I", "-L", "-iquote", "-isystem", "-include"}) {
    if (word.starts_with(option) && word != option) return {word.substr(option.size())};
  }
  return {};
}

class IncludeScan {
 public:
  explicit IncludeScan(std::vector<fs::path> folders) : folders_(std::move(folders)) {}

  void scan(const std::string& text, const fs::path& beside) {
    for (const std::string& name : names_in_directives(text)) {
      add_file(beside / name);
      add_everywhere(name);
    }
  }

  void add_everywhere(const std::string& name) {
    for (const fs::path& folder : folders_) add_file(folder / name);
  }

  Includes finish() const { return {hasher_.digest(), {seen_.begin(), seen_.end()}}; }

 private:
  void add_file(const fs::path& path) {
    std::error_code missing;
    if (!fs::is_regular_file(path, missing) || !seen_.insert(fs::canonical(path)).second) return;
    std::ostringstream stream;
    stream << std::ifstream(path, std::ios::binary).rdbuf();
    const std::string contents = std::move(stream).str();
    hasher_.add(tensmith::digest(contents));
    if (!contents.contains('\0')) scan(contents, path.parent_path());
  }

  std::vector<fs::path> folders_;
  std::set<fs::path> seen_;
  Hasher hasher_;
};

}  // namespace

Includes find_includes(const std::string& text, const std::vector<std::string>& words, std::vector<fs::path> folders) {
  const fs::path current = folders.front();
  std::vector<std::string> names;
  for (const std::string& word : words) {
    names.append_range(names_in_directives("#" + word));
    for (const std::string& path : paths_in(word)) {
      std::error_code missing;
      if (fs::is_directory(current / path, missing)) folders.push_back(current / path);
      names.push_back(path);
    }
  }
  IncludeScan found(std::move(folders));
  found.scan(text, current);
  for (const std::string& name : names) found.add_everywhere(name);
  return found.finish();
}

}  // namespace tensmith::problems
