// The `db` commands.

#include "api/database.h"

#include <unistd.h>

#include "api/merge.h"
#include "base/files.h"
#include "cli/commands.h"
#include "cli/terminal.h"
#include "report/json.h"
#include "report/text.h"

namespace tensmith::cli {
namespace {

ExitStatus show_list(const Arguments& arguments, const auto& items) {
  print_result(arguments.json ? report::json(items) : report::text(items));
  return done;
}

}  // namespace

ExitStatus list_database(const Arguments& arguments) {
  return show_list(arguments, store::Store::for_reading(arguments.options.database).entries());
}

ExitStatus export_results(const Arguments& arguments) {
  const TuneOptions& options = arguments.options;
  const std::string text =
      api::export_results(open_all(arguments), arguments.format, {options.database, options.threads}, arguments.output);
  // A patch must keep every byte of the lines that it quotes.
  if (arguments.output.empty()) isatty(STDOUT_FILENO) == 1 ? print_result(text) : write_all(STDOUT_FILENO, text);
  return done;
}

ExitStatus import_results(const Arguments& arguments) {
  const std::vector<store::Record> records = api::read_all(arguments.files, {}, arguments.recording_settings);
  return show_list(arguments, api::import_records(records, arguments.options));
}

ExitStatus merge_results(const Arguments& arguments) try {
  const std::vector<problems::Subject> subjects = open_all(arguments);
  const std::vector<store::Record> records = api::read_all(arguments.files, subjects, arguments.recording_settings);
  TuneOptions options = arguments.options;
  options.interrupted = was_interrupted;
  defer_interruption();
  return show_list(arguments, api::merge(records, options, subjects));
} catch (const tuner::Interrupted&) {
  print_notice("interrupted; nothing was merged");
  return interrupted;
}

ExitStatus archive_results(const Arguments& arguments) {
  const std::string file = api::archive(arguments.options.database, arguments.problems,
                                        {arguments.device, arguments.options.threads}, arguments.output);
  const space::Knobs facts{{"archive", file}};
  print_result((arguments.json ? space::to_json(facts) : "moved to " + file) + "\n");
  return done;
}

}  // namespace tensmith::cli
