#include "api/chain.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/error.h"
#include "tune/statistics.h"

namespace tensmith::api {
namespace {

using report::GroupFacts;
using report::Hashes;
using report::Record;

std::set<std::string> differing(const Hashes& a, const Hashes& b) {
  std::vector<std::pair<std::string, std::string>> entries;
  std::ranges::set_symmetric_difference(a, b, std::back_inserter(entries));
  std::set<std::string> names;
  for (const auto& entry : entries) names.insert(entry.first);
  return names;
}

Hashes by_group(const Record& record, const std::string& link) {
  Hashes hashes;
  for (GroupFacts group : record.groups) hashes[group.name] = group.hashes[link];
  return hashes;
}

// What to look at, for a link whose hash has changed.
std::string particulars(const std::string& link, const Record& now, const Record& validated) {
  if (link == "runtime") return "libtensmith.so";
  if (link == "harness") return "tensmith-worker";
  if (link == "compiler" || link == "artifact") return "";
  if (link == "inputs" || link == "oracle")
    return fmt::format("{}", fmt::join(differing(by_group(now, link), by_group(validated, link)), ", "));
  if (link == "source") {
    const std::set<std::string> files = differing(now.files, validated.files);
    return files.empty() ? "its sizes or definition" : fmt::format("{}", fmt::join(files, ", "));
  }
  for (const std::string& kernel : differing(now.knobs, validated.knobs)) {
    if (now.knobs.contains(kernel) && validated.knobs.contains(kernel))
      return fmt::format("{} was {}, and is {}", kernel, validated.knobs.at(kernel), now.knobs.at(kernel));
  }
  return "";
}

// Each is larger the worse it is. An objective that can be 0 or less has no ratios, so its wall time stands in.
std::vector<double> costs_of(const Record& record, const std::string& group, std::optional<bool> maximise) {
  std::vector<double> costs;
  for (const report::Sample& sample : record.samples) {
    if (sample.group != group || sample.repeat == 0) continue;
    costs.push_back(!maximise ? sample.wall_ns : *maximise ? 1 / *sample.value : *sample.value);
  }
  return costs;
}

// How many of the pairs' ratios lie outside a 95% interval at each end: the critical value of the Mann-Whitney test, by
// its normal approximation. It is negative if there are too few samples for any interval.
std::int64_t ratios_outside(std::size_t first_count, std::size_t second_count) {
  const auto n = static_cast<double>(first_count);
  const auto m = static_cast<double>(second_count);
  return std::llround(std::floor(n * m / 2 - 1.96 * std::sqrt(n * m * (n + m + 1) / 12) - 0.5));
}

}  // namespace

void require_unchanged(const Record& now, const Record& validated) {
  std::vector<std::string> changes;
  if (now.device != validated.device) changes.push_back(fmt::format("the device (it was {})", validated.device));
  if (now.threads != validated.threads)
    changes.push_back(fmt::format("the threads (there were {})", validated.threads));
  for (const std::string& link : differing(now.hashes, validated.hashes)) {
    const std::string detail = particulars(link, now, validated);
    changes.push_back(detail.empty() ? "the " + link : fmt::format("the {} ({})", link, detail));
  }
  if (changes.empty()) return;
  fail("{}: changed since it was validated: {}. Run `tensmith verify --directory` again", now.problem,
       fmt::join(changes, "; "));
}

void require_comparable(const Record& now, int rounds, const Record& earlier) {
  if (now.device != earlier.device || now.threads != earlier.threads || now.objective != earlier.objective) {
    reject("{}: the earlier report is of another device, thread count or objective: {}, {} and {}", now.problem,
           earlier.device, earlier.threads, earlier.objective.empty() ? "time" : earlier.objective);
  }
  const Hashes inputs = by_group(earlier, "inputs");
  for (const GroupFacts& group : now.groups) {
    const auto same = std::ranges::find(earlier.groups, group.name, &GroupFacts::name);
    if (same == earlier.groups.end()) reject("{}: the earlier report has no group '{}'", now.problem, group.name);
    if (group.size != same->size || (!group.generated && group.hashes.at("inputs") != inputs.at(group.name))) {
      reject("{}: the group '{}' had other inputs in the earlier report", now.problem, group.name);
    }
    const std::size_t count = costs_of(earlier, group.name, {}).size();
    if (ratios_outside(rounds, count) < 0) {
      reject("{}: {} samples and {} earlier ones are too few for a 95% interval; give each at least 4 repeats",
             now.problem, rounds, count);
    }
  }
}

// The Hodges-Lehmann estimate and interval, which assume nothing about the shape of the noise.
std::map<std::string, report::Comparison> compare(const Record& now, const Record& earlier, double threshold) {
  const auto has_ratios = [](const Record& record) {
    return std::ranges::all_of(record.samples, [](const report::Sample& sample) { return sample.value > 0; });
  };
  const auto maximise = has_ratios(now) && has_ratios(earlier) ? std::optional(now.maximise) : std::nullopt;
  std::map<std::string, report::Comparison> comparisons;
  for (const GroupFacts& group : now.groups) {
    const std::vector<double> costs = costs_of(now, group.name, maximise);
    const std::vector<double> before = costs_of(earlier, group.name, maximise);
    std::vector<double> ratios;
    for (const double cost : costs) {
      for (const double other : before) ratios.push_back(cost / other);
    }
    std::ranges::sort(ratios);
    const std::int64_t outside = ratios_outside(costs.size(), before.size());
    const double low = ratios[outside];
    comparisons[group.name] = {tuner::median(ratios), low, ratios.rbegin()[outside], low > 1 + threshold};
  }
  return comparisons;
}

}  // namespace tensmith::api
