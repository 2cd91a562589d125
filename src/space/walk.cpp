#include "space/walk.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <span>

#include "base/error.h"
#include "base/stopwatch.h"

namespace tensmith::space {
namespace {

using Group = std::vector<std::size_t>;

int value_count(const Space& space, std::size_t parameter) {
  return static_cast<int>(space.parameters()[parameter].values.size());
}

int random_position(const Space& space, std::size_t parameter, Random& random) {
  return static_cast<int>(random() % value_count(space, parameter));
}

// Sets each parameter in turn, to the first value that its constraints allow among up to `tries` from a random one on.
bool draw(const Space& space, Random& random, const Group& group, int tries, Config& config) {
  for (const std::size_t p : group) {
    config[p] = random_position(space, p, random);
    for (int left = std::min(tries, value_count(space, p)); !space.valid_at(p + 1, config);) {
      if (--left == 0) return false;
      config[p] = (config[p] + 1) % value_count(space, p);
    }
  }
  return true;
}

bool draw_group(const Space& space, Random& random, const Group& group, Config& config) {
  constexpr int attempts = 1000;
  constexpr double most_seconds = 5;
  const Stopwatch clock;
  // Starting over at the first broken constraint is uniform. Trying other values is not, but finds rare configurations.
  for (const int tries : {1, 1000}) {
    for (int attempt = 0; attempt < attempts; ++attempt) {
      if (draw(space, random, group, tries, config)) return true;
      if (clock.seconds() > most_seconds) return false;
    }
  }
  return false;
}

// The space in which only `group` varies, under those of the first `rules` constraints that bear on it.
Space part_of(const Space& space, const Group& group, std::size_t rules) {
  Space part;
  for (std::size_t p = 0; p < space.parameters().size(); ++p) {
    const Parameter& parameter = space.parameters()[p];
    part.add(std::ranges::binary_search(group, p) ? parameter : Parameter{parameter.name, {parameter.values[0]}});
  }
  for (const Constraint& rule : std::span(space.constraints()).first(rules)) {
    if (rule.reads.empty() || std::ranges::binary_search(group, rule.reads[0])) part.require(rule);
  }
  return part;
}

// The number of ways to set `group`, counting no further than `enough`. Nothing if that takes more than `seconds`.
std::optional<std::int64_t> count_group(const Space& space, const Group& group, std::int64_t enough, double seconds) {
  const Stopwatch clock;
  const Space part = part_of(space, group, space.constraints().size());
  std::int64_t count = 0;
  for (Walk walk(part); clock.seconds() < seconds;) {
    walk.allow(100);
    while (count < enough && walk.next() != nullptr) ++count;
    if (!walk.gave_up()) return count;
  }
  return std::nullopt;
}

enum class Finding { some, none, unknown };

Finding look_into(const Space& space) {
  Random random;
  Config config(space.parameters().size());
  if (!space.valid_at(0, config)) return Finding::none;
  for (const Group& group : space.groups()) {
    if (draw_group(space, random, group, config)) continue;
    const std::optional<std::int64_t> count = count_group(space, group, 1, 2);
    if (count != 1) return count ? Finding::none : Finding::unknown;
  }
  return Finding::some;
}

// Makes `config` valid by the smallest move, if it is a short one, of a parameter other than `keep`.
bool mend(const Space& space, Config& config, std::size_t keep) {
  constexpr int reach = 3;
  const auto broken = std::ranges::find_if(space.constraints(), [&](const Constraint& rule) {
    return !rule.implied && !rule.holds(space.parameters(), config);
  });
  for (int steps = 1; steps <= reach; ++steps) {
    for (const std::size_t p : broken->reads) {
      const int original = config[p];
      for (const int position : {original - steps, original + steps}) {
        config[p] = position;
        if (p != keep && position >= 0 && position < value_count(space, p) && space.valid(config)) return true;
      }
      config[p] = original;
    }
  }
  return false;
}

// Every other position in a short list; in a long one, those 1, 2, 4, ... steps away.
std::vector<int> positions_around(int position, int count) {
  constexpr int short_list = 40;
  std::vector<int> positions;
  for (int steps = 1; steps < count; steps = count <= short_list ? steps + 1 : 2 * steps) {
    if (position - steps >= 0) positions.push_back(position - steps);
    if (position + steps < count) positions.push_back(position + steps);
  }
  return positions;
}

}  // namespace

Walk::Walk(const Space& space, std::int64_t max_steps)
    : space_(&space), config_(space.parameters().size(), -1), steps_left_(max_steps) {
  if (!space.valid_at(0, config_)) depth_ = -1;
}

const Config* Walk::next() {
  while (depth_ >= 0) {
    if (depth_ == std::ssize(config_)) {
      --depth_;
      return &config_;
    }
    if (--steps_left_ < 0) break;
    if (++config_[depth_] == value_count(*space_, depth_)) {
      config_[depth_--] = -1;
    } else if (space_->valid_at(depth_ + 1, config_)) {
      ++depth_;
    }
  }
  return nullptr;
}

std::optional<std::vector<Config>> enumerate(const Space& space, std::int64_t limit) {
  Walk walk(space, 100 * limit);
  std::vector<Config> configs;
  while (const Config* config = walk.next()) {
    if (std::ssize(configs) == limit) return std::nullopt;
    configs.push_back(*config);
  }
  if (walk.gave_up()) return std::nullopt;
  return configs;
}

std::optional<std::int64_t> count_valid(const Space& space) {
  std::int64_t product = space.valid_at(0, Config(space.parameters().size())) ? 1 : 0;
  for (const Group& group : space.groups()) {
    const std::optional<std::int64_t> count = count_group(space, group, INT64_MAX, 5);
    if (!count || __builtin_mul_overflow(product, *count, &product)) return std::nullopt;
  }
  return product;
}

void check_not_empty(const Space& space) {
  if (look_into(space) == Finding::some) return;
  Group all(space.parameters().size());
  std::iota(all.begin(), all.end(), 0);
  for (std::size_t rules = 1; rules <= space.constraints().size(); ++rules) {
    const Finding finding = look_into(part_of(space, all, rules));
    if (finding == Finding::some) continue;
    const Constraint& rule = space.constraints()[rules - 1];
    Space alone = part_of(space, all, 0);
    alone.require(rule);
    reject("no configuration {} '{}'{}; loosen it, or add values",
           finding == Finding::none ? "meets" : "was found that meets", rule.text,
           look_into(alone) == Finding::some ? " together with the constraints before it" : "");
  }
}

std::optional<Config> sample(const Space& space, Random& random) {
  Config config(space.parameters().size());
  if (!space.valid_at(0, config)) return std::nullopt;
  for (const Group& group : space.groups()) {
    if (!draw_group(space, random, group, config)) return std::nullopt;
  }
  return config;
}

std::vector<Config> neighbours(const Space& space, const Config& config) {
  std::vector<Config> found;
  Config changed;
  for (std::size_t p = 0; p < config.size(); ++p) {
    for (const int position : positions_around(config[p], value_count(space, p))) {
      changed = config;
      changed[p] = position;
      if (space.valid(changed) || (std::abs(position - config[p]) == 1 && mend(space, changed, p)))
        found.push_back(changed);
    }
  }
  std::ranges::sort(found);
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

}  // namespace tensmith::space
