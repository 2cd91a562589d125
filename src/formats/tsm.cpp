#include "formats/tsm.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/files.h"
#include "formats/tsm_expression.h"
#include "space/evaluate.h"
#include "space/operators.h"
#include "space/tokens.h"

namespace tensmith::formats {
namespace {

using graph::Argument;
using space::reject_at;
using space::Syntax;

bool is_call_of(const Syntax& syntax, std::string_view name) {
  return syntax.kind == Syntax::Kind::call && syntax.children[0].kind == Syntax::Kind::name &&
         syntax.children[0].text == name;
}

bool is_sequence(const Syntax& syntax) {
  return syntax.kind == Syntax::Kind::list || syntax.kind == Syntax::Kind::tuple;
}

bool is_integer_literal(const Syntax& syntax) {
  if (syntax.kind == Syntax::Kind::unary && syntax.text == "-") return is_integer_literal(syntax.children[0]);
  return syntax.kind == Syntax::Kind::literal && std::holds_alternative<std::int64_t>(syntax.value);
}

bool is_settable(const Syntax& syntax) {
  if (is_sequence(syntax)) return std::ranges::all_of(syntax.children, is_integer_literal);
  if (syntax.kind == Syntax::Kind::name) return dtype_named(syntax.text).has_value();
  const bool negated = syntax.kind == Syntax::Kind::unary && syntax.text == "-";
  return (negated ? syntax.children[0] : syntax).kind == Syntax::Kind::literal;
}

// A number that the user typed, such as 4096, 1e-5 or 2**20.
std::optional<space::Value> typed_number(std::string_view text) try {
  if (text == "true" || text == "false") return text == "true";
  return space::evaluate(space::parse_expression(text, {}), [](std::string_view) { return nullptr; });
} catch (const InputError&) {
  return std::nullopt;
}

// Reads `text` as a value of the same kind as `original`.
Argument overridden(const Argument& original, const std::string& name, const std::string& text) {
  const auto refuse = [&](std::string_view kind) { reject("{} must be {}, not '{}'", name, kind, text); };
  if (std::holds_alternative<std::string>(original.value)) return {text};
  if (std::holds_alternative<DType>(original.value)) {
    if (!dtype_named(text)) refuse("one of bool, i8 to i64, u8 to u64, f16, bf16, f32, f64, c64, c128");
    return {*dtype_named(text)};
  }
  if (std::holds_alternative<Argument::List>(original.value)) {
    std::string items = text;
    std::ranges::replace(items, 'x', ',');
    const auto list = typed_number("[" + items + "]");
    const auto* tuple = list ? std::get_if<space::Tuple>(&*list) : nullptr;
    if (tuple == nullptr ||
        !std::ranges::all_of(tuple->items, [](auto& item) { return space::integer_in(item).has_value(); })) {
      refuse("integers joined by x, such as 8x128");
    }
    return to_argument(*list);
  }
  const space::Value before = *plain_value(original);
  const space::Value value = typed_number(text).value_or(std::string());
  if (std::holds_alternative<double>(before) && space::as_number(value)) return {Scalar(*space::as_number(value))};
  if (value.index() != before.index()) {
    refuse(std::holds_alternative<bool>(before)     ? "True or False"
           : std::holds_alternative<double>(before) ? "a number"
                                                    : "an integer");
  }
  return to_argument(value);
}

// In the spelling that `overridden` reads.
space::Value setting_value(const Argument& value) {
  if (const auto* dtype = std::get_if<DType>(&value.value)) return std::string(name_of(*dtype));
  const auto* list = std::get_if<Argument::List>(&value.value);
  if (list == nullptr) return *plain_value(value);
  std::vector<std::string> items;
  std::ranges::transform(*list, std::back_inserter(items), graph::describe_argument);
  return fmt::to_string(fmt::join(items, "x"));
}

Layout layout_in(const graph::BoundArguments& bound) {
  const auto order = bound.get<std::string_view>("order");
  if (order != "C" && order != "F") reject(R"(order must be "C" (row-major) or "F" (column-major), not "{}")", order);
  if (auto strides = bound.get<std::optional<Strides>>("strides")) return std::move(*strides);
  return order == "F" ? Order::column_major : Order::row_major;
}

class ScriptReader {
 public:
  ScriptReader(const std::filesystem::path& path, const Overrides& overrides)
      : scope_{.folder = path.parent_path()}, overrides_(overrides) {}

  void run(const space::Statement& statement) {
    const Syntax& value = statement.value;
    if (statement.targets.empty()) {
      if (is_call_of(value, "output")) return declare_outputs(value);
      if (value.kind == Syntax::Kind::literal) return;  // a docstring
      evaluate_tsm(value, scope_);
      reject_at(value.place, "this value is not used. Assign it to a name, or pass it to output(...)");
    }
    const Syntax& first = statement.targets[0];
    const bool declares = is_call_of(value, "input") && first.kind == Syntax::Kind::name;
    const Argument result = declares ? Argument{declare_input(first.text, value)} : evaluate_tsm(value, scope_);
    for (const Syntax& target : statement.targets) assign(target, result, &value);
  }

  Script finish(const std::string& source) && {
    for (const auto& [name, text] : overrides_) {
      if (space::find(settings_, name) != nullptr) continue;
      reject("{}: there is no '{}' to set. {}", source, name,
             settings_.empty() ? "Only a literal at top level can be set, as in n = 128"
                               : "It has " + space::describe(settings_));
    }
    if (!has_output_) reject("{}: there is no output. End the file with a line such as output(y)", source);
    return {scope_.graph, std::move(settings_)};
  }

 private:
  // `source` is how the value was written, if it was.
  void assign(const Syntax& target, Argument value, const Syntax* source) {
    if (target.kind == Syntax::Kind::name) {
      if (source != nullptr && is_settable(*source) && !scope_.variables.contains(target.text))
        value = set(target, value);
      scope_.variables.insert_or_assign(target.text, std::move(value));
      return;
    }
    const auto* items = std::get_if<Argument::List>(&value.value);
    if (items == nullptr || items->size() != target.children.size()) {
      reject_at(target.place, "cannot unpack {} into {} names", describe_argument(value), target.children.size());
    }
    for (std::size_t i = 0; i < items->size(); ++i) {
      assign(target.children[i], (*items)[i],
             source != nullptr && is_sequence(*source) ? &source->children[i] : nullptr);
    }
  }

  Argument set(const Syntax& name, Argument value) {
    at_place(name.place, [&] {
      if (std::ranges::count(overrides_, name.text, &Overrides::value_type::first) > 1)
        reject("{} is set twice", name.text);
      const auto found = std::ranges::find(overrides_, name.text, &Overrides::value_type::first);
      if (found != overrides_.end()) value = overridden(value, name.text, found->second);
    });
    settings_.push_back({name.text, setting_value(value)});
    return value;
  }

  Traced declare_input(const std::string& name, const Syntax& call) {
    graph::Arguments arguments = evaluate_arguments(call, scope_);
    return at_place(call.place, [&] {
      const graph::BoundArguments bound("input", {{"dtype"}, {"shape"}, {"*"}, order_, strides_, {"range", Argument{}}},
                                        std::move(arguments));
      const auto dtype = bound.get<DType>("dtype");
      const auto range = bound.get<std::optional<std::vector<double>>>("range");
      if (range && range->size() != 2) reject("input: 'range' must be (low, high)");
      return scope_.graph.input(name, dtype, bound.get<Shape>("shape"), layout_in(bound),
                                range ? std::optional(std::pair(range->front(), range->back())) : std::nullopt);
    });
  }

  void declare_outputs(const Syntax& call) {
    graph::Arguments layout;
    std::vector<std::pair<const Syntax*, Argument>> results;
    for (const Syntax& argument : std::span(call.children).subspan(1)) {
      const bool keyword = argument.kind == Syntax::Kind::keyword;
      if (!keyword && argument.kind != Syntax::Kind::name) {
        reject_at(argument.place, "an output needs a name. Write output(y=...), or assign it first");
      }
      Argument value = evaluate_tsm(keyword ? argument.children[0] : argument, scope_);
      if (keyword && (argument.text == "order" || argument.text == "strides")) {
        layout.keywords.emplace_back(argument.text, std::move(value));
      } else {
        results.emplace_back(&argument, std::move(value));
      }
    }
    for (const auto& result : results) {
      at_place(result.first->place, [&] {
        const graph::BoundArguments bound("output", {{"value"}, order_, strides_}, {{result.second}, layout.keywords});
        scope_.graph.output(result.first->text, bound.get<Traced>("value"), layout_in(bound));
      });
      has_output_ = true;
    }
  }

  const graph::Parameter order_{"order", Argument{std::string("C")}};
  const graph::Parameter strides_{"strides", Argument{}};
  TsmScope scope_;
  const Overrides& overrides_;
  space::Knobs settings_;
  bool has_output_ = false;
};

}  // namespace

Script read_tsm(const std::filesystem::path& path, const Overrides& overrides) {
  return parse_tsm(read_text(path, space::max_source_bytes), path, overrides);
}

Script parse_tsm(std::string_view text, const std::filesystem::path& path, const Overrides& overrides) {
  ScriptReader reader(path, overrides);
  for (const space::Statement& statement : space::parse_statements(text, space::start_of(path.string()))) {
    reader.run(statement);
  }
  Script script = std::move(reader).finish(path.string());
  if (text.starts_with("# ")) script.summary = text.substr(2, text.find_first_of("\r\n") - 2);
  return script;
}

}  // namespace tensmith::formats
