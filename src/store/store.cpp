#include "store/store.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <ranges>
#include <tuple>

#include "base/error.h"
#include "base/folders.h"
#include "store/schema.h"

namespace tensmith::store {
namespace {

std::filesystem::path resolve(const std::filesystem::path& path) {
  if (!path.empty()) return path;
  if (const char* variable = std::getenv("TENSMITH_DB"); variable != nullptr && *variable != 0) return variable;
  const std::optional<std::filesystem::path> folder = data_folder();
  return folder ? *folder / "results.db" : "";
}

constexpr const char* entry_columns =
    "fingerprint, device, threads, version, family, sizes, label, config, value, default_value, objective";

std::vector<std::int64_t> sizes_in(std::string_view text) {
  std::vector<std::int64_t> sizes;
  for (const auto word : std::views::split(text, ' '))
    std::from_chars(word.data(), word.data() + word.size(), sizes.emplace_back());
  return sizes;
}

// About the ratio of the larger to the smaller, but finite at 0.
double disparity(std::int64_t a, std::int64_t b) {
  return (static_cast<double>(std::max(a, b)) + 0.5) / (static_cast<double>(std::min(a, b)) + 0.5);
}

}  // namespace

std::optional<Winner> Store::read_winner(const Statement& row, int first) {
  std::optional<space::Knobs> knobs = space::knobs_from_json(row.text(first));
  if (!knobs) return std::nullopt;
  return Winner{std::move(*knobs), row.real(first + 1).value_or(0), row.real(first + 2), row.text(first + 3)};
}

Entry Store::read_entry(const Statement& row) const {
  Key key{row.text(0),           row.text(1), static_cast<int>(row.integer(2)), row.text(3), row.text(4),
          sizes_in(row.text(5)), row.text(6)};
  Entry entry{.key = std::move(key), .winner = read_winner(row, 7)};
  if (entry.winner) return entry;
  if (const std::vector<Winner> waiting = challengers(entry.key); !waiting.empty()) entry.winner = waiting.front();
  return entry;
}

// The problems with a winner whose `column` is `value`, other than `key` itself, the most alike first. A family may
// have thousands, so only what ranks them is read of all.
Entries Store::winners_like(Key key, const char* column, std::string value) const {
  if (!connection_ || value.empty()) co_return;
  std::vector<std::tuple<std::int64_t, double, double, std::int64_t, std::int64_t>> ranks;
  Statement candidate = connection_->query(
      fmt::format("SELECT 2 * (device != ?) + (version != ?), threads, sizes, fingerprint != ?, id FROM problems "
                  "WHERE {} = ?",
                  column),
      key.device, key.version, key.fingerprint, value);
  while (candidate.step()) {
    const std::vector<std::int64_t> sizes = sizes_in(candidate.text(2));
    if (sizes.size() != key.sizes.size()) continue;
    const double distance =
        std::ranges::fold_left(std::views::zip_transform(disparity, sizes, key.sizes), 1.0, std::multiplies());
    ranks.emplace_back(candidate.integer(0), disparity(candidate.integer(1), key.threads), distance,
                       candidate.integer(3), candidate.integer(4));
  }
  std::ranges::sort(ranks);

  for (const std::int64_t id : std::views::elements<4>(ranks)) {
    std::optional<Entry> entry;
    // The statement ends here, so that it holds no lock while the caller works.
    if (Statement row = connection_->query(
            fmt::format("SELECT {} FROM problems LEFT JOIN winners ON id = problem WHERE id = ?", entry_columns), id);
        row.step()) {
      entry = read_entry(row);
    }
    if (entry && entry->winner && !same_problem(entry->key, key)) co_yield std::move(*entry);
  }
}

bool same_problem(const Key& a, const Key& b) {
  return a.fingerprint == b.fingerprint && describe_difference(a, b).empty();
}

std::string describe_difference(const Key& stored, const Key& wanted) {
  std::string text;
  const auto add = [&](const std::string& part) { text += (text.empty() ? "" : ", ") + part; };
  if (stored.device != wanted.device) add("on " + stored.device);
  if (stored.threads != wanted.threads)
    add(fmt::format("with {} thread{}", stored.threads, stored.threads == 1 ? "" : "s"));
  if (stored.version != wanted.version)
    add(fmt::format("by generator version {}, not {}", stored.version, wanted.version));
  return text;
}

Store::Store(std::filesystem::path path, std::optional<Connection> connection)
    : path_(std::move(path)), connection_(std::move(connection)) {}

Store Store::for_reading(const std::filesystem::path& path) {
  const std::filesystem::path file = resolve(path);
  return {file, open_existing(file)};
}

Store Store::for_writing(const std::filesystem::path& path) {
  const std::filesystem::path file = resolve(path);
  if (file.empty()) reject("there is no home folder to store results in; name a file with --db or TENSMITH_DB");
  return {file, open_writable(file)};
}

std::optional<Winner> Store::winner(const Key& key) const {
  if (!connection_) return std::nullopt;
  Statement row =
      connection_->query("SELECT config, value, default_value, objective FROM winners WHERE problem = ?", id_of(key));
  return row.step() ? read_winner(row, 0) : std::nullopt;
}

std::string Store::why_no_winner(const Key& key) const {
  if (!connection_) return "never tuned";
  if (!challengers(key).empty()) return "its merged winner has not been checked here";
  Entries others = winners_like(key, "fingerprint", key.fingerprint);
  if (const auto other = others.begin(); other != others.end())
    return "tuned only " + describe_difference((*other).key, key);
  Entries namesakes = winners_like(key, "label", key.label);
  const bool edited = namesakes.begin() != namesakes.end();
  return edited ? "tuned only with another definition under this name" : "never tuned";
}

Entries Store::nearest(Key key) const {
  constexpr int most = 16;
  co_yield std::ranges::elements_of(winners_like(key, "family", key.family) | std::views::take(most));
}

std::vector<Trial> Store::trials(const Key& key) const {
  std::vector<Trial> trials;
  if (!connection_) return trials;
  Statement row = connection_->query(
      "SELECT config, status, value, baseline, cost, message, conditions, run, seconds, created, merged "
      "FROM trials WHERE problem = ? ORDER BY merged DESC, id",
      id_of(key));
  while (row.step()) {
    std::optional<space::Knobs> knobs = space::knobs_from_json(row.text(0));
    const std::optional<Status> status = status_named(row.text(1));
    if (!knobs || !status) continue;
    trials.push_back({std::move(*knobs), *status, row.real(2), row.real(3), row.real(4), row.text(5), row.text(6),
                      row.text(7), row.real(8), row.text(9), row.integer(10) != 0});
  }
  return trials;
}

bool Store::has_failed(const Key& key, const space::Knobs& knobs) const {
  if (!connection_) return false;
  return connection_
      ->query("SELECT 1 FROM trials WHERE problem = ? AND config = ? AND status != 'ok'", id_of(key),
              space::to_json(knobs))
      .step();
}

std::vector<Entry> Store::entries() const {
  std::vector<Entry> entries;
  if (!connection_) return entries;
  Statement row = connection_->query(fmt::format(
      "SELECT {}, total, failed FROM problems LEFT JOIN winners ON id = problem "
      "LEFT JOIN (SELECT problem AS tried, count(*) AS total, sum(status != 'ok') AS failed FROM trials GROUP BY 1) "
      "ON id = tried ORDER BY id",
      entry_columns));
  while (row.step()) {
    entries.push_back(read_entry(row));
    entries.back().trials = row.integer(11);
    entries.back().failed = row.integer(12);
  }
  return entries;
}

std::vector<Run> Store::runs(const Key& key) const {
  std::vector<Run> runs;
  if (!connection_) return runs;
  Statement row = connection_->query("SELECT id, notes FROM runs WHERE problem = ? ORDER BY rowid", id_of(key));
  while (row.step()) runs.push_back({row.text(0), space::knobs_from_json(row.text(1)).value_or(space::Knobs())});
  return runs;
}

Origin Store::origin(const Key& key) const {
  if (!connection_) return {};
  Statement row = connection_->query("SELECT text, folder, device FROM origins WHERE problem = ?", id_of(key));
  return row.step() ? Origin{row.text(0), row.text(1), row.text(2)} : Origin();
}

std::int64_t Store::id_of(const Key& key) const {
  Statement row =
      connection_->query("SELECT id FROM problems WHERE fingerprint = ? AND device = ? AND threads = ? AND version = ?",
                         key.fingerprint, key.device, std::int64_t{key.threads}, key.version);
  return row.step() ? row.integer(0) : 0;
}

std::int64_t Store::id_for_writing(const Key& key) {
  ensure(connection_.has_value(), "writing to a store that was opened for reading");
  if (const std::int64_t id = id_of(key); id != 0) return id;
  std::string sizes;
  for (const std::int64_t size : key.sizes) sizes += fmt::format("{}{}", sizes.empty() ? "" : " ", size);
  connection_
      ->query("INSERT INTO problems VALUES (NULL, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING", key.fingerprint,
              key.device, std::int64_t{key.threads}, key.version, key.family, sizes, key.label)
      .step();
  return id_of(key);
}

void Store::add_trials(const Key& key, const std::vector<Trial>& trials) {
  const std::int64_t id = id_for_writing(key);
  connection_->in_transaction([&] {
    for (const Trial& trial : trials) {
      connection_
          ->query(
              "INSERT INTO trials (problem, config, status, value, baseline, cost, message, conditions, run, seconds, "
              "merged, created) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, coalesce(nullif(?, ''), CURRENT_TIMESTAMP))",
              id, space::to_json(trial.knobs), name_of(trial.status), trial.value, trial.baseline, trial.cost,
              trial.message, trial.conditions, trial.run, trial.seconds, std::int64_t{trial.merged}, trial.created)
          .step();
    }
  });
}

void Store::set_winner(const Key& key, const Winner& winner) {
  const std::int64_t id = id_for_writing(key);
  connection_
      ->query("REPLACE INTO winners (problem, config, value, default_value, objective) VALUES (?, ?, ?, ?, ?)", id,
              space::to_json(winner.knobs), std::optional(winner.value), winner.default_value, winner.objective)
      .step();
}

void Store::forget_winner(const Key& key) {
  const std::int64_t id = id_for_writing(key);
  connection_->query("DELETE FROM winners WHERE problem = ?", id).step();
}

void Store::set_run(const Key& key, const Run& run) {
  const std::int64_t id = id_for_writing(key);
  connection_
      ->query("INSERT INTO runs VALUES (?, ?, ?) ON CONFLICT (problem, id) DO UPDATE SET notes = excluded.notes", id,
              run.id, space::to_json(run.notes))
      .step();
}

void Store::set_origin(const Key& key, const Origin& origin) {
  if (origin.text.empty() || origin == this->origin(key)) return;
  const std::int64_t id = id_for_writing(key);
  connection_->query("REPLACE INTO origins VALUES (?, ?, ?, ?)", id, origin.text, origin.folder, origin.device).step();
}

}  // namespace tensmith::store
