#include "api/database.h"

#include <fcntl.h>
#include <fmt/chrono.h>

#include <algorithm>
#include <cstring>

#include "api/planned.h"
#include "api/stored_results.h"
#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "formats/autotvm.h"
#include "formats/results.h"
#include "graph/canonical.h"
#include "problems/replay.h"
#include "store/schema.h"

namespace tensmith::api {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> stored_fingerprints(const std::vector<store::Entry>& entries, const std::string& name,
                                             const problems::Venue& venue) {
  std::vector<std::string> found;
  const auto find = [&](const auto& wanted) {
    for (const store::Entry& entry : entries) {
      if (wanted(entry.key)) found.push_back(entry.key.fingerprint);
    }
  };
  find([&](const store::Key& key) { return key.label == name || key.fingerprint == name; });
  if (!found.empty()) return found;
  const std::vector<std::string> own = fingerprints_of(problems::open(name, venue));
  find([&](const store::Key& key) { return std::ranges::contains(own, key.fingerprint); });
  if (found.empty()) fail("{}: nothing is stored for it; `tensmith db list` shows what is", name);
  return found;
}

void require_dispensable(const fs::path& output, const std::vector<problems::Subject>& subjects) {
  std::error_code missing;
  if (!fs::exists(output, missing)) return;
  bool needed = store::is_database(output) && fs::file_size(output) > 0;
  for (const problems::Subject& subject : subjects) needed |= fs::equivalent(subject.file, output, missing);
  if (needed) reject("the output would overwrite {}; name another file", output.string());
}

// A log that has grown adds to the same problems.
std::vector<store::Record> autotvm_records(const std::string& text, const fs::path& file) {
  std::vector<store::Record> records;
  for (formats::AutotvmTask& task : formats::read_autotvm(text, file)) {
    const store::Key key{.fingerprint = digest(task.label),
                         .device = task.target,
                         .threads = 0,
                         .version = "AutoTVM",
                         .label = task.label};
    records.push_back(problems::record_of_trials(key, std::move(task.trials)));
  }
  return records;
}

fs::path new_dated_file(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  const std::string stem = fmt::format("results-{:%Y-%m-%d-%H%M%S}", fmt::gmtime(std::time(nullptr)));
  for (int number = 1;; ++number) {
    fs::path path = folder / (number == 1 ? stem + ".db" : fmt::format("{}-{}.db", stem, number));
    if (const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666); file >= 0) {
      const Descriptor closer(file, "create the archive");
      return path;
    }
    if (errno != EEXIST) reject("cannot create {}: {}", path.string(), std::strerror(errno));
  }
}

}  // namespace

std::vector<store::Record> read_records(const fs::path& file, const space::Knobs& settings) {
  if (store::is_database(file)) return store::Store::for_reading(file).records();
  const std::string text = read_text(file);
  if (formats::is_autotvm_log(text)) return autotvm_records(text, file);
  if (formats::is_results_file(text)) return formats::read_results(text, file);
  return {problems::record_of_results(file, settings)};
}

std::vector<std::string> fingerprints_of(const problems::Subject& subject) {
  if (const auto* problem = std::get_if<tuner::Problem>(&subject.content)) return {problem->key.fingerprint};
  const Planned planned(subject, 1);
  std::vector<std::string> fingerprints;
  for (const graph::Graph& kernel : planned.plan.kernels) fingerprints.push_back(graph::digest(kernel));
  return fingerprints;
}

std::vector<store::Record> records_of(std::vector<store::Record> records,
                                      const std::vector<problems::Subject>& subjects) {
  std::vector<std::string> wanted;
  for (const problems::Subject& subject : subjects)
    std::ranges::move(fingerprints_of(subject), std::back_inserter(wanted));
  std::erase_if(records,
                [&](const store::Record& record) { return !std::ranges::contains(wanted, record.key.fingerprint); });
  return records;
}

std::string export_database(const store::Store& store, const std::vector<problems::Subject>& only) {
  if (only.empty()) return formats::write_results(store.records());
  std::vector<store::Record> records = records_of(store.records(), only);
  if (records.empty()) fail("nothing is stored for {}; tune it first", only.front().origin.text);
  return formats::write_results(std::move(records));
}

fs::path archive(const fs::path& database, const std::vector<std::string>& names, const problems::Venue& venue,
                 fs::path folder) {
  const std::vector<store::Entry> entries = store::Store::for_reading(database).entries();
  std::vector<std::string> fingerprints;
  for (const std::string& name : names) {
    std::ranges::move(stored_fingerprints(entries, name, venue), std::back_inserter(fingerprints));
  }
  store::Store store = store::Store::for_writing(database);
  if (folder.empty()) folder = store.path().parent_path() / "archive";
  fs::path file = new_dated_file(folder);
  // It is as private as what it came from.
  fs::permissions(file, fs::status(store.path()).permissions() | fs::perms::owner_write);
  store::Store::for_writing(file);
  store.move_out(fingerprints, file);
  return file;
}

std::vector<store::Record> read_all(const std::vector<fs::path>& files, const std::vector<problems::Subject>& only,
                                    const space::Knobs& settings) {
  std::vector<store::Record> records;
  for (const fs::path& file : files) std::ranges::move(read_records(file, settings), std::back_inserter(records));
  if (only.empty()) return records;
  return records_of(std::move(records), only);
}

std::string export_results(const std::vector<problems::Subject>& subjects, std::string_view format,
                           const CompileOptions& options, const fs::path& output) {
  require_dispensable(output, subjects);
  if (subjects.size() > 1 && format != "records") reject("those are several problems; use the format records");
  if (subjects.empty() && format != "json" && format != "records")
    reject("the format {} is for one problem; name it, or leave the format out for sorted JSON", format);
  std::string text = subjects.size() == 1 ? stored_results(subjects[0], format, options)
                                          : export_database(store::Store::for_reading(options.database), subjects);
  if (!output.empty()) replace_file(output, {text});
  return text;
}

}  // namespace tensmith::api
