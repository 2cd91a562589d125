#include "report/trial_table.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "formats/csv.h"
#include "space/json.h"

namespace tensmith::report {

const char* const trial_table_script = R"(
const pageRows = 15;
function add(parent, tag, text) {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text ?? '';
  return element;
}
function shown(column, cell) {
  if (cell === null) return '';
  if (column.words) return String(column.words[cell]);
  if (column.unit !== 'ns') return String(cell);
  const power = Math.min(Math.max(Math.floor(Math.log10(cell) / 3), 0), 3);
  return (cell / 1000 ** power).toPrecision(4) + ' ' + ['ns', 'us', 'ms', 's'][power];
}
function sortKeys(column) {
  if (!column.words) return column.cells;
  const collator = new Intl.Collator('en', {numeric: true});
  const compare = (a, b) => typeof a === 'number' && typeof b === 'number' ? a - b : collator.compare(a, b);
  const ranks = [];
  [...column.words.keys()].sort((a, b) => compare(column.words[a], column.words[b])).forEach((w, i) => ranks[w] = i);
  return column.cells.map(cell => cell === null ? null : ranks[cell]);
}
function makeTable(holder) {
  const columns = JSON.parse(holder.querySelector('script').textContent);
  const order = [...columns[0].cells.keys()];
  const table = add(Object.assign(add(holder, 'div'), {className: 'scroll'}), 'table');
  const head = add(add(table, 'thead'), 'tr'), body = add(table, 'tbody'), pager = add(holder, 'nav');
  const [back, place, on] = [add(pager, 'button', 'Previous'), add(pager, 'span'), add(pager, 'button', 'Next')];
  let first = 0;
  function show(start) {
    first = start;
    body.replaceChildren();
    for (const trial of order.slice(first, first + pageRows)) {
      const row = add(body, 'tr');
      for (const column of columns) {
        const text = shown(column, column.cells[trial]);
        add(row, 'td', text).title = text;
      }
    }
    place.textContent = `${first + 1} to ${first + body.rows.length} of ${order.length}`;
    back.disabled = first === 0;
    on.disabled = first + pageRows >= order.length;
  }
  for (const column of columns) {
    const cell = add(head, 'th');
    add(cell, 'button', column.name).onclick = () => {
      const sign = cell.ariaSort === 'ascending' ? -1 : 1, keys = sortKeys(column);
      for (const other of head.cells) other.ariaSort = null;
      cell.ariaSort = sign > 0 ? 'ascending' : 'descending';
      order.sort((a, b) => (keys[a] === null) - (keys[b] === null) || sign * (keys[a] - keys[b]) || a - b);
      show(0);
    };
  }
  back.onclick = () => show(first - pageRows);
  on.onclick = () => show(first + pageRows);
  show(0);
}
document.querySelectorAll('.trials').forEach(makeTable);
)";

namespace {

void add_knob_names(const History& history, std::vector<std::string>& names) {
  for (const store::Trial& trial : history.trials) {
    for (const space::Knob& knob : trial.knobs) {
      if (std::ranges::find(names, knob.name) == names.end()) names.push_back(knob.name);
    }
  }
}

std::string script_text(const space::Json& json) {
  std::string safe;
  for (const char letter : space::dump(json)) letter == '<' ? safe += "\\u003c" : safe += letter;
  return safe;
}

// `cell(i)` gives an optional number.
std::string number_column(const std::string& name, std::string_view unit, std::size_t count, const auto& cell) {
  std::string cells;
  for (std::size_t i = 0; i < count; ++i) {
    const std::optional<double> number = cell(i);
    cells += number ? fmt::format("{}{:.8g}", i > 0 ? "," : "", *number) : i > 0 ? ",null" : "null";
  }
  return fmt::format(R"({{"name":{},"unit":"{}","cells":[{}]}})", script_text(name), unit, cells);
}

// `cell(i)` gives an optional space::Value. Each distinct one is written once.
std::string word_column(const std::string& name, std::size_t count, const auto& cell) {
  std::map<space::Value, std::size_t> places;
  space::Json words = space::Json::array();
  std::string cells;
  for (std::size_t i = 0; i < count; ++i) {
    if (i > 0) cells += ',';
    const std::optional<space::Value> value = cell(i);
    if (value && places.try_emplace(*value, words.size()).second) {
      // JavaScript's numbers do not hold every integer.
      const bool small = std::abs(space::as_number(*value).value_or(INFINITY)) < 0x1p53;
      words.push_back(small ? space::json_of(*value) : space::Json(space::describe(*value)));
    }
    cells += value ? std::to_string(places.at(*value)) : "null";
  }
  return fmt::format(R"({{"name":{},"words":{},"cells":[{}]}})", script_text(name), script_text(words), cells);
}

void add_csv_rows(std::string& csv, const std::string& start, const History& history,
                  const std::vector<std::string>& knobs) {
  const Scores scores(history);
  const std::vector<std::string> runs = run_names(history);
  const auto number = [](std::optional<double> value) { return value ? fmt::format("{}", *value) : ""; };
  const bool is_time = scores.goal.objective.empty();
  const std::string problem = fmt::format("{},{},{},{}", start, formats::csv_text(history.key.label),
                                          formats::csv_text(history.key.device), history.key.threads);
  for (std::size_t i = 0; i < history.trials.size(); ++i) {
    const store::Trial& trial = history.trials[i];
    csv += fmt::format("{},{},{},{},{},{},{},{},{},{}", problem, formats::csv_text(runs[i]), i + 1,
                       number(trial.seconds), store::name_of(trial.status), is_time ? number(scores.values[i]) : "",
                       is_time ? number(trial.value) : "", formats::csv_text(scores.goal.objective),
                       is_time ? "" : number(scores.values[i]), formats::csv_text(trial.message));
    for (const std::string& name : knobs) {
      const space::Value* value = space::find(trial.knobs, name);
      csv += "," + (value != nullptr ? formats::csv_value(*value) : "");
    }
    csv += '\n';
  }
}

}  // namespace

std::string trial_columns(const History& history, const Scores& scores) {
  using Cell = std::optional<space::Value>;
  const std::vector<store::Trial>& trials = history.trials;
  const std::size_t count = trials.size();
  const std::vector<std::string> runs = run_names(history);
  const std::string& objective = scores.goal.objective;
  std::vector<std::string> columns{number_column("trial", "", count, [](std::size_t i) { return i + 1; })};
  if (history.runs.size() > 1) columns.push_back(word_column("run", count, [&](std::size_t i) { return runs[i]; }));
  columns.push_back(number_column(objective.empty() ? "time" : objective, objective.empty() ? "ns" : "", count,
                                  [&](std::size_t i) { return scores.values[i]; }));
  columns.push_back(
      word_column("status", count, [&](std::size_t i) { return std::string(store::name_of(trials[i].status)); }));
  std::vector<std::string> knobs;
  add_knob_names(history, knobs);
  for (const std::string& name : knobs) {
    columns.push_back(word_column(name, count, [&](std::size_t i) {
      const space::Value* value = space::find(trials[i].knobs, name);
      return value != nullptr ? Cell(*value) : Cell();
    }));
  }
  constexpr std::size_t longest_message = 400;
  if (std::ranges::any_of(trials, [](const store::Trial& trial) { return !trial.message.empty(); })) {
    columns.push_back(word_column("message", count, [&](std::size_t i) {
      return trials[i].message.empty() ? Cell() : Cell(trials[i].message.substr(0, longest_message));
    }));
  }
  return fmt::format("[{}]", fmt::join(columns, ",\n"));
}

std::string trials_csv(const std::vector<Section>& sections) {
  const auto for_each_history = [&](const auto& visit) {
    for (const Section& section : sections) {
      for (const Entrant& entrant : section.entrants) {
        for (const History& history : entrant.kernels) visit(section, entrant, history);
      }
    }
  };
  std::vector<std::string> knobs;
  for_each_history([&](const Section&, const Entrant&, const History& history) { add_knob_names(history, knobs); });
  std::string csv =
      "section,variant,problem,device,threads,run,trial,seconds,status,time_ns,raw_ns,objective,value,message";
  for (const std::string& name : knobs) csv += "," + formats::csv_text("knob " + name);
  csv += '\n';
  for_each_history([&](const Section& section, const Entrant& entrant, const History& history) {
    add_csv_rows(csv, formats::csv_text(section.title) + "," + formats::csv_text(entrant.name), history, knobs);
  });
  return csv;
}

}  // namespace tensmith::report
