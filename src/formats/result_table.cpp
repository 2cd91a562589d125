#include "formats/result_table.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/error.h"
#include "formats/csv.h"
#include "space/evaluate.h"

namespace tensmith::formats {
namespace {

// Whether a number's one comma or point could as well separate thousands, as in 1,024.
bool may_be_grouped(std::string_view number) {
  const std::size_t mark = number.find_first_of(",.");
  return mark <= 3 && number.size() == mark + 4 && !number.starts_with('0');
}

template <typename Number>
std::optional<Number> cell_as(std::string cell, char decimal_mark = '.') {
  if (decimal_mark != '.' && cell.contains('.')) return std::nullopt;
  std::ranges::replace(cell, decimal_mark, '.');
  Number number{};
  const auto [end, error] = std::from_chars(cell.data(), cell.data() + cell.size(), number);
  if (error != std::errc() || end != cell.data() + cell.size() || !std::isfinite(number)) return std::nullopt;
  return number;
}

space::Value cell_value(const std::string& cell, char decimal_mark) {
  if (const auto integer = cell_as<std::int64_t>(cell)) return *integer;
  if (const auto real = cell_as<double>(cell)) return *real;
  if (const auto real = cell_as<double>(cell, decimal_mark)) return *real;
  const std::string word = lower_case(cell);
  if (word == "true" || word == "false") return word == "true";
  if (!cell.starts_with('[') && !cell.starts_with('(')) return cell;
  try {
    return space::evaluate(space::parse_expression(cell, {}), [](std::string_view) { return nullptr; });
  } catch (const InputError&) {
    return cell;
  }
}

// The unit of a column called time_ms, Time (us), ... A plain "time" is in milliseconds, as Kernel Tuner's is.
double time_unit_of(const std::string& column) {
  std::string name = lower_case(column);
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
  if (word == "runtime_failed" || word == "runtimefailedconfig" || word == "failed" || word == "error" ||
      word == "nan" || word == "inf")
    return store::Status::crashed;
  return store::status_named(word);
}

// Past the end if there is none.
std::size_t objective_column(const Cells& header, const std::string& objective) {
  const auto wanted = [&](const std::string& name) {
    return objective.empty() ? time_unit_of(name) != 0 : name == objective;
  };
  return std::ranges::find_if(header, wanted) - header.begin();
}

// The rows from the header on. The lines above it are a title, or Excel's `sep=;`.
CsvReader skip_title(std::string_view text, const std::string& source, const std::string& objective) {
  constexpr int longest_title = 100;
  std::string_view rest = text;
  for (int line = 1; line <= longest_title && !rest.empty(); ++line) {
    const CsvReader rows(rest, source, line);
    try {
      const Cells header = CsvReader(take_line(rest), source).next().value_or(Cells());
      if (header.size() > 1 && objective_column(header, objective) < header.size()) return rows;
    } catch (const InputError&) {
      continue;  // a title may have quotes anywhere
    }
  }
  return {text, source};
}

// The first measurement that leaves no doubt decides. Spreadsheets write semicolons where the comma is the mark.
char decimal_mark_in(CsvReader rows, std::size_t column) {
  char mark = rows.separator() == ';' ? ',' : '.';
  while (const std::optional<Cells> cells = rows.next()) {
    if (column >= cells->size()) continue;
    const std::string& cell = (*cells)[column];
    const char own = cell.contains(',') ? ',' : '.';
    if (!cell.contains(own) || !cell_as<double>(cell, own)) continue;
    if (!may_be_grouped(cell)) return own;
    if (own == '.') mark = own;
  }
  return mark;
}

class TableReader {
 public:
  // `rows` are those below the header.
  TableReader(Cells header, const CsvReader& rows, const std::string& objective)
      : header_(std::move(header)),
        objective_(objective_column(header_, objective)),
        status_(std::ranges::find(header_, "status", lower_case) - header_.begin()) {
    const std::string where = rows.where();
    if (objective_ == header_.size()) {
      reject("{}: a row must name the columns, and none is called '{}'; FILE:objective=NAME picks another", where,
             objective.empty() ? "time_ms" : objective);
    }
    decimal_mark_ = decimal_mark_in(rows, objective_);
    std::vector<std::string> names;
    for (std::size_t column = 0; column < header_.size(); ++column) {
      if (column == objective_ || describes_trial(header_[column])) continue;
      if (std::ranges::contains(names, header_[column]))
        reject("{}: two columns are called '{}'", where, header_[column]);
      parameters_.push_back(column);
      names.push_back(header_[column]);
    }
    if (names.empty()) reject("{}: no column is a parameter", where);
    recorder_.emplace(names, header_[objective_], time_unit_of(header_[objective_]));
  }

  void add(const Cells& cells, const CsvReader& rows) {
    if (cells == header_) return;  // where two files were joined
    if (cells.size() != header_.size())
      reject("{}: this row has {} cells, but the header has {}", rows.where(), cells.size(), header_.size());
    std::vector<space::Value> values;
    values.reserve(parameters_.size());
    for (const std::size_t column : parameters_) values.push_back(cell_value(cells[column], decimal_mark_));
    const std::string& measured = cells[objective_];
    const std::optional<double> value = cell_as<double>(measured, decimal_mark_);
    std::optional<store::Status> status =
        status_ < cells.size() && !cells[status_].empty() ? table_status(cells[status_]) : store::Status::ok;
    if (!status)
      reject("{}: the status '{}' is not ok, compile_failed, runtime_failed or failed", rows.where(), cells[status_]);
    if (status == store::Status::ok && !value) {
      status = measured.empty() ? store::Status::crashed : table_status(measured);
      if (!status || status == store::Status::ok)
        reject("{}: {} is '{}'; write a number such as 1234{}5, with no mark for thousands, or nothing for a failure",
               rows.where(), header_[objective_], measured, decimal_mark_);
    }
    recorder_->add(std::move(values), {*status, value.value_or(0)});
  }

  Recording finish() && { return std::move(*recorder_).finish(); }

 private:
  Cells header_;
  std::vector<std::size_t> parameters_;
  std::size_t objective_;
  std::size_t status_;  // past the end if there is none
  char decimal_mark_ = '.';
  std::optional<Recorder> recorder_;
};

}  // namespace

Recording read_result_table(std::string_view text, const std::string& source, const std::string& objective) {
  CsvReader rows = skip_title(text, source, objective);
  std::optional<Cells> header = rows.next();
  if (!header) return {};
  TableReader table(std::move(*header), rows, objective);
  while (const std::optional<Cells> cells = rows.next()) table.add(*cells, rows);
  return std::move(table).finish();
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
