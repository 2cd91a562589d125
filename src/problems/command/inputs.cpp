#include "problems/command/inputs.h"

#include <unistd.h>

#include <set>
#include <sstream>

#include "base/files.h"
#include "base/hash.h"
#include "space/interpolation.h"

namespace tensmith::problems {
namespace {

namespace fs = std::filesystem;

bool is_file_for(const fs::path& path, int use) {
  std::error_code missing;
  return fs::is_regular_file(path, missing) && access(path.c_str(), use) == 0;
}

class InputFinder {
 public:
  InputFinder(const CommandJob& job, const space::NamedSpace& named, const CommandOrder& usual)
      : job_(job), sizes_(named.sizes), constants_(named.derived.begin(), named.derived.begin() + std::ssize(sizes_)) {
    if (const char* path = std::getenv("PATH")) search_path_ = path;
    for (const std::string& variable : usual.environment) {
      if (variable.starts_with("PATH=")) search_path_ = variable.substr(5);
    }
  }

  void add_step(const CommandJob::Step& step, const CommandOrder::Words& usual, bool follows_a_build) {
    if (usual.empty()) reject("{}: a step has no program", job_.name);
    const std::string& program = usual.front();
    const bool by_path = program.contains('/');
    const fs::path found = by_path ? job_.folder / program : on_search_path(program);
    if (!is_file_for(found, X_OK) && !(by_path && follows_a_build)) {
      space::reject_at(space::formula_of(step.front()).place, "there is no program '{}'{}", program,
                       is_file_for(job_.folder / program, X_OK)   ? fmt::format(" in PATH; write ./{}", program)
                       : is_file_for(job_.folder / program, F_OK) ? ": that file is not executable"
                       : program.contains(' ')                    ? "; give each argument as a string of its own"
                       : by_path                                  ? ""
                                                                  : " in PATH");
    }
    if (!by_path && fixed_text(step.front())) add_file(found);
    for (const Expression& word : step) add_word(word);
  }

  // "data.bin", or "--input=data.bin".
  void add_word(const Expression& word) {
    const std::string text = fixed_text(word).value_or("");
    for (const fs::path name : {text, text.substr(text.find('=') + 1)}) {
      if (!add_file(job_.folder / name) || name.is_absolute()) continue;
      const fs::path file = fs::canonical(job_.folder / name);
      if (fs::file_size(file) < 1 << 20) to_copy_.push_back(file);
    }
  }

  void add_listed(const Expression& listed) {
    const space::Formula formula = space::formula_of(listed);
    const fs::path path = job_.folder / space::Interpolation({}, formula, constants_).text(sizes_);
    std::error_code missing;
    if (add_file(path)) return;
    fs::recursive_directory_iterator entry(path, fs::directory_options::skip_permission_denied, missing);
    if (missing) space::reject_at(formula.place, "cannot read {}: {}", path.string(), missing.message());
    for (; entry != end(entry); ++entry) {
      const fs::path name = entry->path().filename();
      if (name == "__pycache__" || name == ".git") entry.disable_recursion_pending();
      add_file(entry->path());
    }
  }

  NamedInputs finish() const {
    Hasher hasher;
    for (const fs::path& file : files_) hasher.add(file.native(), digest(map_file(file).bytes()));
    return {hasher.digest(), to_copy_, {files_.begin(), files_.end()}};
  }

 private:
  // Nothing if it depends on the configuration.
  std::optional<std::string> fixed_text(const Expression& word) const try {
    return space::Interpolation({}, space::formula_of(word), constants_).text(sizes_);
  } catch (const InputError&) {
    return std::nullopt;
  }

  fs::path on_search_path(const std::string& program) const {
    std::istringstream folders(search_path_);
    for (std::string folder; std::getline(folders, folder, ':');) {
      if (is_file_for(job_.folder / folder / program, X_OK)) return job_.folder / folder / program;
    }
    return {};
  }

  bool add_file(const fs::path& path) {
    if (!is_file_for(path, R_OK)) return false;
    // What lies in these is the kernel's, and changes from one look to the next.
    const fs::path normal = path.lexically_normal();
    if (!lies_in(normal, "/proc") && !lies_in(normal, "/sys") && normal.parent_path() != "/dev") {
      files_.insert(path);
    }
    return true;
  }

  const CommandJob& job_;
  space::Knobs sizes_;
  std::vector<space::Derived> constants_;
  std::string search_path_ = "/bin:/usr/bin";
  std::set<fs::path> files_;
  std::vector<fs::path> to_copy_;
};

}  // namespace

NamedInputs find_inputs(const CommandJob& job, const space::NamedSpace& named, const CommandOrder& usual) {
  InputFinder finder(job, named, usual);
  for (std::size_t i = 0; i < job.build.size(); ++i) finder.add_step(job.build[i], usual.build[i], i > 0);
  finder.add_step(job.run, usual.run, !job.build.empty());
  if (!job.check.empty()) finder.add_step(job.check, usual.check, !job.build.empty());
  for (const auto& variable : job.environment) finder.add_word(variable.second);
  for (const Expression& listed : job.files) finder.add_listed(listed);
  return finder.finish();
}

}  // namespace tensmith::problems
