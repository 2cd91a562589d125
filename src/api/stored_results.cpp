#include "api/stored_results.h"

#include <map>

#include "api/challengers.h"
#include "api/database.h"
#include "base/error.h"
#include "formats/defines.h"
#include "formats/result_table.h"
#include "formats/t4.h"
#include "problems/choice.h"

namespace tensmith::api {
namespace {

// A configuration that was tried again keeps its place, and its last result.
std::vector<store::Trial> latest_trials(const tuner::Problem& problem, const store::Store& store) {
  std::vector<store::Trial> trials;
  std::map<std::string, std::size_t> places;
  for (store::Trial& trial : store.trials(problem.key)) {
    const std::size_t place = places.emplace(space::to_json(trial.knobs), trials.size()).first->second;
    trials.resize(places.size());
    trials[place] = std::move(trial);
  }
  if (trials.empty()) fail("{} has no trials: {}", problem.key.label, store.why_no_winner(problem.key));
  return trials;
}

std::string results_of(const problems::Subject& subject, const tuner::Problem& problem, std::string_view format,
                       const store::Store& store, const std::function<problems::Choice()>& choose) {
  if (format == "t4") return formats::write_t4(latest_trials(problem, store), problem.objective.name);
  if (format == "csv") return formats::write_result_table(latest_trials(problem, store), problem.objective.name);
  const problems::Choice choice = choose();
  if (choice.origin != problems::Choice::Origin::tuned) fail("{} has no winner: {}", problem.key.label, choice.reason);
  if (format == "patch") {
    const auto files = subject.patches ? subject.patches(*choice.knobs) : std::vector<formats::EditedFile>();
    if (files.empty()) reject("{} has no source lines to patch; export json or a header", problem.key.label);
    return formats::unified_diff(files);
  }
  const space::Knobs macros = subject.macros ? subject.macros(*choice.knobs) : *choice.knobs;
  return format == "json" ? space::to_json(macros) + "\n" : "/* Tuned by Tensmith. */\n" + formats::c_defines(macros);
}

}  // namespace

std::string stored_results(const problems::Subject& subject, std::string_view format, const CompileOptions& options) {
  const store::Store store = store::Store::for_reading(options.database);
  if (format == "records") return export_database(store, {subject});
  if (format != "json" && format != "header" && format != "patch" && format != "t4" && format != "csv") {
    reject("there is no format '{}'; choose json, header, patch, t4, csv or records", format);
  }
  if (const auto* problem = std::get_if<tuner::Problem>(&subject.content)) {
    return results_of(subject, *problem, format, store, [&] { return choice_of(*problem, store); });
  }
  const Planned planned(subject, options.threads, options.device);
  if (planned.size() != 1) {
    reject("{} has {} kernels, and a file holds the results of one; `--format records` holds them all", subject.name,
           planned.size());
  }
  return results_of(subject, planned.problem(0), format, store, [&] { return planned.choice(0, store); });
}

}  // namespace tensmith::api
