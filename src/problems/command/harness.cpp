#include "problems/command/harness.h"

#include <fmt/ranges.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <map>
#include <random>
#include <sstream>

#include "base/bytes.h"
#include "base/files.h"
#include "formats/pypto.h"
#include "formats/score.h"
#include "problems/command/keeper.h"
#include "tune/protocol.h"
#include "tune/statistics.h"

namespace tensmith::problems {
namespace {

namespace fs = std::filesystem;
using tuner::Status;

// A configuration's own folder, after its build. This is the artifact.
struct BuiltCopy {
  CommandOrder order;
  std::string home;
  std::vector<std::string> unread;  // the patched files that no step has opened
  tuner::Audit latest_run;          // without its value

  fs::path root() const { return fs::path(home) / "copy"; }

  auto fields(this auto& self) { return std::tie(self.order, self.home, self.unread); }
};

// Notices which of the unread files are opened during its life.
class OpenWatch {
 public:
  explicit OpenWatch(const BuiltCopy& built) {
    if (!built.unread.empty()) events_ = {inotify_init1(IN_NONBLOCK | IN_CLOEXEC), "watch the patched files"};
    for (const std::string& file : built.unread) {
      const int watch = inotify_add_watch(events_.get(), below(built.root(), file).c_str(), IN_OPEN | IN_ONESHOT);
      if (watch < 0) fail_system_call("watch the patched copy of " + file);
      files_[watch] = file;
    }
  }

  void strike_opened(std::vector<std::string>& unread) const {
    for (inotify_event event{}; !unread.empty() && read(events_.get(), &event, sizeof event) > 0;) {
      if ((event.mask & IN_OPEN) != 0) std::erase(unread, files_.at(event.wd));
    }
  }

 private:
  Descriptor events_;
  std::map<int, std::string> files_;
};

// A compiler says most at the start, and a traceback at the end.
[[noreturn]] void fail_step(Status status, const CommandOrder::Words& step, std::string_view cause,
                            std::string_view output) {
  constexpr std::size_t shown = 3000;
  while (output.ends_with('\n')) output.remove_suffix(1);
  std::string message = fmt::format("`{}` {}{}", fmt::join(step, " "), cause, output.empty() ? "" : ":\n");
  if (output.size() > 2 * shown) {
    message += fmt::format("{}\n...\n", output.substr(0, shown));
    output.remove_prefix(output.size() - shown);
  }
  throw tuner::TrialFailure(status, message + std::string(output));
}

void discard(const fs::path& path) {
  std::error_code ignored;
  fs::remove_all(path, ignored);
}

class CommandHarness : public tuner::Harness {
 public:
  explicit CommandHarness(CommandRecipe recipe) : recipe_(std::move(recipe)), keeper_(recipe_.workspace) {}

  std::string build(const space::Knobs& knobs) override {
    std::string bytes;
    for (const space::Value& byte : std::get<space::Tuple>(knobs.at(0).value).items) {
      bytes += static_cast<char>(std::get<std::int64_t>(byte));
    }
    std::string_view rest = bytes;
    return pack(build_copy(unpack<CommandOrder>(rest)));
  }

  std::unique_ptr<tuner::Candidate> load(const std::string& artifact) override;

  // The median of the recipe's number of runs. The check, if it is wanted, follows the first.
  double measure(BuiltCopy& built, bool check) const {
    std::vector<double> values{run_once(built)};
    if (check && !built.order.check.empty()) run_step(built, built.order.check, Status::wrong);
    while (std::ssize(values) < recipe_.runs_per_sample) values.push_back(run_once(built));
    return tuner::median(values);
  }

 private:
  BuiltCopy build_copy(const CommandOrder& order) const {
    BuiltCopy built{order, fmt::format("{}/{:08x}", recipe_.workspace, std::random_device()())};
    try {
      fs::create_directory(built.home);
      fs::create_directory(built.home + "/tmp");
      make_copy(recipe_.entries, recipe_.snapshot, built.root());
      for (std::size_t i = 0; i < recipe_.sources.size(); ++i) {
        const formats::EditedFile& source = recipe_.sources[i];
        const fs::path copy = below(built.root(), source.path);
        const fs::perms permissions = fs::status(copy).permissions();
        replace_file(copy, {formats::edited_text({source.path, source.text, order.edits[i]})});
        fs::permissions(copy, permissions);
        built.unread.push_back(source.path);
      }
      for (const CommandOrder::Words& step : order.build) run_step(built, step, Status::build_failed);
      return built;
    } catch (...) {
      discard(built.home);
      throw;
    }
  }

  // Variables that would lead a program back to the original folder lead to the copy.
  CommandOrder::Words environment_of(const BuiltCopy& built) const {
    CommandOrder::Words variables{"PWD=" + below(built.root(), recipe_.folder).string(),
                                  "TMPDIR=" + built.home + "/tmp"};
    if (const char* python_path = std::getenv("PYTHONPATH")) {
      std::vector<std::string> entries;
      std::istringstream list(python_path);
      for (std::string entry; std::getline(list, entry, ':');) {
        std::error_code missing;
        const fs::path original = entry.starts_with('/') ? fs::canonical(entry, missing) : fs::path();
        const bool copied = !original.empty() && fs::exists(below(built.root(), original), missing);
        entries.push_back(copied ? below(built.root(), original).string() : entry);
      }
      variables.push_back(fmt::format("PYTHONPATH={}", fmt::join(entries, ":")));
    }
    variables.append_range(built.order.environment);
    return variables;
  }

  Aftermath run_step(BuiltCopy& built, const CommandOrder::Words& step, Status failure) const {
    if (step.empty()) throw tuner::TrialFailure(failure, "a step is empty in this configuration");
    const OpenWatch watch(built);
    // Each step has the whole time limit.
    tuner::write_pulse(tuner::pulse_descriptor, tuner::read_pulse(tuner::pulse_descriptor).baseline);
    Aftermath aftermath = keeper_.run({.arguments = step,
                                       .environment = environment_of(built),
                                       .folder = below(built.root(), recipe_.folder),
                                       .log = built.order.log,
                                       .timed = failure == Status::crashed,
                                       .memory_bytes = recipe_.memory_bytes});
    if (!aftermath.failure.empty()) fail_step(failure, step, aftermath.failure, aftermath.output);
    watch.strike_opened(built.unread);
    return aftermath;
  }

  double run_once(BuiltCopy& built) const {
    const fs::path report = recipe_.reading.file.empty() ? fs::path() : below(built.root(), recipe_.reading.file);
    if (!report.empty()) discard(report);
    if (recipe_.reading.kind == Reading::Kind::pypto_log) fs::create_directory(report);
    const Aftermath aftermath = run_step(built, built.order.run, Status::crashed);
    built.latest_run = {.wall_ns = aftermath.nanoseconds, .allocated_bytes = aftermath.peak_bytes};
    try {
      if (!built.unread.empty()) {
        fail(
            "never opened the patched copy of {}, so the parameters had no effect. It must reach that file by a "
            "relative path, not by an absolute one or as an installed package",
            built.unread.front());
      }
      return value_of(aftermath, report);
    } catch (const Error& error) {
      fail_step(Status::wrong, built.order.run, error.what(), aftermath.output);
    }
  }

  double value_of(const Aftermath& aftermath, const fs::path& report) const {
    const auto& [kind, query, file, nanoseconds] = recipe_.reading;
    if (kind == Reading::Kind::wall_time) return aftermath.nanoseconds;
    if (!report.empty() && !fs::exists(report)) fail("did not write {}", report.filename().string());
    const auto text_or = [&](const std::string& printed) { return report.empty() ? printed : read_text(report); };
    const std::optional<double> value =
        kind == Reading::Kind::pattern ? formats::score_by_pattern(query, text_or(aftermath.output))
        : kind == Reading::Kind::json  ? formats::score_in_json(query, text_or(aftermath.standard_output))
                                       : formats::pypto_time_in(report);
    if (!value) fail("reported nothing that matches '{}'", query);
    if (nanoseconds > 0 && !(*value > 0)) fail("reported a time of {}, which no run can take", *value);
    return nanoseconds > 0 ? *value * nanoseconds : *value;
  }

  CommandRecipe recipe_;
  Keeper keeper_;
};

// Owns its folder, so the disk holds only the builds that are in use.
class CommandCandidate : public tuner::Candidate {
 public:
  CommandCandidate(const CommandHarness& harness, BuiltCopy built) : harness_(&harness), built_(std::move(built)) {}
  CommandCandidate(const CommandCandidate&) = delete;
  CommandCandidate& operator=(const CommandCandidate&) = delete;
  ~CommandCandidate() override { discard(built_.home); }

  // A run may take minutes, so the one that is checked also serves as the first sample.
  void check() override { unreported_ = harness_->measure(built_, /*check=*/true); }

  double sample(std::int64_t /*calls*/) override {
    const std::optional<double> value = std::exchange(unreported_, std::nullopt);
    return value ? *value : harness_->measure(built_, /*check=*/false);
  }

  tuner::Audit audit(std::int64_t /*calls*/) override {
    const double value = harness_->measure(built_, /*check=*/true);
    built_.latest_run.value = value;
    return built_.latest_run;
  }

 private:
  const CommandHarness* harness_;
  BuiltCopy built_;
  std::optional<double> unreported_;
};

// A build serves one candidate. A finalist is built again.
std::unique_ptr<tuner::Candidate> CommandHarness::load(const std::string& artifact) {
  std::string_view bytes = artifact;
  const auto built = unpack<BuiltCopy>(bytes);
  std::error_code gone;
  const bool unused = fs::create_directory(built.home + "/used", gone);
  return std::make_unique<CommandCandidate>(*this, unused ? built : build_copy(built.order));
}

}  // namespace

// Knobs travel as JSON, which not every argument would survive as text.
space::Knobs as_knobs(const CommandOrder& order) {
  space::Tuple bytes;
  for (const char byte : pack(order)) bytes.items.emplace_back(std::int64_t{byte});
  return {{"order", bytes}};
}

std::unique_ptr<tuner::Harness> make_command_harness(std::string_view recipe) {
  return std::make_unique<CommandHarness>(unpack<CommandRecipe>(recipe));
}

}  // namespace tensmith::problems
