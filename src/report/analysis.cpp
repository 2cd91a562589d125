#include "report/analysis.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>
#include <numeric>
#include <ranges>
#include <set>

#include "tune/statistics.h"

namespace tensmith::report {
namespace {

const space::Value* latest_note(const History& history, std::string_view name) {
  for (const store::Run& run : std::views::reverse(history.runs)) {
    if (const space::Value* value = space::find(run.notes, name)) return value;
  }
  return nullptr;
}

// The trials of each run, by their positions; the runs in the order of their first trials.
using RunTrials = std::pair<std::string, std::vector<std::size_t>>;

std::vector<RunTrials> trials_by_run(const History& history) {
  std::vector<RunTrials> runs;
  std::map<std::string_view, std::size_t> places;
  for (std::size_t i = 0; i < history.trials.size(); ++i) {
    const auto [place, is_new] = places.try_emplace(history.trials[i].run, runs.size());
    if (is_new) runs.push_back({history.trials[i].run, {}});
    runs[place->second].second.push_back(i);
  }
  return runs;
}

std::string changed_knobs(const space::Knobs& before, space::Knobs after) {
  std::erase_if(after, [&](const space::Knob& knob) { return std::ranges::contains(before, knob); });
  return space::describe(after);
}

Curve curve_of_run(const History& history, const Scores& scores, const std::vector<std::size_t>& positions) {
  Curve curve;
  const store::Trial* best = nullptr;
  for (const std::size_t i : positions) {
    const store::Trial& trial = history.trials[i];
    curve.end = {curve.end.trial + 1, std::max(curve.end.seconds, trial.seconds.value_or(0)), curve.end.value};
    if (!scores.values[i]) continue;
    const Mark& mark = curve.trials.emplace_back(Mark{curve.end.trial, curve.end.seconds, *scores.values[i]});
    if (best != nullptr && !scores.goal.prefers(mark.value, curve.end.value)) continue;
    curve.improvements.push_back(
        {mark, space::describe(trial.knobs), best != nullptr ? changed_knobs(best->knobs, trial.knobs) : ""});
    curve.end.value = mark.value;
    best = &trial;
  }
  return curve;
}

// Kernels are tuned one after another, so their runs lie end to end. Until its turn, each counts as first tried.
Curve curve_of_total(const Entrant& entrant) {
  std::multimap<std::string, std::pair<std::size_t, Curve>> turns;
  std::vector<std::optional<double>> bests(entrant.kernels.size());
  Curve total{.name = entrant.name};
  for (std::size_t k = 0; k < entrant.kernels.size(); ++k) {
    const Scores scores(entrant.kernels[k]);
    for (const auto& [run, positions] : trials_by_run(entrant.kernels[k])) {
      const Curve& curve = turns.insert({run, {k, curve_of_run(entrant.kernels[k], scores, positions)}})->second.second;
      if (!bests[k] && !curve.trials.empty()) bests[k] = curve.trials.front().value;
    }
    total.end.value += static_cast<double>(entrant.kernels[k].launches) * bests[k].value_or(0);
  }
  if (const auto missing = std::ranges::count(bests, std::optional<double>()); missing > 0)
    total.name += fmt::format(", without {} untried kernels", missing);
  if (total.end.value > 0) total.improvements.push_back({{1, 0, total.end.value}, "each kernel's first trial"});
  for (const auto& [k, curve] : std::views::values(turns)) {
    for (const Improvement& step : curve.improvements) {
      if (step.value >= bests[k]) continue;
      total.end.value -= static_cast<double>(entrant.kernels[k].launches) * (*bests[k] - step.value);
      bests[k] = step.value;
      total.improvements.push_back({{total.end.trial + step.trial, total.end.seconds + step.seconds, total.end.value},
                                    entrant.kernels[k].key.label + ": " + step.knobs,
                                    fmt::format("#{} {}", k + 1, step.change)});
    }
    total.end.trial += curve.end.trial;
    total.end.seconds += curve.end.seconds;
  }
  return total;
}

// A compiler's first line is seldom the one that says what is wrong.
std::string_view telling_line(std::string_view message) {
  const std::size_t error = message.find("error");
  if (error != std::string_view::npos) message.remove_prefix(message.rfind('\n', error) + 1);
  return message.substr(0, message.find('\n'));
}

std::string without_numbers(std::string_view text) {
  std::string rest(text);
  std::erase_if(rest, [](unsigned char letter) {
    return std::isdigit(letter) != 0 || std::string_view(".+-e").contains(letter);
  });
  return rest;
}

}  // namespace

Scores::Scores(const History& history)
    : goal{history.winner ? history.winner->objective : latest_text(history, "objective")},
      values(history.trials.size()) {
  std::vector<double> scales;
  for (const store::Trial& trial : history.trials) {
    goal.maximise |= trial.value && trial.cost && *trial.value * *trial.cost < 0;
    if (trial.baseline && trial.value && trial.cost > 0) scales.push_back(*trial.value / *trial.cost);
  }
  const double scale = scales.empty() ? 0 : tuner::median(scales);
  std::set<std::string> failed_later;
  for (std::size_t i = values.size(); i-- > 0;) {
    const store::Trial& trial = history.trials[i];
    if (trial.status != store::Status::ok) failed_later.insert(space::describe(trial.knobs));
    if (!trial.value || (!failed_later.empty() && failed_later.contains(space::describe(trial.knobs)))) continue;
    const double value = scale > 0 && trial.cost ? scale * *trial.cost : *trial.value;
    if (!std::isfinite(value)) continue;
    values[i] = value;
    if (!best || goal.prefers(value, *best)) best = value;
    if (!worst || goal.prefers(*worst, value)) worst = value;
  }
}

std::optional<double> latest_number(const History& history, std::string_view note) {
  const space::Value* value = latest_note(history, note);
  return value != nullptr ? space::as_number(*value) : std::nullopt;
}

std::string latest_text(const History& history, std::string_view note) {
  const space::Value* value = latest_note(history, note);
  return value != nullptr ? space::describe(*value) : "";
}

double tuning_seconds(const History& history) {
  std::map<std::string_view, double> lengths;
  for (const store::Trial& trial : history.trials)
    lengths[trial.run] = std::max(lengths[trial.run], trial.seconds.value_or(0));
  for (const store::Run& run : history.runs) {
    if (const space::Value* seconds = space::find(run.notes, "seconds"))
      lengths[run.id] = space::as_number(*seconds).value_or(0);
  }
  double total = 0;
  for (const double seconds : std::views::values(lengths)) total += seconds;
  return total;
}

std::vector<std::string> run_names(const History& history) {
  std::map<std::string_view, std::string> known;
  for (const store::Run& run : history.runs) known[run.id] = fmt::format("run {}", &run - history.runs.data() + 1);
  std::vector<std::string> names(history.trials.size());
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::string& id = history.trials[i].run;
    names[i] = known.try_emplace(id, id).first->second;
  }
  return names;
}

Chart chart_of(const History& history) {
  const Scores scores(history);
  const std::vector<std::string> names = run_names(history);
  Chart chart{scores.goal};
  for (const auto& [id, positions] : trials_by_run(history)) {
    Curve curve = curve_of_run(history, scores, positions);
    if (curve.improvements.empty()) continue;
    curve.name = id.empty() ? "recorded" : names[positions.front()];
    const auto run = std::ranges::find(history.runs, id, &store::Run::id);
    for (const space::Knob& note : run != history.runs.end() ? run->notes : space::Knobs()) {
      if (note.name == "strategy" || (note.name == "space" && space::describe(note.value) != "full"))
        curve.name += ", " + space::describe(note.value);
    }
    chart.curves.push_back(std::move(curve));
  }
  return chart;
}

std::vector<Chart> charts_of(const std::vector<Entrant>& entrants) {
  std::vector<Chart> charts;
  for (const Entrant& entrant : entrants) {
    const bool single = entrant.kernels.size() == 1;
    Chart own = single ? chart_of(entrant.kernels.front()) : Chart{{}, {curve_of_total(entrant)}};
    for (Curve& curve : own.curves) {
      if (curve.improvements.empty()) continue;
      if (single && entrants.size() > 1) curve.name = entrant.name + (own.curves.size() > 1 ? ", " + curve.name : "");
      const auto chart = std::ranges::find(charts, own.goal, &Chart::goal);
      (chart != charts.end() ? *chart : charts.emplace_back(Chart{own.goal})).curves.push_back(std::move(curve));
    }
  }
  return charts;
}

// Epsilon squared of the Kruskal-Wallis test. Ranks keep one very slow trial from deciding everything.
std::vector<KnobEffect> knob_effects(const History& history, const Scores& scores) {
  std::vector<std::pair<double, std::size_t>> order;
  for (std::size_t i = 0; i < scores.values.size(); ++i) {
    if (scores.values[i]) order.emplace_back(scores.goal.maximise ? -*scores.values[i] : *scores.values[i], i);
  }
  std::ranges::sort(order);
  struct Tally {
    double count = 0;
    double sum = 0;
  };
  const auto n = static_cast<double>(order.size());
  std::map<std::string, std::map<space::Value, Tally>> knobs;
  double total = 0;
  for (auto first = order.begin(), last = first; first != order.end(); first = last) {
    last = std::find_if(first, order.end(), [&](const auto& entry) { return entry.first != first->first; });
    const double centred_rank = (static_cast<double>((first - order.begin()) + (last - order.begin())) - n) / 2;
    for (auto tied = first; tied != last; ++tied) {
      total += centred_rank * centred_rank;
      for (const space::Knob& knob : history.trials[tied->second].knobs) {
        Tally& tally = knobs[knob.name][knob.value];
        tally = {tally.count + 1, tally.sum + centred_rank};
      }
    }
  }
  std::vector<KnobEffect> effects;
  for (const auto& [name, tallies] : knobs) {
    const auto levels = static_cast<double>(tallies.size());
    if (levels < 2 || levels >= n || total == 0) continue;
    double between = 0;
    for (const Tally& tally : std::views::values(tallies)) between += tally.sum * tally.sum / tally.count;
    const space::Value* best = space::find(history.trials[order.front().second].knobs, name);
    effects.push_back({name, std::max(1 - (1 - between / total) * (n - 1) / (n - levels), 0.0),
                       best != nullptr ? space::describe(*best) : ""});
  }
  std::ranges::sort(effects, std::greater(), &KnobEffect::share);
  return effects;
}

std::vector<FailureCause> failure_causes(const History& history) {
  std::vector<FailureCause> causes;
  std::map<std::pair<store::Status, std::string>, std::size_t> places;
  for (const store::Trial& trial : history.trials) {
    if (trial.status == store::Status::ok) continue;
    const std::string_view line = telling_line(trial.message);
    const auto [place, is_new] = places.try_emplace({trial.status, without_numbers(line)}, causes.size());
    if (is_new) causes.push_back({trial.status, std::string(line), 0, &trial});
    ++causes[place->second].count;
  }
  std::ranges::sort(causes, {}, [](const FailureCause& cause) { return std::pair(-cause.count, cause.first); });
  return causes;
}

}  // namespace tensmith::report
