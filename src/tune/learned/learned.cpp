#include "tune/learned/learned.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "tune/learned/model.h"
#include "tune/learned/pool.h"

namespace tensmith::tuner {
namespace {

using Entry = Pool::Entry;

// One in this many proposals is a single step from a good result.
constexpr int step_period = 4;
// The model's cost is cubic in its number of trials, so a long search shows it only the best and the latest.
constexpr std::size_t max_modelled = 192;

// A slope in each parameter takes one more result than there are parameters.
std::size_t starting_trials(const space::Space& space) {
  constexpr std::size_t most = 7;
  const auto varies = [](const space::Parameter& parameter) { return parameter.values.size() > 1; };
  return std::min<std::size_t>(std::ranges::count_if(space.parameters(), varies) + 1, most);
}

struct Observation {
  Entry* entry;
  double cost;  // infinite for a failure
};

// Only the order of costs counts, so units, signs and outliers do not. The logarithm spreads out the best ranks, where
// differences matter. A failure ranks last, which teaches the model to avoid its surroundings.
std::vector<double> targets_of(const std::vector<Observation>& observations) {
  std::vector<double> passed;
  for (const Observation& observation : observations) {
    if (std::isfinite(observation.cost)) passed.push_back(observation.cost);
  }
  std::ranges::sort(passed);
  std::vector<double> targets;
  for (const Observation& observation : observations) {
    const auto ties = std::ranges::equal_range(passed, observation.cost);
    const double rank = static_cast<double>(ties.begin() - passed.begin()) + static_cast<double>(ties.size()) / 2;
    targets.push_back(-std::log(rank / static_cast<double>(passed.size()) + 0.2));
  }
  return targets;
}

// The positions of the `count` highest scores, highest first; of equal ones, the earlier.
std::vector<std::size_t> highest(const std::vector<double>& scores, std::size_t count) {
  std::vector<std::size_t> order(scores.size());
  std::iota(order.begin(), order.end(), 0);
  const auto end = order.begin() + static_cast<std::ptrdiff_t>(std::min(count, order.size()));
  std::ranges::partial_sort(order, end, {}, [&](std::size_t i) { return std::pair(-scores[i], i); });
  order.erase(end, order.end());
  return order;
}

std::vector<const Point*> points_of(std::span<Entry* const> entries) {
  std::vector<const Point*> points;
  for (const Entry* entry : entries) points.push_back(&entry->point);
  return points;
}

bool adjacent(const space::Config& a, const space::Config& b) {
  return std::ranges::equal(a, b, [](int x, int y) { return std::abs(x - y) <= 1; });
}

// The candidates for one proposal, each scored once.
class Round {
 public:
  Round(const Model& model, std::int64_t number) : model_(&model), number_(number) {}

  void consider(Entry* entry) {
    if (!entry->taken && std::exchange(entry->last_round, number_) != number_) entries_.push_back(entry);
  }
  void consider(const std::vector<Entry*>& entries) {
    for (Entry* entry : entries) consider(entry);
  }

  // The most promising first.
  std::vector<Entry*> leaders(std::size_t count) {
    if (const auto fresh = std::span(entries_).subspan(promises_.size()); !fresh.empty()) {
      promises_.append_range(model_->promise(points_of(fresh)));
    }
    std::vector<Entry*> best;
    for (const std::size_t i : highest(promises_, count)) best.push_back(entries_[i]);
    return best;
  }

 private:
  const Model* model_;
  std::int64_t number_;
  std::vector<Entry*> entries_;
  std::vector<double> promises_;
};

class Learned : public Strategy {
 public:
  Learned(const space::Space& space, const Hints& hints, std::uint64_t seed)
      : pool_(space, hints.prior, seed),
        model_(pool_.features().weights()),
        related_(hints.related),
        has_prior_(hints.prior),
        starting_trials_(starting_trials(space)) {}

  std::optional<space::Config> ask() override {
    if (pool_.make_room()) runners_up_.clear();
    Entry* choice = next_related();
    if (choice == nullptr)
      choice = observations_.size() >= starting_trials_ && any_passed_ ? next_by_model() : next_start();
    if (choice == nullptr) choice = pool_.first_free();
    if (choice == nullptr) return std::nullopt;
    choice->taken = true;
    pending_.push_back(choice);
    return *choice->config;
  }

  void tell(const space::Config& config, std::optional<double> cost) override {
    Entry& entry = pool_.entry_of(config);
    entry.taken = true;
    std::erase(pending_, &entry);
    const bool passed = cost && std::isfinite(*cost);
    any_passed_ |= passed;
    observations_.push_back({&entry, passed ? *cost : INFINITY});
    if (observations_.size() > max_modelled) forget_one();
    // Each result earns the model a few steps of learning while these are cheap, and a part of one later.
    const double dearness = std::pow(static_cast<double>(observations_.size()) / 64, 2);
    steps_earned_ = std::min(steps_earned_ + std::min(4.0, 1 / dearness), 30.0);
  }

 private:
  // Drops the oldest result that is not among the best third.
  void forget_one() {
    std::vector<double> merits;
    for (const Observation& observation : observations_) merits.push_back(-observation.cost);
    const std::vector<std::size_t> kept = highest(merits, max_modelled / 3);
    std::size_t oldest = 0;
    while (std::ranges::contains(kept, oldest)) ++oldest;
    observations_.erase(observations_.begin() + static_cast<std::ptrdiff_t>(oldest));
  }

  Entry* next_related() {
    for (const space::Config& config : related_) {
      if (Entry& entry = pool_.entry_of(config); !entry.taken) return &entry;
    }
    return nullptr;
  }

  // The modelled trials, then the latest unfinished ones.
  std::vector<Entry*> tried() const {
    constexpr std::size_t max_pending = 64;
    std::vector<Entry*> entries;
    for (const Observation& observation : observations_) entries.push_back(observation.entry);
    entries.insert(entries.end(), pending_.end() - static_cast<std::ptrdiff_t>(std::min(pending_.size(), max_pending)),
                   pending_.end());
    return entries;
  }

  // Of a few random configurations, the one that best combines a good hunch with distance from all that were tried.
  // A prior is trusted more, and chooses among many more.
  Entry* next_start() {
    const double hunch_weight = has_prior_ ? 10 : 3.5;
    const std::vector<const Point*> others = points_of(tried());
    const std::vector<Entry*> drawn = pool_.draw(has_prior_ ? 1000 : 20);
    std::vector<double> scores;
    for (const Entry* entry : drawn) {
      double nearest = others.empty() ? 0 : INFINITY;
      for (const Point* other : others) nearest = std::min(nearest, pool_.features().distance(entry->point, *other));
      scores.push_back(nearest + hunch_weight * entry->point.hunch);
    }
    return drawn.empty() ? nullptr : drawn[highest(scores, 1)[0]];
  }

  Entry* next_by_model() {
    const int steps = static_cast<int>(steps_earned_);
    steps_earned_ -= steps;
    model_.fit(points_of(tried()), targets_of(observations_), steps);
    std::vector<Entry*> best_tried;
    for (const std::size_t i : highest(model_.smoothed(), 3)) best_tried.push_back(observations_[i].entry);
    Round round(model_, ++rounds_);
    Entry* step = rounds_ % step_period == 0 ? single_step(round, best_tried) : nullptr;
    return step != nullptr ? step : most_promising(round, best_tried);
  }

  // The most promising step from the best result that has one left. This finds detail that the model smooths over.
  Entry* single_step(Round& round, const std::vector<Entry*>& best_tried) {
    for (Entry* centre : best_tried) {
      for (Entry* neighbour : pool_.neighbours_of(*centre)) {
        if (adjacent(*centre->config, *neighbour->config)) round.consider(neighbour);
      }
      if (const std::vector<Entry*> leaders = round.leaders(1); !leaders.empty()) return leaders.front();
    }
    return nullptr;
  }

  // Scores random configurations, the last round's runners-up and the neighbours of the best results, then climbs from
  // the most promising of these.
  Entry* most_promising(Round& round, const std::vector<Entry*>& best_tried) {
    round.consider(runners_up_);
    round.consider(pool_.draw(128));
    for (Entry* centre : best_tried) round.consider(pool_.neighbours_of(*centre));
    for (const std::size_t width : {2, 3, 4}) {
      for (Entry* leader : round.leaders(width)) round.consider(pool_.neighbours_of(*leader));
    }
    runners_up_ = round.leaders(30);
    return runners_up_.empty() ? nullptr : runners_up_.front();
  }

  Pool pool_;
  Model model_;
  std::vector<space::Config> related_;
  bool has_prior_;
  std::size_t starting_trials_;
  std::vector<Observation> observations_;
  bool any_passed_ = false;
  std::vector<Entry*> pending_;
  std::vector<Entry*> runners_up_;
  double steps_earned_ = 0;
  std::int64_t rounds_ = 0;
};

}  // namespace

std::unique_ptr<Strategy> make_learned(const space::Space& space, const Hints& hints, std::uint64_t seed) {
  return std::make_unique<Learned>(space, hints, seed);
}

}  // namespace tensmith::tuner
