#include "problems/pypto.h"

#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>

#include "base/files.h"
#include "formats/pypto_results.h"
#include "problems/command/problem.h"
#include "store/store.h"

namespace tensmith::problems {
namespace {

namespace fs = std::filesystem;

space::TileBuffers buffers_from(const fs::path& path, const formats::Overrides& settings) {
  space::TileBuffers buffers;
  for (const auto& [name, typed] : settings) {
    std::int64_t* bytes = name == "l0a"   ? &buffers.a
                          : name == "l0b" ? &buffers.b
                          : name == "l0c" ? &buffers.c
                          : name == "l1"  ? &buffers.l1
                                          : nullptr;
    if (bytes == nullptr) reject("{} has no setting '{}'; it has l0a, l0b, l0c and l1", path.string(), name);
    const auto [end, error] = std::from_chars(typed.data(), typed.data() + typed.size(), *bytes);
    if (error != std::errc() || *end != '\0' || *bytes < 1) reject("{}={}: give a number of bytes", name, typed);
  }
  return buffers;
}

space::NamedSpace pypto_space(const formats::PyptoConfig& config) {
  space::NamedSpace named;
  for (const auto& [name, listed] : config.parameters) {
    space::Parameter parameter{name};
    for (const space::Value& value : listed) {
      if (!std::ranges::contains(parameter.values, value)) parameter.values.push_back(value);
    }
    named.space.add(std::move(parameter));
  }
  return named;
}

// As an Expression that stands for itself. An absolute path into the current folder would bypass the copy.
std::string test_argument(std::string word) {
  std::error_code missing;
  const fs::path file = word.starts_with('/') ? fs::canonical(word, missing) : fs::path();
  if (file.extension() == ".py" && lies_in(file, fs::current_path()))
    word = file.lexically_relative(fs::current_path());
  std::string text;
  for (const char letter : word) text.append(letter == '{' || letter == '}' ? 2 : 1, letter);
  return text;
}

// The config does not name the modules that its files import, but most lie beside them.
std::set<fs::path> modules_near(const formats::PyptoConfig& config) {
  std::set<fs::path> folders{fs::absolute(config.test[0]).parent_path()};
  for (const formats::PyptoEntry& entry : config.entries) folders.insert(fs::absolute(entry.file).parent_path());
  std::set<fs::path> modules;
  for (const fs::path& folder : folders) {
    std::error_code missing;
    for (const auto& file : fs::directory_iterator(folder, missing)) {
      if (file.path().extension() == ".py" && access(file.path().c_str(), R_OK) == 0) modules.insert(file.path());
    }
  }
  return modules;
}

CommandJob pypto_job(const fs::path& path, const formats::PyptoConfig& config) {
  const auto written_at = [](const std::string& text, const std::string& where) {
    return space::expression_of({text, space::start_of(where)});
  };
  // A test compiles its kernels before it runs them.
  CommandJob job{.name = path.stem(), .timeout_seconds = 1800};
  const std::string test = path.string() + ": test_name";
  job.run.push_back(written_at("python3", test));
  for (const std::string& word : config.test) job.run.push_back(written_at(test_argument(word), test));
  if (std::error_code missing; !config.test[0].starts_with('-') && !fs::exists(config.test[0], missing)) {
    reject("{}: there is no {} in {}, where the config's paths start", test, config.test[0],
           fs::current_path().string());
  }
  for (const formats::PyptoEntry& entry : config.entries) {
    job.patches.push_back({entry.file, entry.line, written_at(entry.text, entry.where), /*insert=*/true});
  }
  for (const fs::path& module : modules_near(config)) job.files.emplace_back(test_argument(module));
  return job;
}

// Keeps a result folder current, from the stored trials on.
std::shared_ptr<formats::PyptoResults> follow_search(const formats::PyptoConfig& config, const store::Key& key,
                                                     const space::Space& space, TuneOptions& options) {
  if (options.repeats) reject("a PyPTO config sets its own `repeats`; leave out --repeats");
  std::vector<store::Trial> stored = store::Store::for_reading(options.database).trials(key);
  std::erase_if(stored, [&](const store::Trial& trial) { return !space.find(trial.knobs); });
  auto results = std::make_shared<formats::PyptoResults>(config);
  if (std::ranges::any_of(stored, [](const store::Trial& trial) { return trial.value.has_value(); })) {
    for (const store::Trial& trial : stored) results->add(trial);
    results->write();
  }
  options.on_trial = [&folder = *results, next = options.on_trial](const TrialReport& trial) {
    folder.add({.knobs = space::knobs_from_json(trial.config).value(),
                .status = store::status_named(trial.status).value(),
                .value = trial.value,
                .message = trial.message});
    folder.write();
    if (next) next(trial);
  };
  return results;
}

}  // namespace

Subject open_pypto(const fs::path& path, const formats::Overrides& settings) {
  const space::TileBuffers buffers = buffers_from(path, settings);
  const formats::PyptoConfig config = formats::read_pypto(path, buffers);
  const auto current = std::make_shared<std::weak_ptr<formats::PyptoResults>>();
  CommandExtras extras{.reading = Reading{.kind = Reading::Kind::pypto_log, .file = "output", .nanoseconds = 1e3},
                       .runs_per_trial = config.repeats,
                       .left_out = {config.results_folder}};
  extras.patch_texts = [config](const space::Knobs& knobs) {
    std::vector<std::string> texts;
    for (const formats::PyptoEntry& entry : config.entries) texts.push_back(entry.text_for(knobs));
    return texts;
  };
  extras.log = [current](const space::Knobs& knobs) {
    const auto results = current->lock();
    return results ? results->log_of(knobs).string() : "";
  };

  Subject subject = command_subject(pypto_job(path, config), pypto_space(config), extras);
  const auto& problem = std::get<tuner::Problem>(subject.content);
  // One more than there are, so that the search finds that none is left.
  subject.trials = config.combinations() + 1;
  subject.follow = [=, key = problem.key, space = problem.space](TuneOptions& options) {
    const auto results = follow_search(config, key, space, options);
    *current = results;
    if (!options.on_notice) return results;
    if (!config.generated.empty()) {
      options.on_notice(fmt::format("tiles for l0a={},l0b={},l0c={},l1={} bytes\n  {}", buffers.a, buffers.b, buffers.c,
                                    buffers.l1, fmt::join(config.generated, "\n  ")));
    }
    options.on_notice("results are in " + results->folder().string());
    return results;
  };
  return subject;
}

}  // namespace tensmith::problems
