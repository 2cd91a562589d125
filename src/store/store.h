#pragma once

#include <filesystem>
#include <generator>
#include <optional>
#include <string>
#include <vector>

#include "store/records.h"
#include "store/sqlite.h"

namespace tensmith::store {

// One problem on one device, as `db list` shows it.
struct Entry {
  Key key;
  std::int64_t trials = 0;
  std::int64_t failed = 0;
  std::optional<Winner> winner;  // or else the first challenger
};

// The results database. Many processes may use one file at once; one Store serves one thread at a time.
// Read as they are asked for.
using Entries = std::generator<Entry, void, std::allocator<Entry>>;

class Store {
 public:
  // An empty `path` means TENSMITH_DB, or else results.db in the user's data folder.
  // Reading creates nothing: with no such file, or no home folder, the store is empty.
  static Store for_reading(const std::filesystem::path& path = {});
  static Store for_writing(const std::filesystem::path& path = {});

  const std::filesystem::path& path() const { return path_; }
  bool exists() const { return connection_.has_value(); }

  // Changes to the copy last as long as it does.
  Store copy_in_memory() const;
  // The same store, for writing. If the file cannot be written, both become one copy in memory.
  Store amendable() const;

  std::optional<Winner> winner(const Key& key) const;
  // "never tuned", or how the nearest winner of this problem differs in device, threads, version or definition.
  std::string why_no_winner(const Key& key) const;
  // Up to 16 of the family's other winners, the most alike first: by device, threads, then ratios of sizes.
  Entries nearest(Key key) const;
  // Oldest first, but merged ones before the rest.
  std::vector<Trial> trials(const Key& key) const;
  bool has_failed(const Key& key, const space::Knobs& knobs) const;
  std::vector<Entry> entries() const;
  // Oldest first.
  std::vector<Run> runs(const Key& key) const;
  Origin origin(const Key& key) const;

  // Those that are not yet settled, the most promising first.
  std::vector<Winner> challengers(const Key& key) const;
  bool has_challengers(const std::string& fingerprint, const std::string& device) const;

  // Everything, as it was at one moment.
  std::vector<Record> records() const;

  // Each change is on the disk when the call returns, so neither a kill nor a power cut loses it.
  void add_trials(const Key& key, const std::vector<Trial>& trials);
  void set_winner(const Key& key, const Winner& winner);
  void forget_winner(const Key& key);
  // Replaces a run with the same id.
  void set_run(const Key& key, const Run& run);
  void set_origin(const Key& key, const Origin& origin);

  // Adds what is not here yet, the winners as challengers. Returns the number of new trials.
  std::int64_t absorb(const Record& record);
  // It is then no longer a challenger, even if it is absorbed again.
  void settle(const Key& key, const Winner& challenger);
  // Moves everything about these problems, on any device, to an empty database.
  void move_out(const std::vector<std::string>& fingerprints, const std::filesystem::path& archive);

  // Keeps all that `write` changes or, if that throws, none of it.
  void in_transaction(const std::function<void()>& write) { connection_->in_transaction(write); }

 private:
  Store(std::filesystem::path path, std::optional<Connection> connection);
  // 0 if there is no such problem.
  std::int64_t id_of(const Key& key) const;
  std::int64_t id_for_writing(const Key& key);
  // From the columns config, value, default_value and objective.
  static std::optional<Winner> read_winner(const Statement& row, int first);
  Entry read_entry(const Statement& row) const;
  Entries winners_like(Key key, const char* column, std::string value) const;

  std::filesystem::path path_;
  mutable std::optional<Connection> connection_;
};

// Whether the results of one are results of the other.
bool same_problem(const Key& a, const Key& b);

// How `stored` differs from `wanted` in where it was measured: "on AMD EPYC (avx2), with 4 threads". May be empty.
std::string describe_difference(const Key& stored, const Key& wanted);

}  // namespace tensmith::store
