#include "api/database.h"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "api/merge.h"
#include "base/temporary_folder.h"
#include "bindings.h"
#include "relay.h"
#include "report/json.h"

namespace tensmith::python {
namespace {

using Subjects = std::vector<problems::Subject>;

std::string list_results(const CompileOptions& place) {
  return report::json(store::Store::for_reading(place.database).entries());
}

std::string merge_results(const std::vector<std::filesystem::path>& files, const Subjects& subjects,
                          TuneOptions options, nb::handle observer) {
  Relay relay(options, observer);
  return relay.run([&] {
    try {
      return report::json(api::merge(api::read_all(files, subjects), options, subjects));
    } catch (const tuner::Interrupted&) {
      return std::string();  // the relay raises what interrupted it
    }
  });
}

std::string import_results(const std::vector<std::filesystem::path>& files,
                           const std::map<std::string, std::string>& settings, const TuneOptions& options) {
  space::Knobs knobs;
  for (const auto& [name, value] : settings) knobs.push_back({name, value});
  return report::json(api::import_records(api::read_all(files, {}, knobs), options));
}

// As bytes, since a patch quotes its source in whatever encoding that has.
nb::bytes export_results(const Subjects& subjects, const std::string& format, const CompileOptions& place,
                         const std::filesystem::path& output) {
  const std::string text = api::export_results(subjects, format, place, output);
  return nb::bytes(text.data(), text.size());
}

std::filesystem::path archive_results(const std::vector<std::string>& names, const CompileOptions& place,
                                      const std::string& device, const std::filesystem::path& folder) {
  return api::archive(place.database, names, {device, place.threads}, folder);
}

// For a `with` statement, whose end removes it.
struct ScratchFolder {
  std::optional<TemporaryFolder> folder;
};

}  // namespace

void bind_database(nb::module_& module) {
  nb::class_<ScratchFolder>(module, "ScratchFolder")
      .def(nb::init())
      .def("__enter__", [](ScratchFolder& scratch) { return scratch.folder.emplace().path(); })
      .def("__exit__", [](ScratchFolder& scratch, const nb::args& /*exception*/) { scratch.folder.reset(); });
  const nb::call_guard<nb::gil_scoped_release> unlocked;
  module.def("list_results", list_results, unlocked);
  module.def("merge_results", merge_results);
  module.def("import_results", import_results, unlocked);
  module.def("export_results", export_results);
  module.def("archive_results", archive_results, unlocked);
}

}  // namespace tensmith::python
