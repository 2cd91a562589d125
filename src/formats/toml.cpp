#include "formats/toml.h"

#include <fmt/ranges.h>
#include <toml++/toml.h>

#include <algorithm>

#include "base/files.h"
#include "base/spelling.h"
#include "space/operators.h"

namespace tensmith::formats {

class TomlReader {
 public:
  explicit TomlReader(const std::filesystem::path& path) : start_(space::start_of(path)) {}

  space::Place place_of(const toml::source_region& region) const {
    return {start_.source, std::max<int>(region.begin.line, 1), std::max<int>(region.begin.column, 1)};
  }

  Toml convert(const toml::node& node, std::string key, const space::Place& place) const {
    Toml result;
    result.key_ = std::move(key);
    result.place_ = place;
    result.text_place_ = place_of(node.source());
    if (const toml::table* table = node.as_table()) {
      for (const auto& [name, member] : *table) {
        result.children_.push_back(convert(member, std::string(name.str()), place_of(name.source())));
      }
      std::ranges::sort(result.children_, {}, [](const Toml& a) { return std::pair(a.place_.line, a.place_.column); });
    } else if (const toml::array* array = node.as_array()) {
      result.kind_ = Toml::Kind::array;
      for (const toml::node& item : *array)
        result.children_.push_back(convert(item, result.key_, place_of(item.source())));
    } else {
      result.kind_ = Toml::Kind::scalar;
      result.scalar_ = scalar_of(node, place);
      if (node.is_string()) ++result.text_place_.column;
    }
    return result;
  }

 private:
  static space::Value scalar_of(const toml::node& node, const space::Place& place) {
    if (const auto* text = node.as_string()) return text->get();
    if (const auto* integer = node.as_integer()) return integer->get();
    if (const auto* real = node.as_floating_point()) return real->get();
    if (const auto* flag = node.as_boolean()) return flag->get();
    space::reject_at(place, "a date or a time means nothing here; put it in quotes");
  }

  space::Place start_;
};

namespace {

std::string suggestion(std::string_view word, const std::vector<std::string_view>& known) {
  const std::optional<std::string_view> meant = meant_by(word, known);
  return meant ? fmt::format("Did you mean '{}'?", *meant) : fmt::format("Choose from {}.", fmt::join(known, ", "));
}

// The parser limits how deep arrays nest, but not the parts of a.b.c, and recurses once for each.
void require_short_keys(std::string_view text, space::Place place) {
  for (int dots = 0; const char letter : text) {
    if (letter == '\n') ++place.line;
    if (letter == '\n' || letter == ',') dots = 0;
    if (letter == '.' && ++dots == TOML_MAX_NESTED_VALUES)
      space::reject_at(place, "keys are nested more than {} levels deep", TOML_MAX_NESTED_VALUES);
  }
}

}  // namespace

void Toml::expect(bool found, std::string_view what) const {
  if (!found) reject("'{}' must be {}", key_, what);
}

const std::vector<Toml>& Toml::members() const {
  expect(is_table(), "a table");
  return children_;
}

const Toml* Toml::find(std::string_view key) const {
  const auto found = std::ranges::find(members(), key, &Toml::key);
  return found == children_.end() ? nullptr : &*found;
}

const Toml& Toml::operator[](std::string_view key) const {
  const Toml* member = find(key);
  if (member == nullptr) reject("'{}' is missing{}{}", key, key_.empty() ? "" : " from ", key_);
  return *member;
}

std::span<const Toml> Toml::members_of(std::string_view key) const {
  const Toml* table = find(key);
  return table != nullptr ? std::span(table->members()) : std::span<const Toml>();
}

void Toml::allow_only(const std::vector<std::string_view>& keys) const {
  for (const Toml& member : members()) {
    if (std::ranges::contains(keys, member.key_)) continue;
    member.reject("unknown key '{}'. {}", member.key_, suggestion(member.key_, keys));
  }
}

std::span<const Toml> Toml::items() const { return is_array() ? std::span(children_) : std::span(this, 1); }

std::span<const Toml> Toml::items_of(std::string_view key) const {
  const Toml* array = find(key);
  return array != nullptr ? array->items() : std::span<const Toml>();
}

std::string Toml::text() const {
  expect(is_text(), "text, in quotes");
  return std::get<std::string>(scalar_);
}

std::size_t Toml::one_of(const std::vector<std::string_view>& words) const {
  const auto found = std::ranges::find(words, text());
  if (found == words.end()) reject("'{}' cannot be '{}'. {}", key_, text(), suggestion(text(), words));
  return found - words.begin();
}

double Toml::number() const {
  expect(kind_ == Kind::scalar && space::as_number(scalar_), "a number");
  return *space::as_number(scalar_);
}

bool Toml::boolean() const {
  expect(kind_ == Kind::scalar && std::holds_alternative<bool>(scalar_), "true or false");
  return std::get<bool>(scalar_);
}

space::Value Toml::value() const {
  expect(!is_table(), "a number, a boolean, text or an array");
  if (!is_array()) return scalar_;
  space::Tuple tuple;
  for (const Toml& item : children_) tuple.items.push_back(item.value());
  return tuple;
}

space::Formula Toml::formula() const { return {space::python_text(value()), text_place_}; }

Toml read_toml(const std::filesystem::path& path) {
  constexpr std::size_t most_bytes = 1 << 20;
  const std::string text = read_text(path, most_bytes);
  require_short_keys(text, space::start_of(path));
  const TomlReader reader(path);
  try {
    return reader.convert(toml::parse(text), "", space::start_of(path));
  } catch (const toml::parse_error& error) {
    space::reject_at(reader.place_of(error.source()), "{}", error.description());
  }
}

}  // namespace tensmith::formats
