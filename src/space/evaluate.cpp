#include "space/evaluate.h"

#include <algorithm>
#include <span>

#include "space/functions.h"
#include "space/operators.h"

namespace tensmith::space {
namespace {

// Counted in items made, which bounds time and memory alike.
constexpr std::int64_t max_work = 6 * max_value_size;

class Evaluator {
  using Kind = Syntax::Kind;

 public:
  explicit Evaluator(const Scope& scope) : scope_(scope) {}

  Value value_of(const Syntax& node) {
    Value value = compute(node);
    work_ += size_of(value);
    if (work_ > max_work) reject_at(node.place, "this takes more than {} steps to work out", max_work);
    return value;
  }

  std::int64_t work() const { return work_; }

 private:
  Value compute(const Syntax& node) {
    const std::vector<Syntax>& parts = node.children;
    switch (node.kind) {
      case Kind::literal: return node.value;
      case Kind::name: return look_up(node);
      case Kind::unary: return apply_unary(node.text, value_of(parts[0]), node.place);
      case Kind::binary: return binary(node);
      case Kind::chain: return chain(node);
      case Kind::conditional: return value_of(parts[truth_of(value_of(parts[0])) ? 1 : 2]);
      case Kind::call: return function_of(node).apply({values_of(std::span(parts).subspan(1)), node.place});
      case Kind::subscript: return subscript(node);
      case Kind::list:
      case Kind::tuple: return Tuple{values_of(parts)};
      case Kind::comprehension: {
        Tuple result;
        comprehend(parts[0], std::span(parts).subspan(1), result);
        return result;
      }
      default: reject_at(node.place, "expected a number, a string, a boolean or a list");
    }
  }

  std::vector<Value> values_of(std::span<const Syntax> nodes) {
    std::vector<Value> values;
    for (const Syntax& node : nodes) values.push_back(value_of(node));
    return values;
  }

  const Value& look_up(const Syntax& name) const {
    const auto local =
        std::find_if(locals_.rbegin(), locals_.rend(), [&](const Knob& knob) { return knob.name == name.text; });
    const Value* value = local != locals_.rend() ? &local->value : scope_(name.text);
    if (value == nullptr) reject_at(name.place, "unknown name '{}'", name.text);
    return *value;
  }

  Value binary(const Syntax& node) {
    Value left = value_of(node.children[0]);
    if (node.text != "and" && node.text != "or")
      return apply_binary(node.text, left, value_of(node.children[1]), node.place);
    if (truth_of(left) == (node.text == "or")) return left;
    return value_of(node.children[1]);
  }

  bool chain(const Syntax& node) {
    Value left = value_of(node.children[0]);
    for (const Syntax& step : std::span(node.children).subspan(1)) {
      Value right = value_of(step.children[0]);
      if (!truth_of(apply_binary(step.text, left, right, step.place))) return false;
      left = std::move(right);
    }
    return true;
  }

  std::int64_t index_of(const Syntax& node) {
    const Value value = value_of(node);
    const std::optional<std::int64_t> index = integer_in(value);
    if (!index) reject_at(node.place, "an index must be an integer, not {}", type_name(value));
    return *index;
  }

  Value subscript(const Syntax& node) {
    Value whole = value_of(node.children[0]);
    const bool is_text = std::holds_alternative<std::string>(whole);
    const std::vector<Value> items = items_of(std::move(whole), node.place);
    if (node.children[1].kind != Kind::slice) {
      const std::int64_t index = index_of(node.children[1]);
      if (index < -std::ssize(items) || index >= std::ssize(items))
        reject_at(node.place, "there is no item {} among {}", index, items.size());
      return items[index < 0 ? index + std::ssize(items) : index];
    }
    Tuple part = slice(items, node.children[1].children);
    if (!is_text) return part;
    std::string text;
    for (const Value& character : part.items) text += std::get<std::string>(character);
    return text;
  }

  Tuple slice(const std::vector<Value>& items, const std::vector<Syntax>& bounds) {
    const std::int64_t size = std::ssize(items);
    const std::int64_t step = bounds[2].kind == Kind::none ? 1 : std::clamp(index_of(bounds[2]), -size - 1, size + 1);
    if (step == 0) reject_at(bounds[2].place, "the step of a slice cannot be 0");
    const std::int64_t lowest = step > 0 ? 0 : -1;
    const auto bound = [&](const Syntax& given, bool low_if_missing) {
      if (given.kind == Kind::none) return low_if_missing ? lowest : lowest + size;
      const std::int64_t index = index_of(given);
      return std::clamp(index < 0 ? index + size : index, lowest, lowest + size);
    };
    const std::int64_t start = bound(bounds[0], step > 0);
    const std::int64_t stop = bound(bounds[1], step < 0);
    Tuple part;
    for (std::int64_t i = start; step > 0 ? i < stop : i > stop; i += step) part.items.push_back(items[i]);
    return part;
  }

  void comprehend(const Syntax& item, std::span<const Syntax> clauses, Tuple& result) {
    if (clauses.empty()) {
      result.items.push_back(value_of(item));
      return;
    }
    const Syntax& clause = clauses.front();
    if (clause.kind == Kind::filter) {
      if (truth_of(value_of(clause.children[0]))) comprehend(item, clauses.subspan(1), result);
      return;
    }
    const std::size_t outer = locals_.size();
    for (Value& value : items_of(value_of(clause.children[1]), clause.children[1].place)) {
      bind(clause.children[0], std::move(value));
      comprehend(item, clauses.subspan(1), result);
      locals_.resize(outer);
    }
  }

  void bind(const Syntax& target, Value value) {
    if (target.kind == Kind::name) {
      locals_.push_back({target.text, std::move(value)});
      return;
    }
    std::vector<Value> parts = items_of(std::move(value), target.place);
    if (parts.size() != target.children.size())
      reject_at(target.place, "cannot unpack {} values into {} names", parts.size(), target.children.size());
    for (std::size_t i = 0; i < parts.size(); ++i) bind(target.children[i], std::move(parts[i]));
  }

  const Scope& scope_;
  Knobs locals_;
  std::int64_t work_ = 0;
};

// `bound` holds the names that loops have bound so far; `found` gets the others.
void collect_names(const Syntax& node, std::vector<const Syntax*>& bound, std::vector<const Syntax*>& found) {
  std::span<const Syntax> parts = node.children;
  if (node.kind == Syntax::Kind::name) {
    const auto same = [&](const Syntax* other) { return other->text == node.text; };
    if (std::ranges::none_of(bound, same) && std::ranges::none_of(found, same)) found.push_back(&node);
  } else if (node.kind == Syntax::Kind::loop) {
    collect_names(parts[1], bound, found);
    collect_names(parts[0], bound, bound);
  } else if (node.kind == Syntax::Kind::comprehension) {
    const std::size_t outer = bound.size();
    for (const Syntax& clause : parts.subspan(1)) collect_names(clause, bound, found);
    collect_names(parts[0], bound, found);
    bound.resize(outer);
  } else {
    if (node.kind == Syntax::Kind::call) {
      function_of(node);
      parts = parts.subspan(1);
    }
    for (const Syntax& part : parts) collect_names(part, bound, found);
  }
}

}  // namespace

Value evaluate(const Syntax& expression, const Scope& scope) { return Evaluator(scope).value_of(expression); }

Value evaluate(const Syntax& expression, const Scope& scope, std::int64_t& steps) {
  Evaluator evaluator(scope);
  Value value = evaluator.value_of(expression);
  steps += evaluator.work();
  return value;
}

std::vector<const Syntax*> free_names(const Syntax& expression) {
  std::vector<const Syntax*> bound;
  std::vector<const Syntax*> found;
  collect_names(expression, bound, found);
  return found;
}

}  // namespace tensmith::space
