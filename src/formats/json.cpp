#include "formats/json.h"

#include <algorithm>
#include <array>

#include "base/spelling.h"
#include "formats/json_kind.h"

namespace tensmith::formats {
namespace {

std::string with_nulls_for_python_numbers(std::string_view text) {
  constexpr auto words = std::to_array<std::string_view>({"NaN", "Infinity", "-Infinity"});
  std::string json;
  for (bool quoted = false; !text.empty();) {
    const auto* word =
        std::ranges::find_if(words, [&](std::string_view known) { return !quoted && text.starts_with(known); });
    const std::string_view piece = word != words.end() ? *word : text.substr(0, text[0] == '\\' ? 2 : 1);
    if (piece == "\"") quoted = !quoted;
    json += word != words.end() ? "null" : piece;
    text.remove_prefix(piece.size());
  }
  return json;
}

// Copying a value recurses. A callback could tell the depth too, but makes the parser quadratic in an array's length.
void require_shallow(std::string_view text, const std::string& source) {
  constexpr int max_depth = 64;
  bool quoted = false;
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); at += text[at] == '\\' ? 2 : 1) {
    if (text[at] == '"') quoted = !quoted;
    if (quoted) continue;
    depth += text[at] == '[' || text[at] == '{' ? 1 : text[at] == ']' || text[at] == '}' ? -1 : 0;
    if (depth > max_depth) reject("{}: values are nested more than {} levels deep", source, max_depth);
  }
}

}  // namespace

Json parse_json(std::string_view text, const std::string& source, const Json::parser_callback_t& visit) {
  require_shallow(text, source);
  const bool plain = !text.contains("NaN") && !text.contains("Infinity");
  const std::string mended = plain ? "" : with_nulls_for_python_numbers(text);
  if (!plain) text = mended;
  try {
    return Json::parse(text, visit);
  } catch (const Json::exception& error) {
    const auto* syntax = dynamic_cast<const Json::parse_error*>(&error);
    if (syntax != nullptr && syntax->byte > text.size())
      throw JsonCutShort(source + ": the file ends before its JSON does");
    const std::string_view message = error.what();
    reject("{}: {:.300}", source, message.substr(message.find(']') + 2));
  }
}

JsonKind json_kind(std::string_view text, const std::string& source) {
  struct Found {
    JsonKind kind;
  };
  try {
    parse_json(text, source, [](int depth, Json::parse_event_t event, const Json& key) {
      if (depth != 1 || event != Json::parse_event_t::key) return true;
      if (key == "ConfigurationSpace" || key == "KernelSpecification") throw Found{JsonKind::t1};
      if (key == "test_name" || key == "save_best_k" || key == "results_folder") throw Found{JsonKind::pypto};
      if (key == "problems") throw Found{JsonKind::rocfft_suite};
      if (key == "results") throw Found{JsonKind::t4};
      if (key == "cache" || key == "tune_params_keys") throw Found{JsonKind::kernel_tuner_cache};
      return true;
    });
  } catch (const Found& found) {
    return found.kind;
  }
  return JsonKind::other;
}

void Field::expect(bool found, std::string_view what) const {
  if (!found) reject("expected {}, not {:.40}", what, space::dump(*json_));
}

std::optional<Field> Field::find(std::string_view key) const {
  expect(json_->is_object(), "an object");
  const auto member = json_->find(std::string(key));
  if (member == json_->end() || member->is_null()) return std::nullopt;
  return Field(*member, source_, fmt::format("{}{}{}", path_, path_.empty() ? "" : ".", key));
}

Field Field::operator[](std::string_view key) const {
  std::optional<Field> member = find(key);
  if (!member) reject("'{}' is missing", key);
  return std::move(*member);
}

std::vector<Field> Field::items() const {
  expect(json_->is_array(), "an array");
  std::vector<Field> fields;
  for (const Json& item : *json_) fields.emplace_back(item, source_, fmt::format("{}[{}]", path_, fields.size()));
  return fields;
}

std::vector<Field> Field::items_of(std::string_view key) const {
  const std::optional<Field> member = find(key);
  return member ? member->items() : std::vector<Field>();
}

std::string Field::text() const {
  expect(json_->is_string(), "a string");
  return json_->get<std::string>();
}

std::string Field::text_or(std::string_view key, std::string_view otherwise) const {
  const std::optional<Field> member = find(key);
  return member ? member->text() : std::string(otherwise);
}

std::int64_t Field::integer() const {
  expect(json_->is_number_integer(), "an integer");
  return std::get<std::int64_t>(value());
}

double Field::number() const {
  expect(json_->is_number(), "a number");
  return json_->get<double>();
}

space::Value Field::value() const {
  std::optional<space::Value> value = space::value_of(*json_);
  expect(value.has_value(), "a 64-bit number, a string, a boolean or an array of these");
  return std::move(*value);
}

bool Field::is_word() const { return json_->is_string() && text().find_first_of("+-.0123456789") != 0; }

space::Value Field::setting(const std::string& key) const {
  return json_->contains(key) && !find(key) ? "None" : (*this)[key].value();
}

void Field::check_spelling(std::initializer_list<std::string_view> known) const {
  expect(json_->is_object(), "an object");
  for (const auto& member : json_->items()) {
    const std::optional<std::string_view> meant = meant_by(member.key(), known);
    if (meant && *meant != member.key()) reject("unknown key '{}'. Did you mean '{}'?", member.key(), *meant);
  }
}

}  // namespace tensmith::formats
