#include "api/files.h"

#include <algorithm>
#include <set>

#include "api/groups.h"
#include "api/planned.h"
#include "base/error.h"
#include "base/stopwatch.h"
#include "formats/npy.h"

namespace tensmith::api {
namespace {

namespace fs = std::filesystem;

const graph::Graph& graph_in(const problems::Subject& subject) {
  const auto* graph = std::get_if<graph::Graph>(&subject.content);
  if (graph == nullptr) reject("{}: this is no tensor graph, so it has no inputs and outputs", subject.file.string());
  return *graph;
}

// An output's name comes from the problem's file, so it must not lead out of the folder.
std::vector<std::pair<Port, fs::path>> files_for(const std::vector<Port>& outputs, const fs::path& folder) {
  std::vector<std::pair<Port, fs::path>> files;
  std::set<std::string> taken;
  for (const Port& port : outputs) {
    std::string name = port.name + ".npy";
    std::ranges::replace_if(name, [](char letter) { return letter == '/' || letter == '\0'; }, '_');
    if (!taken.insert(name).second) reject("two outputs would both be written to {}; rename one", name);
    files.emplace_back(port, folder / name);
  }
  return files;
}

}  // namespace

report::RunFacts run_on_files(const problems::Subject& subject, const RunOptions& options) {
  graph_in(subject);
  const Planned planned(subject, options.threads, options.device);
  const store::Store store = store::Store::for_reading(options.database);
  report::RunFacts facts{.outputs = files_for(planned.plan.executable.outputs, options.output_folder)};
  for (std::size_t i = 0; i < planned.size() && facts.tuned; ++i) {
    const problems::Choice choice = planned.choice(i, store);
    facts.tuned = choice.origin == problems::Choice::Origin::tuned;
    if (options.require_tuned && !facts.tuned) {
      fail("{}: {}. Run `tensmith tune`, or leave out --require-tuned", planned.problem(i).key.label, choice.reason);
    }
  }
  const std::vector<Tensor> inputs = arrange_inputs(planned.plan.executable.inputs, first_inputs(options.inputs));

  const Prepared program = Program(std::make_shared<runtime::Executable>(planned.build(store))).prepare();
  const std::vector<Tensor> outputs = program.make_outputs();
  facts.nanoseconds = nanoseconds_per_call(1, [&] { program.run(inputs, outputs); });

  std::error_code error;
  fs::create_directories(options.output_folder, error);
  if (error) reject("{}: cannot create the output folder: {}", options.output_folder.string(), error.message());
  for (std::size_t i = 0; i < outputs.size(); ++i) formats::write_npy(facts.outputs[i].second, outputs[i]);
  return facts;
}

std::map<std::string, Tensor> read_input_set(const fs::path& file, const std::vector<problems::Subject>& subjects) {
  const problems::Arrays arrays = formats::read_npz(file);
  problems::Arrays inputs;
  for (const problems::Subject& subject : subjects) {
    graph_in(subject);
    inputs = sort_arrays(file, arrays, subject, *signature_of(subject)).inputs;
  }
  return inputs;
}

std::map<std::string, Tensor> first_inputs(const std::map<std::string, fs::path>& files,
                                           const std::vector<fs::path>& sets) {
  if (files.empty() && !sets.empty()) return formats::read_npz(sets[0]);
  std::map<std::string, Tensor> named;
  for (const auto& [name, file] : files) named[name] = formats::read_npy(file);
  return named;
}

}  // namespace tensmith::api
