#include "api/rig.h"

#include <algorithm>

#include "api/challengers.h"
#include "api/groups.h"
#include "api/planned.h"
#include "api/tune.h"
#include "base/bytes.h"
#include "base/files.h"
#include "base/sha256.h"
#include "base/shape.h"
#include "problems/program.h"
#include "tune/search.h"

namespace tensmith::api {
namespace {

namespace fs = std::filesystem;

// Those beside or below the subject's own file go by their path from there, which a copy of the project keeps.
report::Hashes hash_files(const problems::Subject& subject) {
  std::vector<fs::path> paths;
  if (const auto* problem = std::get_if<tuner::Problem>(&subject.content)) paths = problem->sources;
  if (!subject.file.empty()) paths.push_back(subject.file);
  const fs::path folder = fs::weakly_canonical(fs::absolute(subject.file.empty() ? "./" : subject.file)).parent_path();
  report::Hashes files;
  for (const fs::path& path : paths) {
    const fs::path whole = fs::weakly_canonical(fs::absolute(path));
    files[lies_in(whole, folder) ? whole.lexically_relative(folder) : whole] = sha256(map_file(path).bytes());
  }
  return files;
}

std::string sha256_of(const report::Hashes& texts) {
  std::string bytes;
  for (const auto& [name, text] : texts) bytes += pack(name, text);
  return sha256(bytes);
}

// These two enter the device and the knobs, and give the subject's definition.
std::string describe_graph(const graph::Graph& graph, const Planned& planned, const store::Store& store,
                           report::Record& record) {
  record.device = describe(planned.target);
  record.threads = planned.threads;
  for (std::size_t i = 0; i < planned.size(); ++i) {
    const tuner::Problem problem = planned.problem(i);
    const problems::Choice choice = planned.choice(i, store);
    record.tuned &= choice.origin == problems::Choice::Origin::tuned;
    record.knobs[problem.key.label] = space::describe(knobs_of(choice, problem));
  }
  problems::Arrays constants;
  for (const graph::Input& input : graph.inputs) {
    if (input.value) constants[std::to_string(input.node)] = *input.value;
  }
  return pack(graph, api::sha256_of(constants));
}

std::string describe_problem(const tuner::Problem& problem, const store::Store& store, report::Record& record) {
  const problems::Choice choice = choice_of(problem, store);
  record.device = problem.key.device;
  record.threads = problem.key.threads;
  record.tuned = choice.origin == problems::Choice::Origin::tuned;
  record.knobs[problem.key.label] = space::describe(knobs_of(choice, problem));
  record.objective = problem.objective.name;
  record.maximise = problem.objective.maximise;
  record.hashes["compiler"] = sha256(problem.key.version);
  return pack(problem.key.fingerprint, problem.conditions);
}

}  // namespace

Rig::Rig(const NamedSubject& named, const EvidenceOptions& options, std::uint64_t seed)
    : named_(&named),
      options_(&options),
      seed_(seed),
      trial_options_(std::make_unique<TuneOptions>(options.trials)),
      signature_(signature_of(named.subject)) {
  trial_options_->seed = seed;
  const auto* problem = std::get_if<tuner::Problem>(&subject().content);
  if (problem != nullptr && !std::holds_alternative<tuner::Recipe>(problem->harness)) {
    reject("{}: it has no code that a fresh process could run, so there is nothing to validate", named.problem);
  }
  if (!signature_ && (!options.groups.empty() || options.oracle)) {
    reject("{}: it has no arrays that Tensmith could give it, so it takes no inputs and no oracle", named.problem);
  }
  for (const auto& [name, arrays] : options.groups) add_station(name, arrays);
  if (!stations_.empty()) return;
  if (problem != nullptr && !options.oracle) {
    stations_.push_back({{"generated"}, *problem});
  } else {
    add_station("generated", signature_->draw(seed));
  }
}

void Rig::add_station(const std::string& name, problems::Arrays arrays) {
  if (std::ranges::any_of(stations_, [&](const Station& station) { return station.group.name == name; })) {
    reject("two groups are called '{}'; rename one", name);
  }
  problems::Group group = sort_arrays(name, arrays, subject(), *signature_);
  if (options_->oracle) {
    if (!group.expected.empty()) reject("{}: it has expected outputs, and there is an oracle too; give one", name);
    if (group.inputs.size() < signature_->inputs.size()) arrays.merge(signature_->draw(seed_));
    group = sort_arrays(name, arrays, subject(), *signature_);
    for (const auto& [output, tensor] : options_->oracle(group.inputs)) arrays["expected_" + output] = tensor;
    group = sort_arrays(name, arrays, subject(), *signature_);
  }
  stations_.push_back({group, signature_->problem_for(group, options_->tolerance)});
}

report::Record Rig::describe() const {
  const store::Store store = store::Store::for_reading(options_->trials.database);
  report::Record record{.problem = named_->problem, .files = hash_files(subject())};
  const std::string definition =
      graph() != nullptr ? describe_graph(*graph(), Planned(subject(), options_->trials.threads), store, record)
                         : describe_problem(std::get<tuner::Problem>(subject().content), store, record);
  record.hashes["source"] = sha256(definition + sha256_of(record.files));
  record.hashes["winner"] = sha256_of(record.knobs);

  std::int64_t size = 0;
  for (const auto ports : {&problems::Signature::inputs, &problems::Signature::outputs}) {
    for (const Port& port : signature_ ? *signature_.*ports : std::vector<Port>())
      size = std::max(size, element_count(port.shape));
  }
  const Tolerance& tolerance = options_->tolerance;
  report::Hashes inputs;
  report::Hashes oracles;
  for (const auto& [group, problem, executor] : stations_) {
    inputs[group.name] = api::sha256_of(group.inputs);
    oracles[group.name] = sha256(pack(api::sha256_of(group.expected), tolerance.absolute, tolerance.relative));
    record.groups.push_back({group.name,
                             size,
                             options_->groups.empty(),
                             problem.checked,
                             {{"inputs", inputs[group.name]}, {"oracle", oracles[group.name]}}});
  }
  record.hashes["inputs"] = sha256_of(inputs);
  record.hashes["oracle"] = sha256_of(oracles);
  return record;
}

bool Rig::needs_artifact() const {
  return graph() == nullptr ||
         std::ranges::any_of(stations_, [](const Station& station) { return !station.group.expected.empty(); });
}

void Rig::release() {
  for (Station& station : stations_) station.executor.reset();
}

tuner::Executor& Rig::executor(std::size_t group) {
  Station& station = stations_[group];
  const TuneOptions& options = *trial_options_;
  if (!station.executor)
    station.executor = tuner::make_executor(station.problem, options, [&] { tuner::stop_if_interrupted(options); });
  return *station.executor;
}

std::string Rig::build() {
  const store::Store store = store::Store::for_reading(options_->trials.database);
  if (graph() != nullptr) return problems::program_artifact(Planned(subject(), options_->trials.threads).build(store));
  const auto& problem = std::get<tuner::Problem>(subject().content);
  const space::Knobs knobs = knobs_of(choice_of(problem, store), problem);
  const double timeout = trial_options_->timeout_seconds.value_or(problem.timeout_seconds);
  const tuner::Outcome built = executor(0).build({knobs}, timeout).front();
  if (!built.ok())
    fail("{}: {} gave `{}`: {}", named_->problem, space::describe(knobs), store::name_of(built.status), built.message);
  return built.artifact;
}

tuner::Outcome Rig::audit(std::size_t group, const std::string& artifact, tuner::Rounds rounds) {
  const tuner::Problem& problem = stations_[group].problem;
  const bool paired = problem.objective.sampling == tuner::Sampling::paired;
  return executor(group).measure({.artifact = artifact,
                                  .check = false,
                                  .paired = paired,
                                  .rounds = paired ? rounds : tuner::Rounds(),
                                  .audit = true},
                                 trial_options_->timeout_seconds.value_or(problem.timeout_seconds));
}

std::vector<Check> Rig::check_kernels() const {
  TuneOptions options = options_->trials;
  options.repeats.reset();
  bool oracle_covers_all = false;
  for (const Station& station : stations_) {
    if (!options_->groups.empty()) options.inputs.push_back(station.group.inputs);
    oracle_covers_all |= station.group.expected.size() == signature_->outputs.size();
  }
  std::vector<Check> checks = verify(subject(), options, seed_).checks;
  // The reference's bounds grow with a graph's depth, until they say nothing. The user's oracle still does.
  if (oracle_covers_all && !checks.empty() && checks.back().subject == "the whole program" &&
      checks.back().status == "cannot_tell") {
    checks.pop_back();
  }
  return checks;
}

Verdict Rig::check(const std::optional<std::string>& artifact) {
  const auto all_passed = [](const std::vector<Check>& checks) {
    return std::ranges::all_of(checks, [](const Check& check) { return check.status == "ok"; });
  };
  Verdict verdict{.seed = seed_};
  if (graph() != nullptr) verdict.checks = check_kernels();
  for (std::size_t i = 0, count = artifact && all_passed(verdict.checks) ? size() : 0; i < count; ++i) {
    Check& check =
        verdict.checks.emplace_back(Check{"group " + stations_[i].group.name, "", "cannot_tell", "it has no check"});
    if (stations_[i].problem.checked.empty()) continue;
    const tuner::Outcome outcome = audit(i, *artifact, {});
    check.status = store::name_of(outcome.status);
    check.message = outcome.message;
  }
  verdict.passed = all_passed(verdict.checks);
  return verdict;
}

report::Sample Rig::measure(std::size_t group, const std::string& artifact) {
  const Station& station = stations_[group];
  const tuner::Outcome outcome = audit(group, artifact, {.fewest = 1, .most = 51, .seconds = 0.05});
  if (!outcome.ok()) {
    fail("{}: a sample of the group {} gave `{}`: {}", named_->problem, station.group.name,
         store::name_of(outcome.status), outcome.message);
  }
  const bool is_time = station.problem.objective.name.empty();
  return {.group = station.group.name,
          .wall_ns = is_time ? outcome.values.front() : outcome.audit->wall_ns,
          .allocated_bytes = outcome.audit->allocated_bytes,
          .setup_bytes = outcome.audit->setup_bytes,
          .value = is_time ? std::nullopt : std::optional(outcome.values.front())};
}

}  // namespace tensmith::api
