#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "base/clock.h"
#include "report/plot.h"
#include "report/table.h"
#include "report/trial_table.h"

namespace tensmith::report {
namespace {

constexpr const char* page_style = R"(
*{box-sizing:border-box}body{margin:0 auto;max-width:1200px;padding:20px;background:var(--page);color:var(--ink);
font:14px/1.45 system-ui,sans-serif;overflow-wrap:anywhere}h1{font-size:22px;margin:0}h2{font-size:18px;margin:0}
h3{font-size:14px;margin:0 0 6px}p{margin:4px 0}a{color:var(--c0)}small,.faint{color:var(--faint);font-size:13px}
section{background:var(--paper);border:1px solid var(--line);border-radius:8px;padding:16px 20px;margin-top:16px}
.row{display:grid;grid-template-columns:repeat(auto-fit,minmax(min(420px,100%),1fr));gap:8px 32px;margin:14px 0}
.row svg{max-width:700px}.figures{display:flex;flex-wrap:wrap;gap:8px 40px;margin:12px 0}
.figures b{display:block;font-size:20px;font-weight:600}.fault{color:var(--bad);white-space:pre-wrap}
code,pre{font:12.5px ui-monospace,monospace}pre{white-space:pre-wrap;margin:4px 0 8px;max-height:20em;overflow:auto}
.bars{display:grid;grid-template-columns:fit-content(35%) 1fr fit-content(45%);gap:4px 10px;align-items:center}
.bars i{display:block;height:12px;border-radius:2px;background:var(--c0)}.bars i.quiet{background:var(--c7);opacity:.5}
.scroll{overflow-x:auto;margin:8px 0}table{border-collapse:collapse;width:100%;font-variant-numeric:tabular-nums}
th,td{text-align:left;padding:3px 14px 3px 0;border-bottom:1px solid var(--line);overflow-wrap:normal}
th{color:var(--faint);font-weight:500}.trials :is(td,th){white-space:nowrap;max-width:28em;overflow:hidden;
text-overflow:ellipsis}th button{all:unset;cursor:pointer}th button:focus-visible{outline:auto}
[aria-sort=ascending] button::after{content:' \2191'}[aria-sort=descending] button::after{content:' \2193'}
nav{display:flex;gap:12px;align-items:center;margin-bottom:8px}summary{cursor:pointer;padding:4px 0}
.part{border-top:1px solid var(--line);padding:2px 0}.part>summary{font-weight:600}.part .part{margin-left:16px}
)";

// Its cells are markup already.
std::string html_table(const Row& head, const std::vector<Row>& rows) {
  std::string html = fmt::format("<div class='scroll'><table><tr><th>{}", fmt::join(head, "<th>"));
  for (const Row& row : rows) html += fmt::format("\n<tr><td>{}", fmt::join(row, "<td>"));
  return html + "</table></div>\n";
}

std::string folded(std::string_view title, const std::string& body, bool open = false) {
  return fmt::format("<details class='part'{}><summary>{}</summary>\n{}</details>\n", open ? " open" : "",
                     escaped(title), body);
}

std::string bar(std::string_view name, double fraction, std::string_view figure, bool quiet) {
  return fmt::format("<span>{}</span><span><i{} style='width:{:.1f}%'></i></span><span>{}</span>\n", escaped(name, 60),
                     quiet ? " class='quiet'" : "", 100 * std::clamp(fraction, 0.0, 1.0), escaped(figure, 60));
}

std::string card(std::string_view title, const std::string& bars, std::string_view remark) {
  if (bars.empty()) return "";
  return fmt::format("<div><h3>{}</h3><div class='bars'>{}</div><p><small>{}</small></p></div>", title, bars, remark);
}

// Sums over the launches of some kernels.
struct Totals {
  explicit Totals(std::span<const History> kernels) {
    const auto add = [](std::optional<double>& total, std::optional<double> value, std::int64_t times = 1) {
      total = total && value ? std::optional(*total + static_cast<double>(times) * *value) : std::nullopt;
    };
    for (const History& history : kernels) {
      const Scores scores(history);
      goal = scores.goal;
      add(usual, history.winner ? history.winner->default_value : std::nullopt, history.launches);
      add(best, history.winner ? history.winner->value : scores.best, history.launches);
      add(space, history.configurations ? *history.configurations : latest_number(history, "configurations"));
      estimated |= !history.configurations && latest_text(history, "counted") != "true";
      confirmed &= history.winner.has_value();
      trials += std::ssize(history.trials);
      failed +=
          std::ssize(history.trials) - std::ranges::count(history.trials, store::Status::ok, &store::Trial::status);
      seconds += tuning_seconds(history);
    }
  }

  static Row head() { return {"default", "tuned", "speed-up", "trials", "failed", "space", "tuning time"}; }
  Row cells() const {
    Row row{escaped(value_text(usual, goal.objective)),
            escaped(value_text(best, goal.objective)) + (best && !confirmed ? " <small>best trial</small>" : ""),
            goal.objective.empty() ? speedup_text(usual, best) : "",
            std::to_string(trials),
            std::to_string(failed),
            !space      ? ""
            : estimated ? fmt::format("about {:.12g}", two_figures(*space))
                        : fmt::format("{:.15g}", *space),
            seconds > 0 ? duration(1e9 * seconds) : ""};
    std::ranges::replace(row, std::string(), std::string("-"));
    return row;
  }

  static double two_figures(double count) {
    const double unit = std::pow(10, std::max(std::floor(std::log10(count)) - 1, 0.0));
    return unit * std::round(count / unit);
  }

  Goal goal;
  std::optional<double> usual = 0;
  std::optional<double> best = 0;
  std::optional<double> space = 0;
  bool estimated = false;
  bool confirmed = true;
  std::int64_t trials = 0;
  std::int64_t failed = 0;
  double seconds = 0;
};

std::string figures_of(const Totals& totals) {
  const Row cells = totals.cells();
  std::string html = "<div class='figures'>";
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (cells[i] != "-") html += fmt::format("<div><small>{}</small><b>{}</b></div>", Totals::head()[i], cells[i]);
  }
  return html + "</div>\n";
}

// Each row is a name in markup, and what it stands for.
std::string totals_table(const std::vector<std::pair<std::string, std::span<const History>>>& entries) {
  Row head = Totals::head();
  head.insert(head.begin(), "");
  std::vector<Row> rows;
  for (const auto& [name, kernels] : entries) {
    Row& row = rows.emplace_back(Totals(kernels).cells());
    row.insert(row.begin(), name);
  }
  return html_table(head, rows);
}

std::string plots_of(const Chart& chart) {
  return fmt::format("<div class='row'>{}\n{}</div>\n", plot(chart, Along::trials), plot(chart, Along::seconds));
}

std::string speeds_of(const History& history, const Scores& scores) {
  const std::optional<double> work = latest_number(history, "work");
  const std::optional<double> limit = work ? latest_number(history, "limit") : std::nullopt;
  const std::string unit = latest_text(history, "unit");
  std::vector<std::pair<std::string_view, std::optional<double>>> rows{
      {"worst trial", scores.worst},
      {"default", history.winner ? history.winner->default_value : std::nullopt},
      {"tuned", history.winner ? std::optional(history.winner->value) : std::nullopt},
      {"best trial", scores.best}};
  std::erase_if(rows, [](const auto& row) { return !row.second; });
  const auto length_of = [&](double value) { return limit ? *work / value : std::abs(value); };
  double longest = limit.value_or(0);
  for (const auto& row : rows) longest = std::max(longest, length_of(*row.second));
  std::string bars;
  for (const auto& [name, value] : rows) {
    const std::string figure =
        limit ? fmt::format("{} {}, {:.0f}%", three_figures(*work / *value), unit, 100 * *work / *value / *limit)
              : value_text(value, scores.goal.objective);
    bars += bar(name, longest > 0 ? length_of(*value) / longest : 0, figure, name != "tuned");
  }
  const bool compared = history.winner && history.winner->default_value;
  const char* remark = compared ? "The default and the tuned were measured together, after the search." : "";
  if (!limit) return card("Default against tuned", bars, remark);
  bars += bar(unit == "GB/s" ? "a plain copy" : "peak", *limit / longest, three_figures(*limit) + " " + unit, true);
  return card("Against this machine's roofline", bars, remark);
}

std::string knobs_of(const History& history, const Scores& scores) {
  std::string bars;
  for (const auto& [name, share, best_value] : knob_effects(history, scores))
    bars += bar(name, share, fmt::format("{:.0f}%, best at {}", 100 * share, best_value), false);
  return card("Which knobs mattered", bars, "The share of the trials' ranking that each knob explains alone.");
}

std::string failures_of(const History& history) {
  constexpr std::size_t most_shown = 20;
  const std::vector<FailureCause> causes = failure_causes(history);
  std::string html;
  for (const auto& [status, summary, count, first] : std::span(causes).first(std::min(causes.size(), most_shown))) {
    html +=
        fmt::format("<details><summary>{} × <span class='fault'>{}</span> {}</summary><pre>{}\n\n{}</pre></details>\n",
                    count, store::name_of(status), escaped(summary, 160), escaped(space::describe(first->knobs)),
                    escaped(first->message, 20'000));
  }
  if (causes.size() > most_shown)
    html += fmt::format("<p>The trials show {} rarer causes.</p>", causes.size() - most_shown);
  return causes.empty() ? "" : folded("Failures by cause", html, /*open=*/true);
}

std::string improvements_of(const Chart& chart) {
  constexpr std::size_t most_of_a_run = 50;
  std::vector<Row> rows;
  for (const Curve& curve : chart.curves) {
    for (const Improvement& step :
         std::span(curve.improvements).last(std::min(curve.improvements.size(), most_of_a_run))) {
      rows.push_back({escaped(curve.name), fmt::format("{}", step.trial),
                      escaped(value_text(step.value, chart.goal.objective)),
                      "<code>" + escaped(step.knobs) + "</code>"});
    }
  }
  return rows.empty() ? "" : folded("Improvements", html_table({"run", "its trial", "result", "knobs"}, rows));
}

std::string provenance_of(const History& history) {
  const store::Key& key = history.key;
  std::string html = html_table({"device", "threads", "generator or compiler", "fingerprint"},
                                {{escaped(key.device), key.threads > 0 ? std::to_string(key.threads) : "-",
                                  escaped(key.version), "<code>" + escaped(key.fingerprint) + "</code>"}});
  const Row notes{"started", "tensmith", "strategy", "seed", "space", "seconds", "checked"};
  std::vector<Row> rows;
  for (const store::Run& run : history.runs) {
    Row& row = rows.emplace_back(Row{std::to_string(rows.size() + 1)});
    for (const std::string& note : notes) {
      const space::Value* value = space::find(run.notes, note);
      row.push_back(value != nullptr ? escaped(space::describe(*value)) : "-");
    }
  }
  Row head = notes;
  head.insert(head.begin(), "run");
  return folded("Provenance", html + (rows.empty() ? "" : html_table(head, rows)));
}

std::string details_of(const History& history, bool with_plots) {
  if (history.trials.empty()) return "<p class='faint'>It has no trials here.</p>" + provenance_of(history);
  const Scores scores(history);
  const Chart chart = chart_of(history);
  std::string html = with_plots ? plots_of(chart) : "";
  if (history.winner)
    html +=
        fmt::format("<p><small>winner</small> <code>{}</code></p>", escaped(space::describe(history.winner->knobs)));
  html += fmt::format("<div class='row'>{}{}</div>\n", speeds_of(history, scores), knobs_of(history, scores));
  const std::string trials = fmt::format("<div class='trials'><script type='application/json'>{}</script></div>",
                                         trial_columns(history, scores));
  return html + failures_of(history) + improvements_of(chart) + folded("Trials", trials) + provenance_of(history);
}

std::string details_of(const Entrant& entrant) {
  if (entrant.kernels.size() == 1) return details_of(entrant.kernels.front(), /*with_plots=*/false);
  std::vector<std::pair<std::string, std::span<const History>>> entries;
  std::string parts;
  for (const History& history : entrant.kernels) {
    const std::string launches = history.launches > 1 ? ", " + count_of(history.launches, "launch") : "";
    entries.emplace_back(escaped(history.key.label + launches), std::span(&history, 1));
    parts += folded(history.key.label, details_of(history, /*with_plots=*/true));
  }
  return totals_table(entries) + parts;
}

std::string venues_of(const Section& section) {
  Row venues;
  for (const Entrant& entrant : section.entrants) {
    for (const History& history : entrant.kernels) {
      const std::string venue = venue_text(history.key.device, history.key.threads);
      if (!std::ranges::contains(venues, venue)) venues.push_back(venue);
    }
  }
  return escaped(fmt::format("{}", fmt::join(venues, "; ")));
}

std::string section_of(const Section& section, std::size_t number) {
  std::string html = fmt::format("<section id='s{}'><h2>{}</h2><p class='faint'>{}</p>\n", number,
                                 escaped(section.title), venues_of(section));
  for (const std::string& fault : section.faults) html += "<p class='fault'>" + escaped(fault, 4000) + "</p>\n";
  const bool alone = section.entrants.size() == 1;
  std::vector<std::pair<std::string, std::span<const History>>> entries;
  for (const Entrant& entrant : section.entrants) entries.emplace_back(escaped(entrant.name), entrant.kernels);
  if (!entries.empty()) html += alone ? figures_of(Totals(entries.front().second)) : totals_table(entries);
  for (const Chart& chart : charts_of(section.entrants)) html += plots_of(chart);
  for (const Entrant& entrant : section.entrants)
    html += alone ? details_of(entrant) : folded(entrant.name, details_of(entrant));
  return html + "</section>\n";
}

std::string overview_of(const std::vector<Section>& sections) {
  if (sections.empty()) return "<section>Nothing has been tuned.</section>\n";
  if (sections.size() == 1) return "";
  std::vector<std::pair<std::string, std::span<const History>>> entries;
  for (std::size_t i = 0; i < sections.size(); ++i) {
    for (const Entrant& entrant : sections[i].entrants) {
      entries.emplace_back(fmt::format("<a href='#s{}'>{}</a> {}{}", i, escaped(sections[i].title),
                                       entrant.name == sections[i].title ? "" : escaped(entrant.name),
                                       sections[i].faults.empty() ? "" : " <span class='fault'>see its faults</span>"),
                           entrant.kernels);
    }
  }
  return "<section>" + totals_table(entries) + "</section>\n";
}

}  // namespace

std::string page(const std::vector<Section>& sections) {
  std::string html = fmt::format(R"(<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width,initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none';style-src 'unsafe-inline';script-src 'unsafe-inline'">
<title>Tuning report</title><style>{}{}</style>
<h1>Tuning report</h1><p class='faint'>Made by Tensmith {} at {}</p>
)",
                                 plot_style, page_style, TENSMITH_VERSION, utc_now());
  html += overview_of(sections);
  for (std::size_t i = 0; i < sections.size(); ++i) html += section_of(sections[i], i);
  return html + fmt::format("<script>{}</script></html>\n", trial_table_script);
}

}  // namespace tensmith::report
