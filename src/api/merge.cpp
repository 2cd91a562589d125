#include "api/merge.h"

#include <algorithm>
#include <map>
#include <random>

#include "api/checker.h"
#include "api/database.h"
#include "base/cores.h"
#include "base/error.h"
#include "base/files.h"
#include "base/temporary_folder.h"
#include "graph/canonical.h"
#include "store/schema.h"
#include "tune/challenge.h"
#include "tune/search.h"

namespace tensmith::api {
namespace {

namespace fs = std::filesystem;
using Rulings = std::vector<tuner::Ruling>;

// Paths in a job may start at the current folder.
class InFolder {
 public:
  explicit InFolder(const std::string& folder) {
    std::error_code error;
    if (!folder.empty()) fs::current_path(folder, error);
    if (error) fail("cannot enter {}: {}", folder, error.message());
  }
  InFolder(const InFolder&) = delete;
  InFolder& operator=(const InFolder&) = delete;
  ~InFolder() {
    std::error_code gone;
    fs::current_path(before_, gone);
  }

 private:
  fs::path before_ = fs::current_path();
};

// Settles challengers in a copy of the database.
class Hearing {
 public:
  Hearing(store::Store& copy, const TuneOptions& options, const std::vector<problems::Subject>& known)
      : copy_(&copy), options_(&options), known_(&known) {}

  // Throws an Error that says why, if they must wait.
  Rulings settle(const store::Key& key) {
    if (key.threads > std::max(available_cores(), resolve_threads(options_->threads))) fail("it needs more cores");
    for (const problems::Subject& subject : *known_) {
      if (std::optional<Rulings> rulings = settle_as(subject, key)) return std::move(*rulings);
    }
    const store::Origin origin = copy_->origin(key);
    // An origin with no folder may have come with the records.
    if (origin.text.empty() || (origin.folder.empty() && problems::names_a_file(origin.text))) {
      fail("its definition is not known here");
    }
    if (origin.folder.empty() && key.device != describe(host_target())) fail("it is for other hardware");
    const InFolder folder(origin.folder);
    const auto identity = std::tuple(origin.text, origin.folder, origin.device, key.threads);
    if (!opened_.contains(identity)) opened_[identity] = problems::open(origin.text, {origin.device, key.threads});
    if (std::optional<Rulings> rulings = settle_as(opened_[identity], key)) return std::move(*rulings);
    fail("it is for other hardware, or another version of {}", origin.text);
  }

 private:
  std::optional<Rulings> settle_as(const problems::Subject& subject, const store::Key& key) const {
    const auto settle_if_same = [&](const tuner::Problem& problem) -> std::optional<Rulings> {
      if (!store::same_problem(problem.key, key)) return std::nullopt;
      return tuner::settle_challengers(problem, *copy_, *options_);
    };
    if (const auto* problem = std::get_if<tuner::Problem>(&subject.content)) return settle_if_same(*problem);
    const auto& graph = std::get<graph::Graph>(subject.content);
    const Planned planned(subject, key.threads);
    for (std::size_t i = 0; i < planned.size(); ++i) {
      if (graph::digest(planned.plan.kernels[i]) != key.fingerprint) continue;
      const Checker checker(graph, planned, *copy_, *options_, std::random_device()());
      return settle_if_same(checker.problem(i));
    }
    return std::nullopt;
  }

  store::Store* copy_;
  const TuneOptions* options_;
  const std::vector<problems::Subject>* known_;
  std::map<std::tuple<std::string, std::string, std::string, int>, problems::Subject> opened_;
};

// One for each distinct problem.
std::vector<report::MergeFacts> absorb_all(store::Store& store, const std::vector<store::Record>& records) {
  std::vector<report::MergeFacts> merged;
  store.in_transaction([&] {
    for (const store::Record& record : records) {
      auto facts =
          std::ranges::find_if(merged, [&](const auto& seen) { return store::same_problem(seen.key, record.key); });
      if (facts == merged.end()) facts = merged.insert(facts, {record.key});
      facts->new_trials += store.absorb(record);
      if (!store.challengers(record.key).empty()) facts->outcome = "waiting";
    }
  });
  return merged;
}

std::optional<space::Knobs> winning_knobs(const store::Store& store, const store::Key& key) {
  const std::optional<store::Winner> winner = store.winner(key);
  return winner ? std::optional(winner->knobs) : std::nullopt;
}

// What was decided in the copy, and against whom.
struct Decision {
  std::optional<space::Knobs> incumbent;
  Rulings rulings;
  std::string obstacle;
};

void enact(const Decision& decision, const store::Store& copy, store::Store& store, report::MergeFacts& facts) {
  const store::Key& key = facts.key;
  facts.reason = decision.obstacle;
  if (decision.rulings.empty()) return;
  if (winning_knobs(store, key) != decision.incumbent) {
    facts.reason = "another process has just changed the winner";
    return;
  }
  for (const tuner::Ruling& ruling : decision.rulings) {
    store.settle(key, ruling.challenger);
    if (facts.outcome == "accepted" && !ruling.accepted) continue;
    facts.outcome = ruling.accepted ? "accepted" : "refused";
    facts.reason = ruling.reason;
  }
  if (winning_knobs(copy, key) == decision.incumbent) return;
  const std::optional<store::Winner> winner = copy.winner(key);
  winner ? store.set_winner(key, *winner) : store.forget_winner(key);
}

}  // namespace

std::vector<report::MergeFacts> import_records(const std::vector<store::Record>& records, const TuneOptions& options) {
  store::Store store = store::Store::for_writing(options.database);
  std::vector<report::MergeFacts> merged = absorb_all(store, records);
  for (report::MergeFacts& facts : merged) facts.winner = winning_knobs(store, facts.key);
  return merged;
}

// Timing can take minutes, during which the database must be neither locked nor half changed.
std::vector<report::MergeFacts> merge(const std::vector<store::Record>& records, const TuneOptions& options,
                                      const std::vector<problems::Subject>& known) {
  tuner::validate(options);
  store::Store store = store::Store::for_writing(options.database);
  store::Store copy = store.copy_in_memory();
  Hearing hearing(copy, options, known);
  std::vector<Decision> decisions;
  for (const report::MergeFacts& facts : absorb_all(copy, records)) {
    Decision& decision = decisions.emplace_back(Decision{winning_knobs(copy, facts.key)});
    try {
      if (facts.outcome == "waiting") decision.rulings = hearing.settle(facts.key);
    } catch (const Error& obstacle) {
      decision.obstacle = obstacle.what();
    }
    tuner::stop_if_interrupted(options);
  }

  std::vector<report::MergeFacts> merged;
  store.in_transaction([&] {
    merged = absorb_all(store, records);
    for (std::size_t i = 0; i < merged.size(); ++i) {
      enact(decisions[i], copy, store, merged[i]);
      merged[i].winner = winning_knobs(store, merged[i].key);
    }
  });
  return merged;
}

std::vector<report::MergeFacts> merge_into_copy(const fs::path& base, const std::vector<store::Record>& records,
                                                const TuneOptions& options,
                                                const std::vector<problems::Subject>& known) {
  const TemporaryFolder folder;
  TuneOptions draft = options;
  draft.database = folder / "results.db";
  if (!base.empty()) {
    const std::vector<store::Record> earlier = read_records(base);
    if (store::is_database(base))
      replace_file(draft.database, {map_file(base).bytes()});
    else
      import_records(earlier, draft);
    // A winner of the base that is still waiting becomes the one to beat.
    merge(records_of(earlier, known), draft, known);
  }
  std::vector<report::MergeFacts> merged = merge(records, draft, known);
  replace_file(options.database, {map_file(draft.database).bytes()});
  return merged;
}

}  // namespace tensmith::api
