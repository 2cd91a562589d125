#include "formats/table_columns.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <ranges>
#include <set>

#include "base/error.h"
#include "formats/recording.h"
#include "space/evaluate.h"

namespace tensmith::formats {
namespace {

template <typename Number>
std::optional<Number> cell_as(const std::string& cell) {
  Number number{};
  const auto [end, error] = std::from_chars(cell.data(), cell.data() + cell.size(), number);
  if (error != std::errc() || end != cell.data() + cell.size()) return std::nullopt;
  return number;
}

// Whether `mark` could separate thousands, as in 1,024 and 1.048.576.
bool may_be_grouped(std::string_view cell, char mark) {
  if (cell.starts_with('-')) cell.remove_prefix(1);
  if (cell.size() <= 4 || cell.size() % 4 == 0 || cell.starts_with('0')) return false;
  for (std::size_t left = cell.size(); const char letter : cell) {
    if (left-- % 4 == 0 ? letter != mark : letter < '0' || letter > '9') return false;
  }
  return true;
}

space::Value cell_value(const std::string& cell, const Notation& notation) {
  if (const auto integer = cell_as<std::int64_t>(cell)) return *integer;
  const std::optional<double> real = number_in_cell(cell, notation.allows_commas() && cell.contains(',') ? ',' : '.');
  if (real && std::isfinite(*real)) return *real;
  const std::string word = lower_case(cell);
  if (word == "true" || word == "false") return word == "true";
  if (!cell.starts_with('[') && !cell.starts_with('(')) return cell;
  try {
    return space::evaluate(space::parse_expression(cell, {}), [](std::string_view) { return nullptr; });
  } catch (const InputError&) {
    return cell;
  }
}

// One cell such as 8,4 or 0.5 shows that the mark has another use.
void refuse_thousands(const std::string& name, const CellPlaces& cells, char mark) {
  auto marked = cells | std::views::filter([&](const auto& cell) { return cell.first.contains(mark); });
  if (marked.empty() ||
      !std::ranges::all_of(marked, [&](const auto& cell) { return may_be_grouped(cell.first, mark); }))
    return;
  reject("{}: {} is '{}'; write a number with no mark for thousands, or a list in brackets", marked.front().second,
         name, marked.front().first);
}

// Other words, such as auto and max, are values that a parameter may well have.
void refuse_summaries(const std::string& name, const CellPlaces& cells) {
  constexpr auto summaries = std::to_array<std::string_view>({"average", "avg", "mean", "median", "sum", "total"});
  for (const auto& [cell, place] : cells) {
    if (std::ranges::contains(summaries, lower_case(cell)))
      reject("{}: {} is '{}' here and a number elsewhere; delete this row if it sums up the others", place, name, cell);
  }
}

// Whether the digits are labels, which would lose something as numbers: the mask 0011, or the versions 3.1 and 3.10.
bool are_labels(const std::map<std::string, space::Value>& values) {
  std::set<double> fractions;
  return std::ranges::any_of(values, [&](const auto& entry) {
    const auto& [cell, value] = entry;
    if (std::holds_alternative<std::int64_t>(value)) return cell.size() > 1 && cell.starts_with('0');
    const double number = space::as_number(value).value_or(0);
    return number != std::trunc(number) && !fractions.insert(number).second;
  });
}

}  // namespace

std::optional<double> number_in_cell(std::string cell, char decimal_mark) {
  if (decimal_mark != '.' && cell.contains('.')) return std::nullopt;
  std::ranges::replace(cell, decimal_mark, '.');
  return cell_as<double>(cell);
}

void Notation::note(const std::string& measurement) {
  const char mark = measurement.contains(',') ? ',' : '.';
  if (!number_in_cell(measurement, mark)) return;
  if (!certain_ && measurement.contains(mark) && !may_be_grouped(measurement, mark)) certain_ = mark;
  points_ |= measurement.contains('.');
  integers_ |= cell_as<std::int64_t>(measurement).has_value();
}

char Notation::decimal_mark() const {
  if (certain_ || separator_ == ',') return certain_.value_or('.');
  // Beside 980, the point of 1.250 may well mark thousands, so it is not read.
  if (points_) return integers_ ? ',' : '.';
  // Spreadsheets write semicolons where the comma is the mark.
  return separator_ == ';' ? ',' : '.';
}

std::map<std::string, space::Value> column_values(const std::string& name, const CellPlaces& cells,
                                                  const Notation& notation) {
  refuse_thousands(name, cells, notation.decimal_mark() == ',' ? '.' : ',');
  std::map<std::string, space::Value> values;
  bool numbers = false;
  bool reals = false;
  for (const std::string& cell : std::views::keys(cells)) {
    const space::Value& value = values[cell] = cell_value(cell, notation);
    numbers |= space::as_number(value).has_value();
    reals |= std::holds_alternative<double>(value);
  }
  if (numbers) refuse_summaries(name, cells);
  const bool labels = are_labels(values);
  for (auto& [cell, value] : values) {
    const std::optional<double> number = space::as_number(value);
    if (number && labels) {
      value = cell;
    } else if (number && reals) {
      value = *number;
    }
  }
  return values;
}

}  // namespace tensmith::formats
