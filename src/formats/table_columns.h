#pragma once

#include <map>
#include <optional>
#include <string>

#include "space/knobs.h"

// What the cells of a table mean. One cell cannot tell: 1.250 is settled by the rest of its column.
namespace tensmith::formats {

// Nothing unless the whole cell is a number, which may be inf or nan.
std::optional<double> number_in_cell(std::string cell, char decimal_mark);

// Learns from a table's measurements how it writes numbers.
class Notation {
 public:
  explicit Notation(char separator) : separator_(separator) {}

  void note(const std::string& measurement);
  char decimal_mark() const;
  // Whether a parameter such as 0,5 is a number, rather than a pair.
  bool allows_commas() const { return decimal_mark() == ',' || (separator_ != ',' && !points_); }

 private:
  char separator_;
  std::optional<char> certain_;
  bool points_ = false;
  bool integers_ = false;
};

// The distinct cells of a parameter's column, each with the place where it first occurs.
using CellPlaces = std::map<std::string, std::string>;

// The value of each cell. Rejects marks for thousands, and a word such as Average among numbers.
std::map<std::string, space::Value> column_values(const std::string& name, const CellPlaces& cells,
                                                  const Notation& notation);

}  // namespace tensmith::formats
