#include "api/export.h"

#include "cli/commands.h"
#include "cli/terminal.h"

namespace tensmith::cli {

ExitStatus export_library(const Arguments& arguments) {
  const api::ExportOptions options{{arguments.options.database, arguments.options.threads},
                                   arguments.name,
                                   arguments.output,
                                   arguments.targets,
                                   arguments.functions,
                                   arguments.require_tuned};
  const auto files = api::export_library(open_all(arguments), options);
  const std::string header = files[0];
  const std::string library = files[1];
  const space::Knobs facts{{"header", header}, {"library", library}};
  print_result((arguments.json ? space::to_json(facts) : "wrote " + header + " and " + library) + "\n");
  return done;
}

}  // namespace tensmith::cli
