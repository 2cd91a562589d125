#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "space/knobs.h"
#include "space/place.h"

namespace tensmith::space {

constexpr std::size_t max_source_bytes = 4 << 20;

struct Token {
  enum class Kind { name, symbol, literal, imaginary, line_end, end };

  Kind kind;
  Place place;
  std::string text;  // as written. Reserved words are symbols.
  Value value;
};

// Splits Python text into tokens, the last of them `end`. Lines do not end inside brackets, which must match.
std::vector<Token> tokenize(std::string_view text, const Place& start);

}  // namespace tensmith::space
