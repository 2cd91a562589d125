#include "graph/check.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "base/shape.h"
#include "graph/element.h"
#include "graph/reference/chunk.h"
#include "graph/test_inputs.h"

namespace tensmith::graph {
namespace {

using reference::chunk_size;
using reference::Interval;

// A dense tensor's elements in the order of their addresses.
Expected in_memory_order(const Expected& values) { return reference::restride(values, {values.low.size()}, {1}); }

// Whether some element rules out both NaN and zero, the values that a broken kernel gives most readily.
bool is_telling(const Expected& expected) {
  const Expected flat = in_memory_order(reference::as_pairs(expected));
  const std::int64_t size = flat.low.size();
  const auto excludes_zero = [](const auto& x) {
    return std::ranges::any_of(x.low, [](auto low) { return low > 0; }) ||
           std::ranges::any_of(x.upper(), [](auto high) { return high < 0; });
  };
  for (std::int64_t begin = 0; begin < size; begin += chunk_size) {
    if (std::visit(excludes_zero, reference::load(flat, begin, std::min(chunk_size, size - begin)))) return true;
  }
  return false;
}

// The outputs of which the cases say nothing. One that depends on no input has nothing more to show.
std::vector<std::string> blind_outputs(const Graph& graph, std::span<const TestCase> cases) {
  std::vector<bool> varies;
  for (const Node& node : graph.nodes) {
    varies.push_back(node.op == Op::input
                         ? element_count(node.shape) > 0
                         : std::ranges::any_of(node.operands, [&](NodeId id) -> bool { return varies[id]; }));
  }
  std::vector<std::string> names;
  for (std::size_t i = 0; i < graph.outputs.size(); ++i) {
    const bool told = std::ranges::any_of(cases, [&](const TestCase& c) { return is_telling(c.outputs[i]); });
    if (!told && varies[graph.outputs[i].node]) names.push_back(graph.outputs[i].name);
  }
  return names;
}

TestCase draw_case(const Graph& graph, std::string name, Recipe recipe, std::uint64_t seed) {
  for (;; recipe.tiny_indices = true) {
    std::vector<Tensor> inputs = draw_inputs(graph, recipe, seed);
    try {
      std::vector<Expected> outputs = evaluate(graph, inputs);
      return {std::move(name), std::move(inputs), std::move(outputs)};
    } catch (const InputError& error) {
      if (recipe.tiny_indices)
        reject("{}, with generated inputs. Give the inputs a range, or real values", error.what());
    }
  }
}

// A quick test on bit patterns, which the compiler can vectorise. It may fail where a NaN is allowed.
bool surely_within(const Expected& expected, const Tensor& actual, std::int64_t begin, std::int64_t end) {
  return with_type(actual.dtype(), [&]<typename T>(T) {
    using Signed = std::conditional_t<sizeof(T) == 2, std::int16_t,
                                      std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>>;
    using Bits =
        std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, std::conditional_t<std::is_integral_v<T>, T, Signed>>;
    const auto start = [&](const Tensor& tensor) {
      return static_cast<const std::byte*>(tensor.data()) + begin * sizeof(T);
    };
    if (!expected.high) return std::memcmp(start(expected.low), start(actual), (end - begin) * sizeof(T)) == 0;
    const auto key = [](const std::byte* data, std::int64_t i) {
      Bits bits = 0;
      std::memcpy(&bits, data + i * sizeof bits, sizeof bits);
      // Flipping a negative float's magnitude puts the bit patterns in the order of their values.
      if constexpr (!std::is_integral_v<T>) bits ^= (bits >> (8 * sizeof bits - 1)) & std::numeric_limits<Bits>::max();
      return bits;
    };
    const std::byte* low = start(expected.low);
    const std::byte* high = start(*expected.high);
    const std::byte* value = start(actual);
    int outside = 0;
    for (std::int64_t i = 0; i < end - begin; ++i) {
      outside |= static_cast<int>(key(value, i) < key(low, i)) | static_cast<int>(key(high, i) < key(value, i));
    }
    return outside == 0;
  });
}

template <typename T>
bool allows(Interval<T> interval, T value) {
  if constexpr (std::is_same_v<T, double>) {
    if (std::isnan(value)) return std::isnan(interval.low) || reference::is_anything(interval);
    if (std::isnan(interval.low)) return false;
  }
  return !reference::below(value, interval.low) && !reference::below(interval.high, value);
}

std::string describe_mismatch(const Expected& expected, const Tensor& actual, std::int64_t offset) {
  const auto text = [&](const Tensor& tensor) {
    return format_element(tensor.dtype(),
                          static_cast<const std::byte*>(tensor.data()) + offset * size_of(tensor.dtype()));
  };
  Shape index = actual.shape();
  for (std::size_t axis = 0; axis < index.size(); ++axis) {
    index[axis] = index[axis] == 1 ? 0 : offset / expected.low.strides()[axis] % index[axis];
  }
  const std::string low = text(expected.low);
  const std::string high = text(expected.high.value_or(expected.low));
  return fmt::format("[{}] is {}, not {}", fmt::join(index, ", "), text(actual),
                     low == high ? low : fmt::format("between {} and {}", low, high));
}

// The L2 norm of the distances from the middles of the intervals, as a multiple of the largest that is allowed.
double relative_error_norm(const Expected& expected, const Tensor& actual) {
  const auto sum_squares = [&]<typename T>(T) {
    const T* low = expected.low.data<T>();
    const T* high = expected.high.value_or(expected.low).data<T>();
    const T* value = actual.data<T>();
    double total = 0;
    for (std::int64_t i = 0, size = actual.size(); i < size; ++i) {
      const double error = ((value[i] - double{low[i]}) + (value[i] - double{high[i]})) / (2 * expected.error_norm);
      total += error * error;
    }
    return total;
  };
  return std::sqrt(actual.dtype() == f32 ? sum_squares(0.0F) : sum_squares(0.0));
}

}  // namespace

std::vector<Tensor> random_inputs(const Graph& graph, std::uint64_t seed) {
  // Only evaluation shows whether computed indices are in range.
  const bool computes_indices =
      std::ranges::any_of(graph.nodes, [](const Node& node) { return takes_indices(node.op); });
  return computes_indices ? draw_case(graph, "", {}, seed).inputs : draw_inputs(graph, {}, seed);
}

std::vector<TestCase> make_cases(const Graph& graph, std::uint64_t seed) {
  std::vector<TestCase> cases;
  cases.push_back(draw_case(graph, "random", {}, seed));
  if (longest_sum(graph) > 0) cases.push_back(draw_case(graph, "exactly summable", {.coarse = true}, seed));
  const std::array<std::pair<const char*, Recipe>, 6> fallbacks = {{
      {"positive", {.range = {0, 1}}},
      {"above one", {.range = {1, 4}}},
      {"negative", {.range = {-4, -1}}},
      {"wide", {.range = {-1000, 1000}}},
      {"tied", {.range = {0.01, 0.02}, .coarse = true}},
      {"special values", {.specials = true}},
  }};
  std::size_t blind = blind_outputs(graph, cases).size();
  for (const auto& [name, recipe] : fallbacks) {
    if (blind == 0) break;
    cases.push_back(draw_case(graph, name, recipe, ++seed));
    const std::size_t still_blind = blind_outputs(graph, cases).size();
    if (still_blind == blind) cases.pop_back();
    blind = still_blind;
  }
  return cases;
}

TestCase make_case(const Graph& graph, std::string name, std::span<const Tensor> inputs) {
  const std::size_t needed = std::ranges::count_if(graph.inputs, [](const Input& input) { return !input.value; });
  if (inputs.size() != needed) reject("{}: the graph takes {} inputs, not {}", name, needed, inputs.size());
  TestCase result{std::move(name)};
  auto next = inputs.begin();
  for (const Input& input : graph.inputs) result.inputs.push_back(input.value ? *input.value : *next++);
  result.outputs = evaluate(graph, result.inputs);
  for (std::size_t i = 0; i < graph.inputs.size(); ++i) {
    Tensor& tensor = result.inputs[i];
    const Strides& strides = graph.inputs[i].strides;
    tensor = same_layout(tensor.shape(), tensor.strides(), strides)
                 ? reference::restride({tensor}, tensor.shape(), strides).low
                 : tensor.copy(strides);
  }
  return result;
}

std::optional<std::string> cannot_tell(const Graph& graph, std::span<const TestCase> cases) {
  const std::vector<std::string> names = blind_outputs(graph, cases);
  if (names.empty()) return std::nullopt;
  return fmt::format(
      "the check cannot tell right from wrong: the reference for '{}' allows NaN or zero in every element. Give the "
      "inputs a range, or real values",
      fmt::join(names, "', '"));
}

std::optional<std::string> find_mismatch(const Expected& expected, const Tensor& actual) {
  const Tensor& model = expected.low;
  if (actual.dtype() != model.dtype() || actual.shape() != model.shape()) {
    return fmt::format("it is {}, not {}", describe(actual.dtype(), actual.shape()),
                       describe(model.dtype(), model.shape()));
  }
  if (is_complex(model.dtype())) return find_mismatch(reference::as_pairs(expected), reference::as_pairs({actual}).low);
  if (!same_layout(model.shape(), actual.strides(), model.strides())) {
    return find_mismatch(expected, actual.copy(model.strides()));
  }
  const std::int64_t size = model.size();
  for (std::int64_t begin = 0; begin < size; begin += chunk_size) {
    const std::int64_t count = std::min(chunk_size, size - begin);
    if (surely_within(expected, actual, begin, begin + count)) continue;
    const reference::Chunk values = reference::load(in_memory_order({actual}), begin, count);
    const auto first_wrong = [&]<typename Intervals>(const Intervals& allowed) {
      std::int64_t i = 0;
      while (i < count && allows(allowed[i], std::get<Intervals>(values).low[i])) ++i;
      return i;
    };
    const std::int64_t wrong = std::visit(first_wrong, reference::load(in_memory_order(expected), begin, count));
    if (wrong < count) return describe_mismatch(expected, actual, begin + wrong);
  }
  if (const double excess = expected.error_norm > 0 ? relative_error_norm(expected, actual) : 0; excess > 1) {
    return fmt::format(" has an L2 error of {:.3}, which is above {:.3}", excess * expected.error_norm,
                       expected.error_norm);
  }
  return std::nullopt;
}

}  // namespace tensmith::graph
