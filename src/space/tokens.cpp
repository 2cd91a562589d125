#include "space/tokens.h"

#include <algorithm>
#include <array>
#include <charconv>

namespace tensmith::space {
namespace {

constexpr std::string_view opening_brackets = "([{";
constexpr std::string_view closing_brackets = ")]}";

// Longest first.
constexpr auto symbols = std::to_array<std::string_view>(
    {"...", "**", "//", "<<", ">>", "<=", ">=", "==", "!=", "+", "-", "*", "/", "%", "@", "&",
     "|",   "^",  "~",  "<",  ">",  "=",  "(",  ")",  "[",  "]", "{", "}", ",", ":", ";", "."});

constexpr auto reserved_words =
    std::to_array<std::string_view>({"and", "or", "not", "in", "is", "if", "else", "for", "True", "False", "None",
                                     "lambda", "import", "from", "def", "class", "while", "return", "with"});

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_word(char c) { return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }

int base_of(std::string_view number) {
  if (number.size() < 2 || number[0] != '0') return 10;
  switch (number[1] | 0x20) {
    case 'x': return 16;
    case 'o': return 8;
    case 'b': return 2;
    default: return 10;
  }
}

template <typename Number, typename... Base>
Number read_digits(const Token& token, std::string_view digits, Base... base) {
  Number number{};
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number, base...);
  if (error == std::errc::result_out_of_range) reject_at(token.place, "{:.40} does not fit in 64 bits", token.text);
  if (error != std::errc() || end != digits.data() + digits.size()) {
    reject_at(token.place, "'{:.40}' is not a number", token.text);
  }
  return number;
}

class Lexer {
 public:
  Lexer(std::string_view text, Place start) : rest_(text), place_(std::move(start)) {}

  std::vector<Token> run() && {
    if (rest_.starts_with("\xef\xbb\xbf")) rest_.remove_prefix(3);
    while (!rest_.empty()) step();
    if (!open_.empty()) reject_at(open_.back().place, "this '{}' is never closed", open_.back().text);
    take(Token::Kind::end, 0);
    return std::move(tokens_);
  }

 private:
  char at(std::size_t offset) const { return offset < rest_.size() ? rest_[offset] : '\0'; }

  // The length of the line break at `offset`, in any system's spelling, or 0.
  std::size_t line_break(std::size_t offset) const {
    if (at(offset) == '\r') return at(offset + 1) == '\n' ? 2 : 1;
    return at(offset) == '\n' ? 1 : 0;
  }

  void skip(std::size_t length) {
    for (; length > 0 && !rest_.empty(); --length, rest_.remove_prefix(1)) {
      if (line_break(0) == 1) {
        ++place_.line;
        place_.column = 1;
      } else if (!continues_character(at(0))) {
        ++place_.column;
      }
    }
  }

  Token& take(Token::Kind kind, std::size_t length) {
    tokens_.push_back({kind, place_, std::string(rest_.substr(0, length))});
    skip(length);
    return tokens_.back();
  }

  void step() {
    const char c = at(0);
    if (c == ' ' || c == '\t' || c == '\f') {
      skip(1);
    } else if (c == '#') {
      skip(rest_.find_first_of("\r\n"));
    } else if (c == '\\' && line_break(1) != 0) {
      skip(1 + line_break(1));
    } else if (line_break(0) != 0) {
      if (open_.empty()) take(Token::Kind::line_end, 0);
      skip(line_break(0));
    } else if (is_digit(c) || (c == '.' && is_digit(at(1)))) {
      number();
    } else if (is_word(c)) {
      Token& word = take(Token::Kind::name, std::ranges::find_if_not(rest_, is_word) - rest_.begin());
      if (std::ranges::contains(reserved_words, word.text)) word.kind = Token::Kind::symbol;
    } else if (c == '"' || c == '\'') {
      string();
    } else {
      symbol();
    }
  }

  void number() {
    const int base = base_of(rest_);
    const auto signs_exponent = [&](std::size_t i) {
      return base == 10 && (at(i) == '+' || at(i) == '-') && (at(i - 1) | 0x20) == 'e';
    };
    std::size_t length = 1;
    while (is_word(at(length)) || at(length) == '.' || signs_exponent(length)) ++length;
    Token& token = take(Token::Kind::literal, length);
    std::string digits = token.text;
    std::erase(digits, '_');
    if (base != 10) {
      token.value = read_digits<std::int64_t>(token, digits.substr(2), base);
    } else if ((digits.back() | 0x20) == 'j') {
      digits.pop_back();
      token.kind = Token::Kind::imaginary;
      token.value = read_digits<double>(token, digits);
    } else if (digits.find_first_of(".eE") != std::string::npos) {
      token.value = read_digits<double>(token, digits);
    } else {
      token.value = read_digits<std::int64_t>(token, digits);
    }
  }

  void string() {
    const std::string triple(3, at(0));
    const std::string quote = rest_.starts_with(triple) ? triple : triple.substr(2);
    std::string text;
    std::size_t end = quote.size();
    for (; !rest_.substr(end).starts_with(quote); ++end) {
      if (end == rest_.size() || (quote != triple && line_break(end) != 0)) {
        reject_at(place_, "this string is never closed");
      }
      text += at(end) == '\\' ? unescape(at(++end)) : at(end);
    }
    take(Token::Kind::literal, end + quote.size()).value = std::move(text);
  }

  char unescape(char c) const {
    const std::size_t found = std::string_view("\\'\"nrt").find(c);
    if (found == std::string_view::npos) reject_at(place_, R"(the escapes in a string are \\ \' \" \n \r and \t)");
    return "\\'\"\n\r\t"[found];
  }

  void symbol() {
    if (rest_.starts_with("&&") || rest_.starts_with("||")) {
      reject_at(place_, "this is Python's syntax: write '{}' for '{}'", at(0) == '&' ? "and" : "or",
                rest_.substr(0, 2));
    }
    const auto* found = std::ranges::find_if(symbols, [&](std::string_view text) { return rest_.starts_with(text); });
    if (found == symbols.end()) reject_character();
    const Token& token = take(Token::Kind::symbol, found->size());
    if (opening_brackets.contains(token.text)) open_.push_back(token);
    if (const std::size_t bracket = closing_brackets.find(token.text); bracket != std::string_view::npos) {
      if (open_.empty() || open_.back().text[0] != opening_brackets[bracket]) {
        reject_at(token.place, "this '{}' has no matching '{}'", token.text, opening_brackets[bracket]);
      }
      open_.pop_back();
    }
  }

  [[noreturn]] void reject_character() const {
    if (at(0) > ' ' && at(0) <= '~') reject_at(place_, "unexpected '{}'", at(0));
    reject_at(place_, "unexpected byte {:#04x}: save the text as UTF-8, with only ASCII outside strings and comments",
              static_cast<unsigned char>(at(0)));
  }

  std::string_view rest_;
  Place place_;
  std::vector<Token> tokens_;
  std::vector<Token> open_;
};

}  // namespace

std::vector<Token> tokenize(std::string_view text, const Place& start) {
  if (text.size() > max_source_bytes) reject_at(start, "the text is longer than {} MiB", max_source_bytes >> 20);
  return Lexer(text, start).run();
}

}  // namespace tensmith::space
