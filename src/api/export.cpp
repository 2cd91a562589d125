#include "api/export.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <set>

#include "api/planned.h"
#include "backend/library.h"
#include "base/error.h"
#include "base/files.h"
#include "formats/c_header.h"
#include "formats/recording.h"

namespace tensmith::api {
namespace {

// The widest first.
std::set<Isa, std::greater<>> isas_named(const std::vector<std::string>& names) {
  const Isa native = host_target().isa;
  std::map<std::string, std::vector<Isa>> known{{"x86-64", {Isa::sse2, Isa::avx2, Isa::avx512}},
                                                {"aarch64", {Isa::neon}},
                                                {"baseline", {native == Isa::neon ? Isa::neon : Isa::sse2}},
                                                {"native", {native}}};
  std::set<Isa, std::greater<>> isas;
  for (const Isa isa : {Isa::sse2, Isa::avx2, Isa::avx512, Isa::neon}) {
    known[std::string(name_of(isa))] = {isa};
    if (names.empty() && host_runs(isa) && isa <= native) isas.insert(isa);
  }
  for (const std::string& name : names) {
    const auto found = known.find(name);
    if (found == known.end()) {
      reject("there is no target '{}'; choose from avx512, avx2, sse2, x86-64, neon, aarch64, baseline and native",
             name);
    }
    isas.insert(found->second.begin(), found->second.end());
  }
  if (isas.contains(Isa::neon) && isas.size() > 1)
    reject("one library cannot hold both x86-64 and AArch64; export two");
  return isas;
}

std::vector<std::string> function_names(const std::vector<problems::Subject>& subjects, const ExportOptions& options) {
  const std::string& name = options.name;
  if (name.empty() || name != formats::c_word(name) || std::isdigit(name[0]) != 0) {
    reject("'{}' is no name for C; use letters, digits and underscores, and start with a letter", name);
  }
  if (!options.functions.empty() && options.functions.size() != subjects.size()) {
    reject("{} functions are named for {} problems; name one for each", options.functions.size(), subjects.size());
  }
  if (options.functions.empty() && subjects.size() == 1) return {name};
  std::vector<std::string> names;
  std::set<std::string> taken;
  for (std::size_t i = 0; i < subjects.size(); ++i) {
    std::string own = std::filesystem::path(subjects[i].name).stem();
    if (std::ranges::count(subjects, subjects[i].name, &problems::Subject::name) > 1) own += fmt::format("_{}", i + 1);
    names.push_back(name + "_" + formats::c_word(options.functions.empty() ? own : options.functions[i]));
    // Their macros are in capitals.
    if (!taken.insert(formats::lower_case(names.back())).second)
      reject("two functions would be called {}; name them with --function", names.back());
  }
  return names;
}

// Adds how it was tuned to `summary`.
backend::Edition edition_of(const problems::Subject& subject, Isa isa, const store::Store& store,
                            const ExportOptions& options, std::string& summary) {
  const auto* graph = std::get_if<graph::Graph>(&subject.content);
  if (graph == nullptr) {
    reject("{}: only graphs become libraries; `db export --format header` gives this one's winner",
           subject.file.string());
  }
  for (const std::string& device : {options.device, subject.origin.device}) {
    if (!device.empty() && device != "cpu")
      reject("{}: only code for CPUs can be exported; leave out the device", subject.name);
  }
  const Planned planned(*graph, subject.name, options.threads, target_for(isa));
  backend::Edition edition{planned.target, planned.plan.executable};
  if (!edition.program.custom_calls.empty())
    reject("{}: a custom op is a call back into this program, so it cannot be exported", subject.name);
  if (edition.program.length != 0)
    reject("{}: an exported function has fixed shapes; trace it without any_length", subject.name);
  int tuned = 0;
  for (std::size_t i = 0; i < planned.size(); ++i) {
    const problems::Choice choice = planned.choice(i, store);
    if (choice.origin == problems::Choice::Origin::tuned) {
      ++tuned;
    } else if (options.require_tuned && isa == host_target().isa) {
      fail("{}: {}. Run `tensmith tune`, or leave out --require-tuned", planned.problem(i).key.label, choice.reason);
    }
    const auto generator = problems::generator_for(planned.kernel(i));
    edition.kernels.push_back(generator->emit(choice.knobs ? problems::settings_of(*generator, *choice.knobs)
                                                           : codegen::default_settings(*generator)));
  }
  summary +=
      fmt::format("; {}, threads={}: {} of {} kernels tuned", name_of(isa), planned.threads, tuned, planned.size());
  return edition;
}

}  // namespace

std::vector<std::filesystem::path> export_library(const std::vector<problems::Subject>& subjects,
                                                  const ExportOptions& options) {
  if (subjects.empty()) reject("there is nothing to export");
  const std::vector<std::string> names = function_names(subjects, options);
  const auto isas = isas_named(options.targets);
  const store::Store store = store::Store::for_reading(options.database);
  std::vector<backend::LibraryFunction> functions;
  std::vector<formats::CFunction> declared;
  for (std::size_t i = 0; i < subjects.size(); ++i) {
    const problems::Subject& subject = subjects[i];
    std::string summary =
        subject.origin.folder.empty() && !subject.origin.text.empty() ? subject.origin.text : subject.name;
    backend::LibraryFunction& function = functions.emplace_back(backend::LibraryFunction{names[i]});
    for (const Isa isa : isas) function.editions.push_back(edition_of(subject, isa, store, options, summary));
    const runtime::Executable& program = function.editions.front().program;
    const bool in_place =
        std::ranges::all_of(function.editions, [](const auto& edition) { return edition.program.in_place; });
    declared.push_back(
        {names[i], summary, program.inputs, program.outputs, backend::workspace_bytes(function), in_place});
  }
  const std::string library = backend::static_library(functions);

  std::error_code error;
  std::filesystem::create_directories(options.folder, error);
  if (error) reject("{}: cannot create the output folder: {}", options.folder.string(), error.message());
  std::vector files{options.folder / (options.name + ".h"), options.folder / ("lib" + options.name + ".a")};
  if (std::filesystem::exists(files[0]) && !map_file(files[0]).bytes().starts_with(formats::c_header_mark)) {
    reject("{} was not made by Tensmith, and would be overwritten; choose another name or folder", files[0].string());
  }
  replace_file(files[1], {library});
  replace_file(files[0], {formats::c_header(options.name, declared)});
  return files;
}

}  // namespace tensmith::api
