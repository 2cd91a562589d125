// The part of Store that trades results with other files.

#include <unistd.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "base/error.h"
#include "store/store.h"

namespace tensmith::store {
namespace {

auto identity_of(const Trial& trial) {
  return std::tuple(space::to_json(trial.knobs), trial.status, trial.value, trial.baseline, trial.cost, trial.run,
                    trial.conditions);
}

}  // namespace

Store Store::copy_in_memory() const { return {path_, connection_.value().copy_in_memory()}; }

Store Store::amendable() const {
  // The journal goes beside the file.
  const std::filesystem::path folder =
      std::filesystem::weakly_canonical(std::filesystem::absolute(path_)).parent_path();
  if (connection_.value().read_only() || access(folder.c_str(), W_OK) != 0) connection_ = connection_->copy_in_memory();
  return *this;
}

std::vector<Winner> Store::challengers(const Key& key) const {
  std::vector<Winner> waiting;
  if (!connection_) return waiting;
  Statement row = connection_->query(
      "SELECT config, value, default_value, objective FROM challengers AS c WHERE problem = ? AND NOT settled ORDER BY "
      "(SELECT min(cost) FROM trials WHERE problem = c.problem AND config = c.config) NULLS LAST, rowid",
      id_of(key));
  while (row.step()) {
    std::optional<Winner> challenger = read_winner(row, 0);
    if (challenger) waiting.emplace_back(std::move(*challenger)).checked = false;
  }
  return waiting;
}

bool Store::has_challengers(const std::string& fingerprint, const std::string& device) const {
  const char* sql =
      "SELECT 1 FROM problems JOIN challengers ON id = problem WHERE fingerprint = ? AND device = ? AND NOT settled";
  return connection_ && connection_->query(sql, fingerprint, device).step();
}

std::vector<Record> Store::records() const {
  std::vector<Record> records;
  if (!connection_) return records;
  // No writer gets in while a statement is under way.
  Statement hold = connection_->query("SELECT 1 FROM sqlite_master");
  hold.step();
  for (const Entry& entry : entries()) {
    const Key& key = entry.key;
    Record& record = records.emplace_back(Record{key, challengers(key), trials(key), runs(key)});
    if (entry.winner && entry.winner->checked) record.winners.insert(record.winners.begin(), *entry.winner);
    if (const Origin from = origin(key); from.folder.empty()) record.builtin = from.text;
  }
  return records;
}

std::int64_t Store::absorb(const Record& record) {
  const Key& key = record.key;
  std::vector<Trial> fresh;
  in_transaction([&] {
    const std::int64_t id = id_for_writing(key);
    // Two trials may well be equal, so each that is here accounts for one of the record's.
    std::multiset<decltype(identity_of({}))> known;
    for (const Trial& trial : trials(key)) known.insert(identity_of(trial));
    for (const Trial& trial : record.trials) {
      if (known.extract(identity_of(trial)).empty()) fresh.emplace_back(trial).merged = true;
    }
    add_trials(key, fresh);

    const std::vector<Run> known_runs = runs(key);
    for (const Run& run : record.runs) {
      if (!fresh.empty() || !std::ranges::contains(known_runs, run.id, &Run::id)) set_run(key, run);
    }
    const std::optional<Winner> own = winner(key);
    for (const Winner& other : record.winners) {
      connection_
          ->query("INSERT INTO challengers VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING", id,
                  space::to_json(other.knobs), std::optional(other.value), other.default_value, other.objective,
                  std::int64_t{own && own->knobs == other.knobs})
          .step();
    }
    if (origin(key).text.empty()) set_origin(key, {.text = record.builtin});
  });
  return std::ssize(fresh);
}

void Store::settle(const Key& key, const Winner& challenger) {
  connection_
      ->query("UPDATE challengers SET settled = 1 WHERE problem = ? AND config = ?", id_of(key),
              space::to_json(challenger.knobs))
      .step();
}

// SQLite commits to both files or to neither.
void Store::move_out(const std::vector<std::string>& fingerprints, const std::filesystem::path& archive) {
  const Connection& connection = connection_.value();
  connection.query("ATTACH ? AS archive", std::filesystem::absolute(archive).string()).step();
  in_transaction([&] {
    for (const std::string& fingerprint : fingerprints) {
      const auto move = [&](std::string_view table, std::string_view which) {
        connection
            .query(fmt::format("INSERT INTO archive.{0} SELECT * FROM main.{0} WHERE {1}", table, which), fingerprint)
            .step();
        connection.query(fmt::format("DELETE FROM main.{} WHERE {}", table, which), fingerprint).step();
      };
      for (const char* table : {"trials", "winners", "challengers", "runs", "origins"}) {
        move(table, "problem IN (SELECT id FROM main.problems WHERE fingerprint = ?)");
      }
      move("problems", "fingerprint = ?");
    }
  });
  connection.execute("DETACH archive");
}

}  // namespace tensmith::store
