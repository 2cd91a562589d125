#include "tune/run_notes.h"

#include <fmt/core.h>

#include <chrono>
#include <random>

#include "base/clock.h"
#include "space/walk.h"
#include "tune/strategy.h"

namespace tensmith::tuner {
namespace {

// Counting a large space takes seconds, so that is only sampled. Nothing if too few of the samples are valid.
space::Knobs size_notes(const space::Space& space) {
  constexpr int draws = 2000;
  constexpr int fewest_hits = 10;
  if (space.cartesian() <= draws || space.constraints().empty()) {
    const std::optional<std::int64_t> count = space::count_valid(space);
    if (!count) return {};
    return {{"configurations", *count}, {"counted", true}};
  }
  space::Random random;
  space::Config config(space.parameters().size());
  int hits = 0;
  for (int draw = 0; draw < draws; ++draw) {
    for (std::size_t i = 0; i < config.size(); ++i)
      config[i] = static_cast<int>(random() % space.parameters()[i].values.size());
    hits += space.valid(config) ? 1 : 0;
  }
  if (hits < fewest_hits) return {};
  return {{"configurations", space.cartesian() * hits / draws}, {"counted", false}};
}

}  // namespace

store::Run start_run(const Problem& problem, const space::Space& searched, const TuneOptions& options) {
  const std::chrono::microseconds now =
      std::chrono::duration_cast<std::chrono::microseconds>(std::chrono::system_clock::now().time_since_epoch());
  store::Run run{fmt::format("{:014x}-{:08x}", now.count(), std::random_device()()), size_notes(searched)};
  run.notes.insert(run.notes.end(),
                   {{"started", utc_now()},
                    {"tensmith", std::string(TENSMITH_VERSION)},
                    {"strategy", options.strategy.empty() ? std::string(strategy_names().front()) : options.strategy},
                    {"seed", std::to_string(options.seed)},
                    {"space", options.space.empty() ? std::string("full") : options.space},
                    {"objective", problem.objective.name},
                    {"checked", problem.checked.empty() ? std::string("not at all") : problem.checked}});
  run.notes.append_range(problem.notes);
  return run;
}

}  // namespace tensmith::tuner
