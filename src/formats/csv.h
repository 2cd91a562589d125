#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "space/knobs.h"

// Rows and cells of a CSV file.
namespace tensmith::formats {

using Cells = std::vector<std::string>;

// Removes the first line of `text`, and gives it with its ending.
std::string_view take_line(std::string_view& text);

// Cells are split at whichever of a comma, a semicolon and a tab comes first in the text.
class CsvReader {
 public:
  CsvReader(std::string_view text, std::string source, int first_line = 1);

  char separator() const { return separator_; }
  // The next row that is not blank.
  std::optional<Cells> next();
  // "results.csv:12", the last line of that row.
  std::string where() const;

 private:
  std::string_view rest_;
  std::string source_;
  int line_;
  char separator_ = ',';
};

// In quotes if it needs them. Text that a spreadsheet would run as a formula gets an apostrophe in front.
std::string csv_text(std::string_view text);

// A number as it is, and anything else as text.
std::string csv_value(const space::Value& value);

}  // namespace tensmith::formats
