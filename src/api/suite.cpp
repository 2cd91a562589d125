#include "api/suite.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <random>

#include "api/evidence.h"
#include "api/groups.h"
#include "api/inspect.h"
#include "api/report.h"
#include "api/shared_reference.h"
#include "api/tune.h"
#include "base/error.h"
#include "formats/suite.h"
#include "report/json.h"
#include "report/text.h"
#include "space/json.h"
#include "tune/breadth.h"
#include "tune/search.h"

namespace tensmith::api {
namespace {

class Suite {
 public:
  explicit Suite(const SuiteOptions& options)
      : options_(options),
        groups_(options.file.empty() ? formats::default_suite() : formats::read_suite(options.file)) {
    if (options.trials.space != "all") lanes_.push_back(options.trials);
    for (std::size_t i = 0; options.trials.space == "all" && i < tuner::breadth_names.size(); ++i) {
      TuneOptions& lane = lanes_.emplace_back(options.trials);
      lane.space = tuner::breadth_names[i];
      lane.database = options.output / (lane.space + ".db");
    }
    std::ranges::for_each(lanes_, tuner::validate);
    for (const formats::SuiteGroup& group : groups_) sections_.push_back({group.title});
    for (std::size_t g = 0; g < groups_.size(); ++g) {
      for (const formats::SuiteVariant& variant : groups_[g].variants) open(g, variant);
    }
  }

  std::vector<std::string> run() {
    const auto stage = [&](std::string_view name, void (Suite::*step)(const Entry&)) {
      stage_ = name;
      if (!options_.stage.empty() && options_.stage != name) return false;
      for (const Entry& entry : entries_) attempt(entry.group, entry.named.problem, [&] { (this->*step)(entry); });
      return !is_interrupted();
    };
    stage("space", &Suite::show_space);
    stage("tune", &Suite::tune_entry);
    stage("verify", &Suite::verify_entry);
    if (stage("report", &Suite::add_entrant)) write_files();
    return faults_;
  }

 private:
  // One variant, in one size of space.
  struct Entry {
    std::size_t group;
    std::string name;
    NamedSubject named;
    const TuneOptions* lane;
  };

  bool is_interrupted() const { return options_.trials.interrupted && options_.trials.interrupted(); }

  void open(std::size_t group, const formats::SuiteVariant& variant) {
    attempt(group, variant.problem, [&] {
      const problems::Subject subject = problems::open(variant.problem, {options_.device, options_.trials.threads});
      for (const TuneOptions& lane : lanes_) {
        const std::string prefix = groups_[group].variants.size() > 1 ? variant.name + ", " : "";
        entries_.push_back(
            {group, lanes_.size() > 1 ? prefix + lane.space : variant.name, {variant.problem, subject}, &lane});
      }
    });
  }

  void attempt(std::size_t group, const std::string& problem, const std::function<void()>& step) try {
    if (!is_interrupted()) step();
  } catch (const Error& error) {
    if (is_interrupted()) return;
    const std::string_view message = error.what();
    faults_.push_back(message.starts_with(problem) ? std::string(message) : fmt::format("{}: {}", problem, message));
    sections_[group].faults.push_back(faults_.back());
    if (options_.trials.on_notice) options_.trials.on_notice(faults_.back());
    if (options_.json) show_json(report::json(problem, error), {});
  }

  void show_json(const std::string& line, const space::Json& more) const {
    space::Json object{{"stage", stage_}};
    if (!more.is_null()) object.update(more);
    object.update(space::Json::parse(line));
    options_.on_result(space::dump(object) + "\n");
  }

  void show(const Entry& entry, const auto& result) const {
    const std::string breadth = entry.lane->space.empty() ? "full" : entry.lane->space;
    const std::string& problem = entry.named.problem;
    if (!options_.json)
      return options_.on_result(report::text(lanes_.size() > 1 ? problem + " (" + breadth + ")" : problem, result));
    show_json(report::json(problem, result), {{"group", groups_[entry.group].title}, {"space", breadth}});
  }

  void show_space(const Entry& entry) {
    show(entry, spaces_of(entry.named.subject, entry.lane->threads, entry.lane->space));
  }

  void tune_entry(const Entry& entry) { show(entry, tune(entry.named.subject, *entry.lane)); }

  void verify_entry(const Entry& entry) {
    EvidenceOptions options{.trials = *entry.lane, .seed = seed_};
    const std::string& reference = groups_[entry.group].reference;
    const std::optional<problems::Signature> signature = signature_of(entry.named.subject);
    if (!reference.empty() && signature) {
      if (reference_of_ != entry.group) reference_ = SharedReference(reference, *entry.lane, seed_);
      reference_of_ = entry.group;
      options.groups.emplace_back("shared reference", reference_->arrays_for(*signature));
    } else if (!reference.empty() && options.trials.on_notice) {
      options.trials.on_notice(entry.named.problem +
                               " has no arrays to compare with the reference; its own check stands");
    }
    const auto* problem = std::get_if<tuner::Problem>(&entry.named.subject.content);
    // Recorded results have nothing to run.
    if (problem != nullptr && !std::holds_alternative<tuner::Recipe>(problem->harness)) return;
    const report::Evidence evidence = validate({entry.named}, options);
    const report::Record& record = evidence.records.front();
    if (!record.verdict) throw JobError(record.error + evidence.error);
    show(entry, *record.verdict);
    for (const Check& check : record.verdict->checks) {
      if (check.status != "ok") fail("{} gave `{}`: {}", check.subject, check.status, check.message);
    }
  }

  void add_entrant(const Entry& entry) {
    const store::Store store = store::Store::for_reading(entry.lane->database);
    sections_[entry.group].entrants.push_back(entrant_of(entry.name, entry.named.subject, store, entry.lane->threads));
  }

  void write_files() const {
    const std::filesystem::path page = options_.output / "report.html";
    write_report(sections_, {page, options_.output / "convergence.svg", options_.output / "trials.csv"});
    options_.json ? show_json("{}", {{"report", page.string()}})
                  : options_.on_result("report: " + page.string() + "\n");
  }

  const SuiteOptions& options_;
  const std::vector<formats::SuiteGroup> groups_;
  const std::uint64_t seed_ = std::random_device()();
  std::vector<TuneOptions> lanes_;
  std::vector<Entry> entries_;
  std::string_view stage_ = "open";
  std::optional<SharedReference> reference_;
  std::optional<std::size_t> reference_of_;  // which group's that is
  std::vector<report::Section> sections_;
  std::vector<std::string> faults_;
};

}  // namespace

std::vector<std::string> run_suite(const SuiteOptions& options) {
  if (!options.stage.empty() && !std::ranges::contains(suite_stages, options.stage))
    reject("there is no stage called '{}'; choose one of {}", options.stage, fmt::join(suite_stages, ", "));
  std::error_code missing;
  if (std::filesystem::exists(options.output, missing) && !std::filesystem::is_directory(options.output, missing))
    reject("{} is not a folder", options.output.string());
  return Suite(options).run();
}

}  // namespace tensmith::api
