#include "tune/breadth.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "space/walk.h"

namespace tensmith::tuner {
namespace {

// For a problem with no default: of some random configurations, the one nearest the middle of every list.
std::optional<space::Config> central_config(const space::Space& space) {
  constexpr int draws = 200;
  space::Random random;
  std::optional<space::Config> central;
  double least = INFINITY;
  for (int draw = 0; draw < draws; ++draw) {
    const std::optional<space::Config> config = space::sample(space, random);
    if (!config) break;
    double distance = 0;
    for (std::size_t i = 0; i < config->size(); ++i)
      distance += std::pow(((*config)[i] + 0.5) / static_cast<double>(space.parameters()[i].values.size()) - 0.5, 2);
    if (distance < least) std::tie(least, central) = std::pair(distance, config);
  }
  return central;
}

}  // namespace

void validate_breadth(std::string_view breadth) {
  if (breadth.empty() || std::ranges::contains(breadth_names, breadth)) return;
  reject("there is no space called '{}'; choose one of {}", breadth, fmt::join(breadth_names, ", "));
}

space::Space narrowed(const Problem& problem, std::string_view breadth) {
  validate_breadth(breadth);
  space::Space space = problem.space;
  if (breadth.empty() || breadth == "full") return space;
  const std::optional<space::Config> centre = problem.default_config ? problem.default_config : central_config(space);
  for (std::size_t i = 0; centre && i < centre->size(); ++i) {
    const auto& [name, values] = problem.space.parameters()[i];
    // Words have no near and far.
    if (std::holds_alternative<std::string>(values.front())) continue;
    const auto count = static_cast<int>(values.size());
    const int reach = breadth == "conservative" ? std::max(1, count / 8) : std::max(2, count / 4);
    const int first = std::max((*centre)[i] - reach, 0);
    const int last = std::min((*centre)[i] + reach, count - 1);
    if (last - first + 1 == count) continue;
    space.require(
        {fmt::format("{} is from {} to {}", name, space::describe(values[first]), space::describe(values[last])),
         {i},
         [=](const auto& /*parameters*/, const space::Config& config) {
           return config[i] >= first && config[i] <= last;
         }});
  }
  return space;
}

}  // namespace tensmith::tuner
