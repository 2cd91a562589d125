#include "space/named_space.h"

#include <algorithm>
#include <cctype>
#include <numeric>

#include "base/hash.h"
#include "space/walk.h"

namespace tensmith::space {
namespace {

void check_new_name(const NamedSpace& named, const std::string& name, const Place& place) {
  const auto is_word = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  if (name.empty() || std::isdigit(static_cast<unsigned char>(name[0])) != 0 || !std::ranges::all_of(name, is_word)) {
    reject_at(place, "'{}' cannot be a name; use letters, digits and underscores", name);
  }
  const Knobs knobs = named.space.knobs_of(Config(named.space.parameters().size()));
  if (find(knobs, name) != nullptr || std::ranges::contains(named.derived, name, &Derived::name)) {
    reject_at(place, "the name '{}' is already taken", name);
  }
}

Derived constant_called(const std::string& name, const Value& value) {
  return {name, {.kind = Syntax::Kind::literal, .value = value}};
}

std::optional<Config> some_valid_config(const Space& space) {
  if (Walk walk(space, 1'000'000); const Config* first = walk.next()) return *first;
  Random random;
  return sample(space, random);
}

}  // namespace

Formula formula_of(const Expression& expression) {
  std::string opening = fmt::format("{:.100}", expression.text);
  if (opening != expression.text) opening += "...";
  Place place = start_of(expression.file.empty() ? fmt::format("\"{}\"", opening) : expression.file);
  place.line = expression.line;
  place.column = expression.column;
  return {expression.text, place};
}

Expression expression_of(const Formula& formula) {
  Expression expression(formula.text);
  expression.file = *formula.place.source;
  expression.line = formula.place.line;
  expression.column = formula.place.column;
  return expression;
}

std::string digest(const Syntax& syntax) {
  Hasher hasher;
  hasher.add(syntax.kind, syntax.text, syntax.value.index(), describe(syntax.value));
  for (const Syntax& child : syntax.children) hasher.add(digest(child));
  return hasher.digest();
}

void NamedSpace::add_size(const std::string& name, const Value& value, const Place& place) {
  check_new_name(*this, name, place);
  sizes.push_back({name, value});
  derived.push_back(constant_called(name, value));
}

void NamedSpace::add_parameter(const std::string& name, std::vector<Value> values, bool permutation,
                               const Place& place) {
  check_new_name(*this, name, place);
  try {
    if (permutation) return space.add_permutation(name, std::move(values));
    space.add({name, std::move(values)});
  } catch (const InputError& error) {
    reject_at(place, "{}", error.what());
  }
}

void NamedSpace::add_derived(const std::string& name, const Formula& formula, const Place& place) {
  check_new_name(*this, name, place);
  derive(space, name, formula, derived);
}

Config NamedSpace::default_config() const {
  check_not_empty(space);
  const Knobs names = space.knobs_of(Config(space.parameters().size()));
  Space pinned = space;
  std::optional<Config> config = some_valid_config(pinned);
  if (!config) reject("valid configurations are too rare to find; loosen the constraints");
  for (const auto& [knob, place] : defaults) {
    if (find(names, knob.name) == nullptr) reject_at(place, "there is no parameter called '{}'", knob.name);
    const std::string wanted = knob.name + "__default";
    require(pinned, {fmt::format("{} == {}", knob.name, wanted), place}, {constant_called(wanted, knob.value)});
    if (!pinned.valid(*config)) config = some_valid_config(pinned);
    if (!config) {
      reject_at(place, "the default cannot have {}: that is not among its values, or it breaks a constraint",
                describe(Knobs{knob}));
    }
  }
  return *config;
}

NamedSpace named_space_of(const SearchSpace& declared) {
  NamedSpace named;
  const auto constant = [&](const Formula& formula) {
    return evaluate(parse_over({}, formula, {named.derived.begin(), named.derived.begin() + std::ssize(named.sizes)}),
                    named.sizes);
  };
  for (const auto& [name, expression] : declared.sizes) {
    named.add_size(name, constant(formula_of(expression)), formula_of(expression).place);
  }
  for (const SearchSpace::Named* list : {&declared.parameters, &declared.permutations}) {
    for (const auto& [name, expression] : *list) {
      const Formula values = formula_of(expression);
      named.add_parameter(name, list_values(values, named.derived), list == &declared.permutations, values.place);
    }
  }
  for (const auto& [name, expression] : declared.derived) {
    named.add_derived(name, formula_of(expression), formula_of(expression).place);
  }
  for (const Expression& constraint : declared.constraints) require(named.space, formula_of(constraint), named.derived);
  if (declared.accepts) {
    std::vector<std::size_t> all(named.space.parameters().size());
    std::iota(all.begin(), all.end(), 0);
    named.space.require({"the caller's function accepts it", all,
                         [named, accepts = declared.accepts](const auto& /*parameters*/, const Config& config) {
                           return named.space.valid(config) &&
                                  accepts(Configuration(named.complete(named.space.knobs_of(config))));
                         }});
  }
  for (const auto& [name, expression] : declared.defaults) {
    named.defaults.push_back({{name, constant(formula_of(expression))}, formula_of(expression).place});
  }
  return named;
}

}  // namespace tensmith::space
