#include "space/space.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/error.h"

namespace tensmith::space {
namespace {

constexpr std::size_t max_parameters = 1000;
constexpr std::size_t max_values = 1 << 21;

std::optional<int> position_of(const Parameter& parameter, const Value& value) {
  const auto found = std::ranges::find(parameter.values, value);
  if (found == parameter.values.end()) return std::nullopt;
  return static_cast<int>(found - parameter.values.begin());
}

// Tile sizes and the like are alike by ratio. asinh is a logarithm that also takes zero and negative numbers.
std::optional<int> position_closest_to(const Parameter& parameter, const Value& value) {
  const std::optional<double> wanted = as_number(value);
  if (!wanted) return position_of(parameter, value);
  std::optional<int> closest;
  double least = INFINITY;
  for (int position = 0; position < std::ssize(parameter.values); ++position) {
    const std::optional<double> offered = as_number(parameter.values[position]);
    if (!offered) continue;
    if (const double distance = std::abs(std::asinh(*offered) - std::asinh(*wanted)); distance < least) {
      least = distance;
      closest = position;
    }
  }
  return closest;
}

}  // namespace

Knob knob_of(const Permutation& permutation, const Config& config) {
  Tuple order;
  for (std::size_t i = 0; i < permutation.items.size(); ++i) {
    order.items.insert(order.items.end() - config[permutation.first + i], permutation.items[i]);
  }
  return {permutation.name, std::move(order)};
}

void Space::check_new(const Parameter& parameter) const {
  if (std::ranges::contains(parameters_, parameter.name, &Parameter::name) ||
      std::ranges::contains(permutations_, parameter.name, &Permutation::name)) {
    reject("there are two parameters called '{}'", parameter.name);
  }
  if (parameters_.size() == max_parameters) reject("there are more than {} parameters", max_parameters);
  std::size_t values = parameter.values.size();
  for (const Parameter& other : parameters_) values += other.values.size();
  if (values > max_values)
    reject("with '{}', the parameters list more than {} values in all", parameter.name, max_values);
  if (parameter.values.empty()) reject("parameter '{}' has no values", parameter.name);
  std::set<Value> distinct;
  for (const Value& value : parameter.values) {
    if (!std::isfinite(as_number(value).value_or(0)))
      reject("parameter '{}' lists {}, which is not finite", parameter.name, describe(value));
    if (!distinct.insert(value).second) reject("parameter '{}' lists {} twice", parameter.name, describe(value));
  }
}

std::size_t Space::add(Parameter parameter) {
  check_new(parameter);
  groups_.push_back({parameters_.size()});
  parameters_.push_back(std::move(parameter));
  constraints_by_depth_.emplace_back();
  return parameters_.size() - 1;
}

void Space::add_permutation(const std::string& name, std::vector<Value> items) {
  check_new({name, items});
  const std::size_t first = parameters_.size();
  std::vector<Value> overtaken;
  for (const Value& item : items) {
    overtaken.emplace_back(std::ssize(overtaken));
    add({fmt::format("{}[{}]", name, describe(item)), overtaken});
  }
  permutations_.push_back({name, std::move(items), first});
}

void Space::require(Constraint constraint) {
  const std::size_t depth = constraint.reads.empty() ? 0 : std::ranges::max(constraint.reads) + 1;
  ensure(depth <= parameters_.size(), "a constraint reads a parameter that the space does not have");
  std::set<std::size_t> connected;
  std::erase_if(groups_, [&](const std::vector<std::size_t>& group) {
    const bool read = std::ranges::find_first_of(group, constraint.reads) != group.end();
    if (read) connected.insert(group.begin(), group.end());
    return read;
  });
  if (!connected.empty()) groups_.emplace_back(connected.begin(), connected.end());
  constraints_by_depth_[depth].push_back(constraints_.size());
  constraints_.push_back(std::move(constraint));
}

double Space::cartesian() const {
  double count = 1;
  for (const Parameter& parameter : parameters_) count *= static_cast<double>(parameter.values.size());
  return count;
}

bool Space::valid(const Config& config) const {
  return std::ranges::all_of(constraints_,
                             [&](const Constraint& rule) { return rule.implied || rule.holds(parameters_, config); });
}

bool Space::valid_at(std::size_t depth, const Config& config) const {
  return std::ranges::all_of(constraints_by_depth_[depth],
                             [&](std::size_t rule) { return constraints_[rule].holds(parameters_, config); });
}

Knobs Space::knobs_of(const Config& config) const {
  Knobs knobs;
  for (std::size_t p = 0; p < parameters_.size(); ++p) {
    const auto permutation = std::ranges::find(permutations_, p, &Permutation::first);
    if (permutation == permutations_.end()) {
      knobs.push_back({parameters_[p].name, parameters_[p].values[config[p]]});
    } else {
      knobs.push_back(knob_of(*permutation, config));
      p += permutation->items.size() - 1;
    }
  }
  return knobs;
}

// Replaces each permutation's knob with its parameters.
Knobs Space::by_parameter(Knobs knobs) const {
  for (const Permutation& permutation : permutations_) {
    const auto knob = std::ranges::find(knobs, permutation.name, &Knob::name);
    const Tuple* given = knob != knobs.end() ? std::get_if<Tuple>(&knob->value) : nullptr;
    if (given == nullptr || !std::ranges::is_permutation(given->items, permutation.items)) continue;
    std::vector<Value> order = given->items;
    knobs.erase(knob);
    for (std::size_t i = order.size(); i-- > 0;) {
      const auto after = order.erase(std::ranges::find(order, permutation.items[i]));
      knobs.push_back({parameters_[permutation.first + i].name, order.end() - after});
    }
  }
  return knobs;
}

std::optional<Config> Space::find(const Knobs& knobs) const {
  const Knobs given = by_parameter(knobs);
  if (given.size() != parameters_.size()) return std::nullopt;
  Config config;
  for (const Parameter& parameter : parameters_) {
    const Value* value = space::find(given, parameter.name);
    const std::optional<int> position = value != nullptr ? position_of(parameter, *value) : std::nullopt;
    if (!position) return std::nullopt;
    config.push_back(*position);
  }
  return valid(config) ? std::optional(config) : std::nullopt;
}

std::optional<Config> Space::adapt(const Knobs& knobs, Config fallback) const {
  const Knobs given = by_parameter(knobs);
  for (std::size_t p = 0; p < parameters_.size(); ++p) {
    if (const Value* value = space::find(given, parameters_[p].name)) {
      fallback[p] = position_closest_to(parameters_[p], *value).value_or(fallback[p]);
    }
  }
  return valid(fallback) ? std::optional(fallback) : std::nullopt;
}

}  // namespace tensmith::space
