#include "formats/defines.h"

#include <algorithm>
#include <cctype>
#include <map>

#include "space/interpolation.h"

namespace tensmith::formats {
namespace {

std::string macro_name(std::string name) {
  std::ranges::replace_if(name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  return name.empty() || std::isdigit(name[0]) != 0 ? "_" + name : name;
}

std::string macro_body(const std::string& text) {
  const auto is_control = [](unsigned char letter) { return letter < ' '; };
  if (std::ranges::none_of(text, is_control) && !text.ends_with('\\') && !text.contains("/*") &&
      std::ranges::count(text, '"') % 2 == 0 && std::ranges::count(text, '\'') % 2 == 0) {
    return text;
  }
  std::string literal = "\"";
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') literal += '\\';
    literal += is_control(letter) ? fmt::format("\\{:03o}", static_cast<int>(letter)) : std::string(1, letter);
  }
  return literal + '"';
}

}  // namespace

std::string c_defines(const space::Knobs& knobs) {
  std::string lines;
  std::map<std::string, std::string> owners;
  for (const auto& [name, value] : knobs) {
    const auto [owner, is_new] = owners.emplace(macro_name(name), name);
    if (!is_new) reject("'{}' and '{}' would both be the macro {}; export JSON", owner->second, name, owner->first);
    const std::string body = macro_body(space::plain_text(value));
    lines += fmt::format("#define {}{}{}\n", owner->first, body.empty() ? "" : " ", body);
  }
  return lines;
}

}  // namespace tensmith::formats
