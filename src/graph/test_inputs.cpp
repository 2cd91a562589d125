#include "graph/test_inputs.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/error.h"
#include "base/memory.h"
#include "base/shape.h"
#include "graph/element.h"
#include "graph/reference/arithmetic.h"

namespace tensmith::graph {
namespace {

// Where a node's users would like its values to be.
struct Wish {
  Range range;
  bool index = false;  // then it is more than a wish
};
using Wishes = std::vector<std::optional<Wish>>;

std::optional<Range> overlap(Range a, Range b) {
  const Range both{std::max(a.low, b.low), std::min(a.high, b.high)};
  return both.low < both.high ? std::optional(both) : std::nullopt;
}

void add_wish(std::optional<Wish>& held, Wish wish) {
  if (!held || (wish.index && !held->index)) {
    held = wish;
  } else if (wish.index == held->index) {
    held->range = overlap(held->range, wish.range).value_or(held->range);
  }
}

std::int64_t terms_of(const Graph& graph, const Node& node) {
  const Shape& shape = graph[node.operands[0]].shape;
  if (node.op == Op::contract) return shape.back();
  std::int64_t terms = 1;
  for (const int axis : node.axes) terms *= shape[axis];
  return terms;
}

bool is_fold(const Node& node, Combiner combiner) {
  return (node.op == Op::reduce || node.op == Op::scan) && node.combiner == combiner;
}

// What `node` itself needs of one operand.
std::optional<Wish> domain_of(const Graph& graph, const Node& node, std::size_t operand) {
  if (is_fold(node, Combiner::product) && is_float(node.dtype)) {
    // Near enough to 1 that no order of the factors overflows or underflows.
    const double spread = std::min(0.5, 16.0 / terms_of(graph, node));
    return Wish{{1 - spread, 1 + spread}};
  }
  switch (node.op) {
    case Op::scatter:
    case Op::gather: {
      const double extent = graph[node.operands[0]].shape[node.axes[0]];
      return operand == 1 ? std::optional(Wish{{-extent, extent}, true}) : std::nullopt;
    }
    case Op::sqrt:
    case Op::log:
    case Op::log2:
    case Op::log10: return Wish{{0.125, 4}};
    case Op::acosh: return Wish{{1, 4}};
    case Op::asin:
    case Op::acos:
    case Op::atanh:
    case Op::log1p: return Wish{{-1, 1}};
    case Op::pow: return Wish{is_float(node.dtype) ? Range{0.125, 4} : Range{0, 6}};
    case Op::left_shift:
    case Op::right_shift: return operand == 1 ? std::optional(Wish{{0, 8}}) : std::nullopt;
    default: return std::nullopt;
  }
}

// What a wish for `node` means for one operand. Through arithmetic this is a guess.
std::optional<Wish> passed_on(const Node& node, std::size_t operand, Wish wish, const Recipe& recipe) {
  if ((node.op == Op::gather && operand == 1) || (node.op == Op::where && operand == 0)) return std::nullopt;
  if (node.op <= Op::gather || node.op == Op::cast || node.op == Op::where) return wish;
  if (wish.index) return Wish{{0, recipe.tiny_indices ? std::min(wish.range.high, 2.0) : wish.range.high}, true};
  const bool squares = node.op == Op::multiply && node.operands[0] == node.operands[1];
  const bool keeps_sign = node.op <= Op::minimum || node.op == Op::divide || node.op == Op::multiply_add;
  return keeps_sign && !squares ? std::optional(wish) : std::nullopt;
}

Wishes wishes_of(const Graph& graph, const Recipe& recipe) {
  Wishes wishes(graph.nodes.size());
  for (std::size_t id = graph.nodes.size(); id-- > 0;) {
    const Node& node = graph.nodes[id];
    for (std::size_t i = 0; i < node.operands.size(); ++i) {
      auto wish = domain_of(graph, node, i);
      if (!wish && wishes[id]) wish = passed_on(node, i, *wishes[id], recipe);
      if (wish) add_wish(wishes[node.operands[i]], *wish);
    }
  }
  return wishes;
}

Range range_for(const Input& input, DType dtype, const std::optional<Wish>& wish, const Recipe& recipe) {
  Range range = is_float(dtype) ? recipe.range : Range{100 * recipe.range.low, 100 * recipe.range.high};
  if (is_unsigned(dtype) && range.low < 0) range = {0, 256};
  if (dtype == boolean) range = {recipe.range.low < 1 ? 0.0 : 1.0, 2};
  if (wish && dtype != boolean) range = wish->index ? wish->range : overlap(wish->range, range).value_or(wish->range);
  if (input.range) range = wish && wish->index ? overlap(*input.range, range).value_or(*input.range) : *input.range;
  if (is_float(dtype)) return range;
  const auto [least, most] = reference::whole_range(dtype);
  const Range whole{static_cast<double>(least), static_cast<double>(most) + 1};
  const auto integers = overlap({std::ceil(range.low), std::ceil(range.high)}, whole);
  if (!integers && input.range) {
    reject("input '{}': no {} lies in the range ({}, {})", input.name, name_of(dtype), range.low, range.high);
  }
  return integers.value_or(whole);
}

// SplitMix64: much faster than the standard engines, and the same on every platform.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t bits() {
    std::uint64_t z = state_ += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
  }
  double fraction() { return static_cast<double>(static_cast<std::int64_t>(bits() >> 11)) * 0x1p-53; }
  double within(Range range) { return range.low + fraction() * (range.high - range.low); }

 private:
  std::uint64_t state_;
};

// The values of a coarse recipe: small enough, in units of their step, that `terms` products sum exactly in f32.
std::vector<double> coarse_values(Range range, std::int64_t terms) {
  const double steps = terms <= 1 << 16 ? 8 : terms <= 1 << 21 ? 2 : 1;
  const double step = std::exp2(std::ceil(std::log2(std::max(-range.low, range.high) / steps)));
  std::vector<double> values;
  for (int i = -8; i <= 8; ++i) {
    // A zero would hide a term that is missing.
    if (i != 0 && i * step >= range.low && i * step < range.high) values.push_back(i * step);
  }
  // Yet past 2^23 terms, only zeros keep the sum small.
  if (range.low <= 0 && range.high > 0) values.resize(values.size() * (1 + (terms >> 23)));
  return values;
}

Tensor draw_tensor(const Node& node, const Input& input, Range range, const std::vector<double>& choices, bool specials,
                   Random random) {
  static constexpr std::array special_values = {std::numeric_limits<double>::quiet_NaN(), reference::infinity,
                                                -reference::infinity, 0.0};
  Tensor tensor = uninitialized(node.dtype, node.shape, input.strides);
  const Footprint elements = footprint(node.shape, input.strides);
  const int parts = parts_of(node.dtype);
  with_type(part_of(node.dtype), [&]<typename T>(T) {
    const auto draw = [&] {
      if constexpr (std::is_integral_v<T>) return convert<T>(std::floor(random.within(range)));
      if (specials && random.bits() % 2 == 0) return convert<T>(special_values[random.bits() % special_values.size()]);
      if (!choices.empty()) return convert<T>(choices[random.bits() % choices.size()]);
      // Rounding can reach an end of the range. The middle is the likeliest value to lie inside.
      const T value = convert<T>(random.within(range));
      const bool inside = static_cast<double>(value) >= range.low && static_cast<double>(value) < range.high;
      return inside ? value : convert<T>(range.low / 2 + range.high / 2);
    };
    std::generate_n(static_cast<T*>(tensor.data()) + elements.begin * parts, elements.size() * parts, draw);
  });
  return tensor;
}

}  // namespace

std::vector<Tensor> draw_inputs(const Graph& graph, const Recipe& recipe, std::uint64_t seed) {
  const Wishes wishes = wishes_of(graph, recipe);
  const std::int64_t terms = longest_sum(graph);
  Random seeds(seed);
  std::vector<Tensor> tensors;
  for (const Input& input : graph.inputs) {
    const Node& node = graph[input.node];
    const Range range = range_for(input, part_of(node.dtype), wishes[input.node], recipe);
    const auto choices = recipe.coarse ? coarse_values(range, terms) : std::vector<double>{};
    const bool specials = recipe.specials && !input.range;
    tensors.push_back(input.value ? *input.value
                                  : draw_tensor(node, input, range, choices, specials, Random(seeds.bits())));
  }
  return tensors;
}

std::int64_t longest_sum(const Graph& graph) {
  std::int64_t longest = 0;
  for (const Node& node : graph.nodes) {
    if (is_float(node.dtype) && (node.op == Op::contract || is_fold(node, Combiner::sum))) {
      longest = std::max(longest, terms_of(graph, node));
    }
  }
  return longest;
}

}  // namespace tensmith::graph
