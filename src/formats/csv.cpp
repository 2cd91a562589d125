#include "formats/csv.h"

#include <csv.h>

#include <algorithm>
#include <memory>

#include "base/error.h"

namespace tensmith::formats {

namespace {

// Leading apostrophes are passed over, so that text which has its own reads back with them.
bool is_formula(std::string_view text) {
  const std::size_t first = text.find_first_not_of("' \t\r\n");
  return first != std::string_view::npos && std::string_view("=+-@").contains(text[first]);
}

}  // namespace

std::string_view take_line(std::string_view& text) {
  const std::size_t end = std::ranges::find_if(text, [](char c) { return c == '\r' || c == '\n'; }) - text.begin();
  const std::string_view line = text.substr(0, end + (text.substr(end).starts_with("\r\n") ? 2 : 1));
  text.remove_prefix(line.size());
  return line;
}

bool is_comment(std::string_view line) {
  const std::size_t first = line.find_first_not_of(" \r\n");
  return first == std::string_view::npos || line[first] == '#';
}

CsvReader::CsvReader(std::string_view text, std::string source, char separator, int first_line)
    : rest_(text), source_(std::move(source)), line_(first_line - 1), separator_(separator) {}

std::optional<Cells> CsvReader::next() {
  constexpr std::size_t longest_row = 1 << 20;
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  struct Progress {
    Cells cells;
    std::size_t bytes = 0;
    bool complete = false;
  } row;
  const auto on_cell = [](void* bytes, std::size_t size, void* data) {
    std::string_view cell(static_cast<char*>(bytes), size);
    if (cell.starts_with('\'') && is_formula(cell)) cell.remove_prefix(1);
    static_cast<Progress*>(data)->cells.emplace_back(cell);
  };
  const auto on_row = [](int /*terminator*/, void* data) { static_cast<Progress*>(data)->complete = true; };
  csv_parser parser{};
  csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_APPEND_NULL);
  const std::unique_ptr<csv_parser, void (*)(csv_parser*)> owner(&parser, csv_free);
  csv_set_delim(&parser, separator_);
  while (!rest_.empty()) {
    if (rest_.starts_with(byte_order_mark)) rest_.remove_prefix(byte_order_mark.size());  // where files were joined
    const std::string_view line = take_line(rest_);
    ++line_;
    if (row.bytes == 0 && is_comment(line)) continue;
    row.bytes += line.size();
    if (row.bytes > longest_row) reject("{}: this row is longer than {} MiB", where(), longest_row >> 20);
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
  std::string cell = (is_formula(text) ? "'" : "") + std::string(text);
  // Some spreadsheets also split at a semicolon or a tab.
  if (cell.find_first_of(",;#\"\t\r\n") == std::string::npos) return cell;
  std::string quoted(csv_write(nullptr, 0, cell.data(), cell.size()), '\0');
  csv_write(quoted.data(), quoted.size(), cell.data(), cell.size());
  return quoted;
}

std::string csv_value(const space::Value& value) {
  return space::as_number(value) ? space::describe(value) : csv_text(space::describe(value));
}

}  // namespace tensmith::formats
