#include "formats/result_table.h"

#include <algorithm>
#include <array>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "formats/csv.h"
#include "formats/table_columns.h"

namespace tensmith::formats {
namespace {

// The unit of a column called time_ms, Time (us), ... A plain "time" is in milliseconds, as Kernel Tuner's is.
double time_unit_of(const std::string& column) {
  std::string name = lower_case(column);
  if (name == "times") return 0;  // Kernel Tuner's list of samples, not time_s
  std::erase_if(name, [](char letter) { return std::string_view("_ ()[]").contains(letter); });
  if (!name.starts_with("time")) return 0;
  return nanoseconds_in(name == "time" ? "ms" : name.substr(4));
}

// What tuners record about a trial, besides its parameters.
bool describes_trial(const std::string& column) {
  constexpr auto known =
      std::to_array<std::string_view>({"", "status", "cost_ms", "combination", "times", "timestamp", "compile_time",
                                       "verification_time", "benchmark_time", "strategy_time", "framework_time"});
  return std::ranges::contains(known, lower_case(column)) || time_unit_of(column) != 0;
}

std::optional<store::Status> table_status(const std::string& cell) {
  const std::string word = lower_case(cell);
  if (word == "compile_failed" || word == "compilationfailedconfig") return store::Status::build_failed;
  constexpr auto failures = std::to_array<std::string_view>(
      {"runtime_failed", "runtimefailedconfig", "failed", "error", "nan", "inf", "na", "n/a", "none", "null"});
  // A spreadsheet's errors are #N/A, #DIV/0! and so on. #### is a number that did not fit its column.
  if (std::ranges::contains(failures, word) || (word.starts_with('#') && !word.ends_with('#')))
    return store::Status::crashed;
  return store::status_named(word);
}

// Past the end if there is none.
std::size_t objective_column(const Cells& header, const std::string& objective) {
  auto found = std::ranges::find_if(
      header, [&](const std::string& name) { return objective.empty() ? time_unit_of(name) != 0 : name == objective; });
  if (found == header.end() && !objective.empty()) found = std::ranges::find(header, lower_case(objective), lower_case);
  return found - header.begin();
}

struct Table {
  Cells header;
  CsvReader rows;  // those below it
};

// The table that starts `text`, if some separator splits its first line into names with the objective among them.
std::optional<Table> table_at(std::string_view text, const std::string& source, int line,
                              const std::string& objective) {
  // NumPy writes the header as a comment.
  if (text.starts_with('#')) text.remove_prefix(1);
  const std::string_view names = take_line(text);
  for (const char separator : {'\t', ';', ','}) {
    try {
      const Cells header = CsvReader(names, source, separator).next().value_or(Cells());
      if (header.size() > 1 && objective_column(header, objective) < header.size())
        return Table{header, {text, source, separator, line + 1}};
    } catch (const InputError&) {
      continue;  // a title may have quotes anywhere
    }
  }
  return std::nullopt;
}

// The lines above the header are a title, or Excel's `sep=;`. A title may name the objective too, but then the row
// below it is the header, which has no numbers.
Table find_table(std::string_view text, const std::string& source, const std::string& objective) {
  constexpr int longest_title = 100;
  const auto is_number = [](const std::string& cell) { return number_in_cell(cell, '.') || number_in_cell(cell, ','); };
  std::optional<Table> table;
  std::string_view rest = text;
  for (int line = 1; line <= longest_title + 1 && !rest.empty(); ++line) {
    std::optional<Table> next = table_at(rest, source, line, objective);
    const bool passed_over = is_comment(take_line(rest));
    if (table && passed_over) continue;
    if (table && (!next || std::ranges::any_of(next->header, is_number))) break;
    table = std::move(next);
  }
  if (table) return std::move(*table);
  const std::size_t first = text.find_first_of(",;\t");
  CsvReader rows(text, source, first == std::string_view::npos ? ',' : text[first]);
  return {rows.next().value_or(Cells()), rows};
}

class TableReader {
 public:
  TableReader(Table table, const std::string& objective)
      : header_(std::move(table.header)),
        rows_(std::move(table.rows)),
        objective_(objective_column(header_, objective)),
        status_(std::ranges::find(header_, "status", lower_case) - header_.begin()),
        notation_(rows_.separator()) {
    const std::string where = rows_.where();
    if (objective_ == header_.size()) {
      reject("{}: a row must name the columns, and none is called '{}'; FILE:objective=NAME picks another", where,
             objective.empty() ? "time_ms" : objective);
    }
    std::set<std::string_view> names;
    for (std::size_t column = 0; column < header_.size(); ++column) {
      if (column == objective_ || describes_trial(header_[column])) continue;
      if (!names.insert(header_[column]).second) reject("{}: two columns are called '{}'", where, header_[column]);
      parameters_.push_back({column});
    }
    if (names.empty()) reject("{}: no column is a parameter", where);
  }

  // The first pass learns what the cells mean.
  Recording read() && {
    for_each_row([&](const Cells& cells, const CsvReader& rows) {
      notation_.note(cells[objective_]);
      for (Column& column : parameters_) {
        if (!column.places.contains(cells[column.index])) column.places[cells[column.index]] = rows.where();
      }
    });
    std::vector<std::string> names;
    for (Column& column : parameters_)
      column.values = column_values(names.emplace_back(header_[column.index]), column.places, notation_);
    Recorder recorder(names, header_[objective_], time_unit_of(header_[objective_]));
    for_each_row([&](const Cells& cells, const CsvReader& rows) {
      std::vector<space::Value> values;
      for (const Column& column : parameters_) values.push_back(column.values.at(cells[column.index]));
      recorder.add(std::move(values), outcome_in(cells, rows));
    });
    return std::move(recorder).finish();
  }

 private:
  struct Column {
    std::size_t index;
    CellPlaces places;
    std::map<std::string, space::Value> values;
  };

  void for_each_row(const auto& visit) const {
    CsvReader rows = rows_;
    while (const std::optional<Cells> cells = rows.next()) {
      if (cells == header_) continue;  // where two files were joined
      if (cells->size() != header_.size())
        reject("{}: this row has {} cells, but the header has {}", rows.where(), cells->size(), header_.size());
      // Kernel Tuner's word for a configuration that breaks a restriction, and so never ran.
      if ((*cells)[objective_] != "InvalidConfig") visit(*cells, rows);
    }
  }

  Outcome outcome_in(const Cells& cells, const CsvReader& rows) const {
    const std::string& measured = cells[objective_];
    const std::optional<double> value = number_in_cell(measured, notation_.decimal_mark());
    std::optional<store::Status> status =
        status_ < cells.size() && !cells[status_].empty() ? table_status(cells[status_]) : store::Status::ok;
    if (!status)
      reject("{}: the status '{}' is not ok, compile_failed, runtime_failed or failed", rows.where(), cells[status_]);
    if (status == store::Status::ok && !value) {
      status = measured.empty() ? store::Status::crashed : table_status(measured);
      if (!status || status == store::Status::ok)
        reject("{}: {} is '{}'; write a number such as 1234{}5, with no mark for thousands, or nothing for a failure",
               rows.where(), header_[objective_], measured, notation_.decimal_mark());
    }
    return {*status, value.value_or(0)};
  }

  Cells header_;
  CsvReader rows_;
  std::vector<Column> parameters_;
  std::size_t objective_;
  std::size_t status_;  // past the end if there is none
  Notation notation_;
};

}  // namespace

Recording read_result_table(std::string_view text, const std::string& source, const std::string& objective) {
  require_utf8(text, source);
  Table table = find_table(text, source, objective);
  if (table.header.empty()) return {};
  return TableReader(std::move(table), objective).read();
}

std::string write_result_table(const std::vector<store::Trial>& trials, const std::string& objective) {
  const space::Knobs& columns = trials.at(0).knobs;
  std::string text;
  for (const space::Knob& knob : columns) text += csv_text(knob.name) + ",";
  text += (objective.empty() ? "time_ns" : csv_text(objective)) + ",status\n";
  for (const store::Trial& trial : trials) {
    for (const space::Knob& column : columns) {
      const space::Value* value = space::find(trial.knobs, column.name);
      text += (value != nullptr ? csv_value(*value) : "") + ",";
    }
    text += fmt::format("{},{}\n", trial.value ? fmt::format("{}", *trial.value) : "", store::name_of(trial.status));
  }
  return text;
}

}  // namespace tensmith::formats
