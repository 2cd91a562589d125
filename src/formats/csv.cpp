#include "formats/csv.h"

#include <csv.h>

#include <algorithm>
#include <memory>

#include "base/error.h"

namespace tensmith::formats {

std::string_view take_line(std::string_view& text) {
  const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
  const std::string_view line = text.substr(0, end + (text.substr(end).starts_with("\r\n") ? 2 : 1));
  text.remove_prefix(line.size());
  return line;
}

CsvReader::CsvReader(std::string_view text, std::string source, int first_line)
    : rest_(text), source_(std::move(source)), line_(first_line - 1) {
  if (const std::size_t first = text.find_first_of(",;\t"); first != std::string_view::npos) separator_ = text[first];
}

std::optional<Cells> CsvReader::next() {
  struct Progress {
    Cells cells;
    bool complete = false;
  } row;
  const auto on_cell = [](void* bytes, std::size_t size, void* data) {
    static_cast<Progress*>(data)->cells.emplace_back(static_cast<char*>(bytes), size);
  };
  const auto on_row = [](int /*terminator*/, void* data) { static_cast<Progress*>(data)->complete = true; };
  csv_parser parser{};
  csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_APPEND_NULL);
  const std::unique_ptr<csv_parser, void (*)(csv_parser*)> owner(&parser, csv_free);
  csv_set_delim(&parser, separator_);
  while (!rest_.empty()) {
    const std::string_view line = take_line(rest_);
    ++line_;
    const bool sound = csv_parse(&parser, line.data(), line.size(), on_cell, on_row, &row) == line.size();
    if (!sound || (rest_.empty() && csv_fini(&parser, on_cell, on_row, &row) != 0))
      reject("{}: a quote is out of place", where());
    if (!row.complete) continue;
    if (!std::ranges::all_of(row.cells, &std::string::empty)) return std::move(row.cells);
    row = {};
  }
  return std::nullopt;
}

std::string CsvReader::where() const { return fmt::format("{}:{}", source_, line_); }

std::string csv_text(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  const bool is_formula = first != std::string_view::npos && text.find_first_of("=+-@") == first;
  std::string cell = (is_formula ? "'" : "") + std::string(text);
  // Some spreadsheets also split at a semicolon or a tab.
  if (cell.find_first_of(",;\"\t\r\n") == std::string::npos) return cell;
  std::string quoted(csv_write(nullptr, 0, cell.data(), cell.size()), '\0');
  csv_write(quoted.data(), quoted.size(), cell.data(), cell.size());
  return quoted;
}

std::string csv_value(const space::Value& value) {
  return space::as_number(value) ? space::describe(value) : csv_text(space::describe(value));
}

}  // namespace tensmith::formats
