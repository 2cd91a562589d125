#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "api/export.h"
#include "api/inspect.h"
#include "api/tune.h"
#include "arrays.h"
#include "base/error.h"
#include "bindings.h"
#include "relay.h"
#include "report/text.h"
#include "tune/cluster.h"

namespace tensmith::python {
namespace {

using namespace nb::literals;

// Speaks for a Cluster of _ray.py.
class PythonCluster : public tuner::Cluster {
 public:
  PythonCluster(nb::handle cluster, Relay& relay) : cluster_(cluster), relay_(&relay) {}

  std::size_t open(std::string_view package) override {
    std::size_t width = 0;
    relay_->insist(
        [&] { width = nb::cast<std::size_t>(cluster_.attr("open")(nb::bytes(package.data(), package.size()))); });
    return width;
  }

  void send(const std::vector<std::string>& requests) override {
    relay_->insist([&] {
      nb::list items;
      for (const std::string& request : requests) items.append(nb::bytes(request.data(), request.size()));
      cluster_.attr("send")(items);
    });
  }

  std::optional<std::vector<std::string>> poll() override {
    std::optional<std::vector<std::string>> answers;
    relay_->insist([&] {
      const auto items = nb::cast<std::optional<std::vector<nb::bytes>>>(cluster_.attr("poll")());
      if (!items) return;
      answers.emplace();
      for (const nb::bytes& item : *items) answers->emplace_back(item.c_str(), item.size());
    });
    return answers;
  }

 private:
  nb::handle cluster_;
  Relay* relay_;
};

TuneResult tune_subject(const problems::Subject& subject, TuneOptions options, const nb::dict& inputs,
                        nb::handle observer, nb::handle cluster) {
  for (const auto [name, array] : inputs) {
    options.inputs.resize(1);
    options.inputs[0][nb::cast<std::string>(name)] = tensor_from(array);
  }
  Relay relay(options, observer);
  if (!cluster.is_none()) {
    const auto* problem = std::get_if<tuner::Problem>(&subject.content);
    if (problem != nullptr && (std::holds_alternative<tuner::Recipe>(problem->harness) || !subject.file.empty())) {
      reject("{}: only graphs and Python functions run on Ray; use shard= for this one", problem->key.label);
    }
    options.cluster = std::make_shared<PythonCluster>(cluster, relay);
  }
  return relay.run([&] { return api::tune(subject, options); });
}

std::string explain_subject(const problems::Subject& subject, const CompileOptions& options, bool ir, bool assembly) {
  const nb::gil_scoped_release unlocked;
  return report::text(subject.name, api::explain(subject, {options, ir, assembly}));
}

std::vector<std::filesystem::path> export_subjects(const std::vector<problems::Subject>& subjects,
                                                   const CompileOptions& options, const std::string& name,
                                                   const std::filesystem::path& folder,
                                                   const std::vector<std::string>& targets,
                                                   const std::vector<std::string>& functions) {
  const nb::gil_scoped_release unlocked;
  return api::export_library(subjects, {options, name, folder, targets, functions});
}

void bind_results(nb::module_& module) {
  nb::class_<TunedKernel>(module, "TunedKernel")
      .def_ro("name", &TunedKernel::name)
      .def_ro("trials", &TunedKernel::trials)
      .def_ro("failed", &TunedKernel::failed)
      .def_ro("default_ns", &TunedKernel::default_value)
      .def_ro("best_ns", &TunedKernel::best_value)
      .def_prop_ro("config",
                   [](const TunedKernel& kernel) { return nb::module_::import_("json").attr("loads")(kernel.config); });
  nb::class_<TrialReport>(module, "TrialReport")
      .def_ro("config", &TrialReport::config)
      .def_ro("status", &TrialReport::status)
      .def_ro("value", &TrialReport::value)
      .def_ro("message", &TrialReport::message);
  const auto text = [](const TuneResult& result) { return nb::cast(report::text("tuned", result)).attr("rstrip")(); };
  nb::class_<TuneResult>(module, "TuneResult")
      .def_ro("default_ns", &TuneResult::default_value)
      .def_ro("best_ns", &TuneResult::best_value)
      .def_ro("trials", &TuneResult::trials)
      .def_ro("failed", &TuneResult::failed)
      .def_ro("seconds", &TuneResult::seconds)
      .def_ro("kernels", &TuneResult::kernels)
      .def_ro("device", &TuneResult::device)
      .def_ro("checked", &TuneResult::checked)
      .def_ro("interrupted", &TuneResult::interrupted)
      .def("__repr__", text);
}

}  // namespace

void bind_tuning(nb::module_& module) {
  nb::class_<CompileOptions>(module, "CompileOptions")
      .def(nb::init<>())
      // As a string, because pathlib turns the empty path, which stands for the default, into ".".
      .def_prop_rw(
          "database", [](const CompileOptions& options) { return options.database.string(); },
          [](CompileOptions& options, std::filesystem::path path) { options.database = std::move(path); })
      .def_rw("threads", &CompileOptions::threads)
      .def_rw("device", &CompileOptions::device);
  nb::class_<TuneOptions>(module, "TuneOptions")
      .def(nb::init<>())
      .def_rw("budget", &TuneOptions::budget_seconds)
      .def_rw("trials", &TuneOptions::trials)
      .def_rw("repeats", &TuneOptions::repeats)
      .def_rw("timeout", &TuneOptions::timeout_seconds)
      .def_rw("seed", &TuneOptions::seed)
      .def_rw("strategy", &TuneOptions::strategy)
      .def_rw("space", &TuneOptions::space)
      .def("set_shard", [](TuneOptions& options, int index, int count) { options.shard = {index, count}; })
      .def_rw("database", &TuneOptions::database)
      .def_rw("threads", &TuneOptions::threads)
      .def_rw("device", &TuneOptions::device);
  nb::class_<TuneProgress>(module, "TuneProgress").def("bar", report::progress_bar);
  bind_results(module);
  module.def("tune", tune_subject, "subject"_a, "options"_a, "inputs"_a, "observer"_a, "cluster"_a.none());
  module.def("export_library", export_subjects);
  module.def("explain", explain_subject);
}

}  // namespace tensmith::python
