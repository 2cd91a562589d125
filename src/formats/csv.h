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

// Whether a line is blank or starts with #.
bool is_comment(std::string_view line);

class CsvReader {
 public:
  CsvReader(std::string_view text, std::string source, char separator, int first_line = 1);

  char separator() const { return separator_; }
  // The next row that is neither empty nor a comment. Its cells lose the apostrophe that csv_text adds.
  std::optional<Cells> next();
  // "results.csv:12", the last line of that row.
  std::string where() const;

 private:
  std::string_view rest_;
  std::string source_;
  int line_;
  char separator_;
};

// In quotes if it needs them. Text that a spreadsheet would run as a formula gets an apostrophe in front.
std::string csv_text(std::string_view text);

// A number as it is, and anything else as text.
std::string csv_value(const space::Value& value);

}  // namespace tensmith::formats
