#include "api/report.h"

#include <algorithm>
#include <set>

#include "api/database.h"
#include "api/planned.h"
#include "base/error.h"
#include "base/files.h"
#include "formats/autotvm.h"
#include "formats/json_kind.h"
#include "report/analysis.h"
#include "space/walk.h"
#include "tune/breadth.h"

namespace tensmith::api {
namespace {

namespace fs = std::filesystem;
using report::History;
using report::Section;

History stored_history(const store::Key& key, const store::Store& store) {
  return {key, store.winner(key), store.trials(key), store.runs(key)};
}

History history_in(store::Record record) {
  return {std::move(record.key), record.winners.empty() ? std::nullopt : std::optional(record.winners.front()),
          std::move(record.trials), std::move(record.runs)};
}

History counted_history(const tuner::Problem& problem, const store::Store& store) {
  History history = stored_history(problem.key, store);
  history.configurations = space::count_valid(tuner::narrowed(problem, report::latest_text(history, "space")));
  return history;
}

bool holds_results(const fs::path& file) {
  std::error_code missing;
  if (!fs::is_regular_file(file, missing)) return false;
  const fs::path name = formats::lower_case(file.filename());
  const fs::path extension = name.extension() == ".gz" ? name.stem().extension() : name.extension();
  if (extension != ".json") return std::ranges::contains(std::array{".db", ".csv", ".tsv", ".log"}, extension);
  const std::string text = read_text(file);
  if (formats::is_autotvm_log(text)) return true;
  const formats::JsonKind kind = formats::json_kind(text, file);
  return kind != formats::JsonKind::t1 && kind != formats::JsonKind::pypto;
}

// A run that both have counts once.
void add_runs(History& history, History more) {
  std::set<std::string> known;
  for (const store::Trial& trial : history.trials) known.insert(trial.run);
  for (store::Trial& trial : more.trials) {
    if (!known.contains(trial.run)) history.trials.push_back(std::move(trial));
  }
  for (store::Run& run : more.runs) {
    if (!std::ranges::contains(history.runs, run.id, &store::Run::id)) history.runs.push_back(std::move(run));
  }
  if (!history.winner) history.winner = more.winner;
}

void add_history(std::vector<Section>& sections, History history) {
  for (Section& section : sections) {
    for (History& known : section.entrants.front().kernels) {
      if (store::same_problem(known.key, history.key)) return add_runs(known, std::move(history));
    }
  }
  const std::string label = history.key.label;
  sections.emplace_back(Section{label, {{label}}}).entrants.front().kernels.push_back(std::move(history));
}

}  // namespace

report::Entrant entrant_of(const std::string& name, const problems::Subject& subject, const store::Store& store,
                           int threads) {
  if (const auto* problem = std::get_if<tuner::Problem>(&subject.content))
    return {name, {counted_history(*problem, store)}};
  const Planned planned(subject, threads);
  report::Entrant entrant{name};
  for (std::size_t i = 0; i < planned.size(); ++i) {
    // Counting the spaces of a whole model would take minutes.
    const tuner::Problem problem = planned.problem(i);
    entrant.kernels.push_back(planned.size() == 1 ? counted_history(problem, store)
                                                  : stored_history(problem.key, store));
    entrant.kernels.back().launches = planned.launches_of(i);
  }
  return entrant;
}

std::vector<Section> sections_of(const std::vector<std::string>& names, const store::Store& store,
                                 const problems::Venue& venue) {
  std::vector<Section> sections;
  std::vector<std::string> files;
  for (const std::string& name : names) {
    if (holds_results(name)) {
      files.push_back(name);
    } else {
      sections.emplace_back(Section{name})
          .entrants.push_back(entrant_of(name, problems::open(name, venue), store, venue.threads));
    }
  }
  for (const std::string& file : files) {
    for (store::Record& record : read_records(file)) {
      const store::Key key = record.key;
      add_history(sections, history_in(std::move(record)));
      add_history(sections, stored_history(key, store));
    }
  }
  for (Section& section : sections) {
    for (const History& history : section.entrants.front().kernels) {
      if (history.trials.empty() && !history.winner)
        section.faults.push_back(history.key.label + ": " + store.why_no_winner(history.key));
    }
  }
  if (!names.empty()) return sections;
  for (store::Record& record : store.records()) add_history(sections, history_in(std::move(record)));
  return sections;
}

void write_report(const std::vector<Section>& sections, const std::vector<fs::path>& files) {
  std::vector<std::string> texts;
  for (const fs::path& file : files) {
    const std::string kind = formats::lower_case(file.extension());
    if (kind != ".html" && kind != ".htm" && kind != ".svg" && kind != ".csv")
      reject("{}: a report's name ends in .html, .svg or .csv", file.string());
    texts.push_back((kind == ".svg"   ? report::convergence_svg
                     : kind == ".csv" ? report::trials_csv
                                      : report::page)(sections));
  }
  for (std::size_t i = 0; i < files.size(); ++i) {
    std::error_code error;
    fs::create_directories(fs::absolute(files[i]).parent_path(), error);
    if (error) reject("{}: cannot create its folder: {}", files[i].string(), error.message());
    replace_file(files[i], {texts[i]});
  }
}

void report_on(const std::vector<std::string>& names, const std::vector<fs::path>& files, const fs::path& database,
               const problems::Venue& venue) {
  const store::Store store = store::Store::for_reading(database);
  std::vector<fs::path> needed{store.path()};
  for (const std::string& name : names) needed.insert(needed.end(), {name, name.substr(0, name.rfind(':'))});
  for (const fs::path& file : files) {
    std::error_code missing;
    if (std::ranges::any_of(needed, [&](const fs::path& input) { return fs::equivalent(input, file, missing); }))
      reject("the report would overwrite {}, which it is made from; name another file", file.string());
  }
  write_report(sections_of(names, store, venue), files);
}

}  // namespace tensmith::api
