#include "formats/python_format.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "space/operators.h"

namespace tensmith::formats {
namespace {

// "tile[0][1]"
space::Value field_value(std::string_view field, const space::Knobs& names) {
  const std::string_view name = field.substr(0, field.find('['));
  const space::Value* named = space::find(names, name);
  if (named == nullptr) reject("there is no parameter called '{}'; write {{{{ and }}}} for plain braces", name);
  space::Value value = *named;
  for (std::string_view rest = field.substr(name.size()); !rest.empty();) {
    std::size_t index = 0;
    const auto [end, error] = std::from_chars(rest.data() + 1, rest.data() + rest.size(), index);
    const std::size_t length = end - rest.data() + 1;
    if (rest[0] != '[' || error != std::errc() || rest.substr(length - 1, 1) != "]") {
      reject("{{{}}} is not a name with positions, such as {{{}[0]}}", field, name);
    }
    const bool scalar = space::real_in(value).has_value();
    const std::vector<space::Value> items = scalar ? std::vector<space::Value>() : space::items_of(value, {});
    if (index >= items.size()) reject("{{{}}}: {} has no item {}", field, space::python_text(value), index);
    value = items[index];
    rest.remove_prefix(length);
  }
  return value;
}

std::string python_repr(const space::Value& value) {
  const auto* text = std::get_if<std::string>(&value);
  if (text == nullptr) return space::python_text(value);
  const char quote = text->contains('\'') && !text->contains('"') ? '"' : '\'';
  std::string spelled(1, quote);
  for (const char letter : *text) {
    if (letter == quote || letter == '\\') spelled += '\\';
    spelled += letter == '\n' ? "\\n" : letter == '\t' ? "\\t" : std::string(1, letter);
  }
  return spelled + quote;
}

// fmt's specifications were modelled on Python's.
std::string as_specified(const space::Value& value, std::string_view specification) try {
  if (specification.empty()) return space::python_text(value);
  const std::string field = fmt::format("{{:{}}}", specification);
  const auto integer = space::integer_in(value);
  const bool as_real = std::string_view("eEfFgG").contains(specification.back());
  if (integer && !as_real) return fmt::format(fmt::runtime(field), *integer);
  if (const auto real = space::real_in(value)) return fmt::format(fmt::runtime(field), *real);
  return fmt::format(fmt::runtime(field), space::python_text(value));
} catch (const fmt::format_error& error) {
  reject("cannot format {} as '{}': {}", python_repr(value), specification, error.what());
}

std::string field_text(std::string_view field, const space::Knobs& names) {
  const std::string_view head = field.substr(0, field.find(':'));
  const std::string_view name = head.substr(0, head.find('!'));
  const std::string_view conversion = head.substr(name.size());
  space::Value value = field_value(name, names);
  if (!conversion.empty()) {
    if (conversion != "!r" && conversion != "!s") reject("{{{}}}: the conversions are !r and !s", field);
    value = conversion == "!r" ? python_repr(value) : space::python_text(value);
  }
  return as_specified(value, field.substr(std::min(head.size() + 1, field.size())));
}

}  // namespace

std::string python_format(std::string_view text, const space::Knobs& names) {
  std::string result;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool brace = text[i] == '{' || text[i] == '}';
    if (!brace || (i + 1 < text.size() && text[i + 1] == text[i])) {
      result += text[brace ? ++i : i];
      continue;
    }
    const std::size_t close = text.find_first_of("{}", i + 1);
    if (text[i] == '}' || close == std::string_view::npos || text[close] == '{') {
      reject("a '{0}' has no partner; write '{0}{0}' for the brace itself", text[i]);
    }
    result += field_text(text.substr(i + 1, close - i - 1), names);
    i = close;
  }
  return result;
}

}  // namespace tensmith::formats
