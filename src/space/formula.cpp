#include "space/formula.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <memory>
#include <set>

#include "space/evaluate.h"
#include "space/operators.h"
#include "space/quick_formula.h"

namespace tensmith::space {
namespace {

// The derived values that need no knob.
Knobs constants_among(const std::vector<Derived>& derived) {
  Knobs constants;
  for (const auto& [name, syntax] : derived) {
    const auto known = [&](const Syntax* used) { return find(constants, used->text) != nullptr; };
    if (std::ranges::all_of(free_names(syntax), known)) constants.push_back({name, evaluate(syntax, constants)});
  }
  return constants;
}

std::vector<std::string> names_in(const Space& space, const std::vector<Derived>& derived) {
  std::vector<std::string> names;
  for (const Knob& knob : space.knobs_of(Config(space.parameters().size()))) names.push_back(knob.name);
  for (const Derived& value : derived) names.push_back(value.name);
  return names;
}

// The test of one constraint. A walk meets the same few values over and over, so verdicts are remembered.
class Rule {
 public:
  Rule(Syntax syntax, const Space& space, const std::vector<Derived>& derived)
      : syntax_(std::move(syntax)),
        quick_(QuickFormula::compile(syntax_, space.parameters(), constants_among(derived))) {
    find_inputs(space, derived);
    constexpr std::size_t max_verdicts = 1 << 22;
    std::size_t combinations = 1;
    for (std::size_t i = reads_.size(); i-- > 0;) {
      const std::size_t p = reads_[i];
      strides_.emplace_back(p, combinations);
      combinations = std::min(combinations * space.parameters()[p].values.size(), max_verdicts + 1);
    }
    if (combinations <= max_verdicts) verdicts_ = std::vector<std::atomic<Verdict>>(combinations);
  }

  const std::vector<std::size_t>& reads() const { return reads_; }

  bool holds(const std::vector<Parameter>& parameters, const Config& config) {
    if (verdicts_.empty()) return decide(parameters, config);
    std::size_t index = 0;
    for (const auto& [p, stride] : strides_) index += stride * config[p];
    Verdict verdict = verdicts_[index].load(std::memory_order_relaxed);
    if (verdict == Verdict::unknown) {
      verdict = decide(parameters, config) ? Verdict::holds : Verdict::broken;
      verdicts_[index].store(verdict, std::memory_order_relaxed);
    }
    return verdict == Verdict::holds;
  }

 private:
  enum class Verdict : std::uint8_t { unknown, holds, broken };

  void find_inputs(const Space& space, const std::vector<Derived>& derived) {
    std::set<std::string> used;
    const auto use = [&](const Syntax& syntax) {
      for (const Syntax* name : free_names(syntax)) used.insert(name->text);
    };
    use(syntax_);
    for (std::size_t i = derived.size(); i-- > 0;) {
      if (!used.contains(derived[i].name)) continue;
      use(derived[i].syntax);
      derived_.insert(derived_.begin(), derived[i]);
    }
    for (const Permutation& permutation : space.permutations()) {
      if (!used.contains(permutation.name)) continue;
      permutations_.push_back(permutation);
      for (std::size_t i = 0; i < permutation.items.size(); ++i)
        used.insert(space.parameters()[permutation.first + i].name);
    }
    for (std::size_t p = 0; p < space.parameters().size(); ++p) {
      if (used.contains(space.parameters()[p].name)) reads_.push_back(p);
    }
  }

  bool decide(const std::vector<Parameter>& parameters, const Config& config) {
    if (const double quick = quick_ ? (*quick_)(config) : NAN; !std::isnan(quick)) return quick != 0;
    Knobs knobs;
    for (const std::size_t p : reads_) knobs.push_back({parameters[p].name, parameters[p].values[config[p]]});
    for (const Permutation& permutation : permutations_) knobs.push_back(knob_of(permutation, config));
    try {
      return holds_for(knobs);
    } catch (const DivisionByZero&) {
      return false;
    } catch (const InputError& error) {
      reject("{} (with {})", error.what(), describe(knobs));
    }
  }

  // A search tests thousands of configurations between two looks at the clock, so only a few tests may be slow.
  bool holds_for(Knobs knobs) {
    constexpr std::int64_t usual_steps = 100'000;
    constexpr std::int64_t most_excess_steps = 20'000'000;
    const Scope scope = [&](std::string_view name) { return find(knobs, name); };
    std::int64_t steps = 0;
    for (const auto& [name, syntax] : derived_) knobs.push_back({name, evaluate(syntax, scope, steps)});
    const bool verdict = truth_of(evaluate(syntax_, scope, steps));
    if (steps <= usual_steps) return verdict;
    excess_steps_ += steps - usual_steps;
    if (excess_steps_ > most_excess_steps) {
      reject_at(syntax_.place, "this takes {} steps for one configuration; shorten its lists to take at most {}", steps,
                usual_steps);
    }
    return verdict;
  }

  Syntax syntax_;
  std::optional<QuickFormula> quick_;
  std::vector<std::size_t> reads_;
  std::vector<Permutation> permutations_;
  std::vector<Derived> derived_;
  std::vector<std::pair<std::size_t, std::size_t>> strides_;  // of each parameter in `verdicts_`
  std::vector<std::atomic<Verdict>> verdicts_;
  std::atomic<std::int64_t> excess_steps_ = 0;
};

void add_rule(Space& space, std::string text, Syntax syntax, const std::vector<Derived>& derived) {
  const auto rule = std::make_shared<Rule>(std::move(syntax), space, derived);
  space.require({std::move(text), rule->reads(),
                 [rule](const auto& parameters, const Config& config) { return rule->holds(parameters, config); }});
}

bool may_divide(const Syntax& syntax) {
  const std::string& op = syntax.text;
  return op == "/" || op == "//" || op == "%" || op == "**" || op == "pow" ||
         std::ranges::any_of(syntax.children, may_divide);
}

}  // namespace

std::vector<Value> list_values(const Formula& formula, const std::vector<Derived>& derived) {
  Value list = evaluate(parse_expression(formula.text, formula.place), constants_among(derived));
  auto* tuple = std::get_if<Tuple>(&list);
  if (tuple == nullptr)
    reject_at(formula.place, "expected a list of values such as [1, 2, 4], not {}", type_name(list));
  std::set<Value> seen;
  std::erase_if(tuple->items, [&](const Value& value) { return !seen.insert(value).second; });
  return std::move(tuple->items);
}

Syntax parse_over(const Space& space, const Formula& formula, const std::vector<Derived>& derived) {
  Syntax syntax = parse_expression(formula.text, formula.place);
  const std::vector<std::string> known = names_in(space, derived);
  for (const Syntax* name : free_names(syntax)) {
    if (!std::ranges::contains(known, name->text))
      reject_at(name->place, "unknown name '{}'; the names are {}", name->text, fmt::join(known, ", "));
  }
  return syntax;
}

void require(Space& space, const Formula& formula, const std::vector<Derived>& derived) {
  add_rule(space, formula.text, parse_over(space, formula, derived), derived);
}

void derive(Space& space, const std::string& name, const Formula& formula, std::vector<Derived>& derived) {
  if (std::ranges::contains(names_in(space, derived), name))
    reject_at(formula.place, "the name '{}' is already taken", name);
  Syntax syntax = parse_over(space, formula, derived);
  if (may_divide(syntax)) {
    // A list with an item in it is true, whatever the item's value.
    add_rule(space, fmt::format("{} = {} has a value", name, formula.text),
             {.kind = Syntax::Kind::list, .place = syntax.place, .children = {syntax}}, derived);
  }
  derived.push_back({name, std::move(syntax)});
}

Knobs with_derived(Knobs knobs, const std::vector<Derived>& derived) {
  for (const auto& [name, syntax] : derived) knobs.push_back({name, evaluate(syntax, knobs)});
  return knobs;
}

Value evaluate(const Syntax& expression, const Knobs& knobs) {
  return evaluate(expression, Scope([&](std::string_view name) { return find(knobs, name); }));
}

}  // namespace tensmith::space
