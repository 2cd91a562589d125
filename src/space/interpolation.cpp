#include "space/interpolation.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "space/operators.h"

namespace tensmith::space {
namespace {

// The position of the brace that closes the one at `open`. Braces in quotes do not count.
std::size_t closing_brace(std::string_view text, std::size_t open) {
  int depth = 0;
  for (std::size_t i = open; i < text.size(); ++i) {
    if (text[i] == '\'' || text[i] == '"') i = std::min(text.find(text[i], i + 1), text.size() - 1);
    depth += text[i] == '{' ? 1 : text[i] == '}' ? -1 : 0;
    if (depth == 0) return i;
  }
  return std::string_view::npos;
}

Place place_within(const Formula& formula, std::size_t offset) {
  Place place = formula.place;
  for (const char byte : std::string_view(formula.text).substr(0, offset)) {
    place.line += byte == '\n' ? 1 : 0;
    place.column = byte == '\n' ? 1 : place.column + (continues_character(byte) ? 0 : 1);
  }
  return place;
}

std::vector<std::string> plain_texts(const Tuple& tuple) {
  std::vector<std::string> texts;
  std::ranges::transform(tuple.items, std::back_inserter(texts), plain_text);
  return texts;
}

}  // namespace

std::string plain_text(const Value& value) {
  if (const auto* tuple = std::get_if<Tuple>(&value)) return fmt::format("{}", fmt::join(plain_texts(*tuple), ","));
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "1" : "0";
  return python_text(value);
}

Interpolation::Interpolation(const Space& space, const Formula& formula, const std::vector<Derived>& derived) {
  const std::string& text = formula.text;
  std::string literal;
  const auto end_literal = [&] {
    if (!literal.empty()) pieces_.push_back({.kind = Syntax::Kind::literal, .value = std::exchange(literal, "")});
  };
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool brace = text[i] == '{' || text[i] == '}';
    if (!brace || text[i + 1] == text[i]) {
      literal += text[brace ? ++i : i];
      continue;
    }
    const std::size_t close = text[i] == '{' ? closing_brace(text, i) : std::string::npos;
    if (close == std::string::npos) {
      reject_at(place_within(formula, i), "this '{0}' has no partner; write '{0}{0}' for the brace itself", text[i]);
    }
    end_literal();
    pieces_.push_back(parse_over(space, {text.substr(i + 1, close - i - 1), place_within(formula, i + 1)}, derived));
    i = close;
  }
  end_literal();
}

std::string Interpolation::text(const Knobs& knobs) const {
  std::string text;
  for (const Syntax& piece : pieces_) text += plain_text(evaluate(piece, knobs));
  return text;
}

std::vector<std::string> Interpolation::words(const Knobs& knobs) const {
  if (pieces_.size() != 1) return {text(knobs)};
  const Value value = evaluate(pieces_.front(), knobs);
  const auto* tuple = std::get_if<Tuple>(&value);
  std::vector<std::string> words = tuple != nullptr ? plain_texts(*tuple) : std::vector{plain_text(value)};
  std::erase(words, "");
  return words;
}

}  // namespace tensmith::space
