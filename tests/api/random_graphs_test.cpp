#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <random>

#include "graph/call.h"
#include "graph/op_table.h"
#include "graph/test_inputs.h"
#include "graph/tracer.h"
#include "support/agreement.h"
#include "support/devices.h"
#include "tensmith/error.h"

namespace tensmith::testing {
namespace {

// Grows a graph one op at a time. An op that does not fit its operands is refused by tracing, and so skipped.
class RandomGraph {
 public:
  explicit RandomGraph(std::uint64_t seed)
      : random_(seed), usual_dtype_(pick({f32, f32, f32, f32, f64, f64, i32, u8, f16})) {
    Shape shape(pick({0, 1, 1, 2, 2, 2, 2, 3, 3, 4}));
    for (std::int64_t& extent : shape) extent = shape.size() > 2 ? 1 + below(9) : any_extent();
    values_.push_back(input(shape));
    for (const std::size_t count = 2 + below(9); values_.size() < count;) {
      try {
        const Traced next = step(recent());
        if (next.size() <= 20'000 && next.ndim() <= 5) values_.push_back(next);
      } catch (const InputError&) {
        continue;
      }
    }
    graph_.output("y", values_.back(), any_layout(values_.back().shape()));
    for (int i = below(3); i > 0; --i) {
      const Traced& extra = values_[below(values_.size())];
      graph_.output(fmt::format("z{}", i), extra, any_layout(extra.shape()));
    }
  }

  const Graph& graph() const { return graph_; }

 private:
  int below(std::size_t limit) { return static_cast<int>(random_() % std::max<std::size_t>(limit, 1)); }
  template <typename T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }
  std::int64_t any_extent() { return below(60) == 0 ? 0 : pick({1, 2, 3, 5, 8, 12, 16, 17, 31, 48, 65, 100}); }
  DType any_dtype() { return static_cast<DType>(below(static_cast<int>(f64) + 1)); }
  Traced recent() { return below(4) != 0 ? values_.back() : values_[below(values_.size())]; }

  std::vector<int> any_order(std::size_t rank) {
    std::vector<int> order(rank);
    std::iota(order.begin(), order.end(), 0);
    for (std::size_t i = rank; i > 1; --i) std::swap(order[i - 1], order[below(i)]);
    return order;
  }

  // Dense in either order; or in any order of the axes, with gaps and reversals.
  Layout any_layout(const Shape& shape) {
    if (below(4) != 0) return below(4) != 0 ? Order::row_major : Order::column_major;
    Strides strides(shape.size());
    std::int64_t stride = pick({1, 1, 2});
    for (const int axis : any_order(shape.size())) {
      strides[axis] = stride * pick({1, 1, -1});
      stride = stride * shape[axis] + below(3) + (shape[axis] == 0 ? 1 : 0);
    }
    return strides;
  }

  Traced input(const Shape& shape, std::optional<DType> wanted = {}) {
    const DType dtype = wanted.value_or(below(8) == 0 ? any_dtype() : usual_dtype_);
    if (!wanted && below(6) == 0) {
      Graph scratch;
      scratch.output("y", scratch.input("x", dtype, shape));
      return graph_.constant(random_inputs(graph::finish(scratch), random_())[0]);
    }
    return graph_.input(fmt::format("x{}", inputs_++), dtype, shape, any_layout(shape));
  }

  // Something that is likely to broadcast with x.
  Operand partner(const Traced& x) {
    if (below(4) == 0) return pick<Scalar>({2, 3, -1, 0.5});
    if (below(2) == 0) return values_[below(values_.size())];
    Shape shape(x.shape().begin() + below(x.ndim()), x.shape().end());
    for (std::int64_t& extent : shape) extent = below(4) == 0 ? 1 : extent;
    return input(shape);
  }

  Traced map(const Traced& x) {
    const auto functions = graph::elementwise_functions();
    const graph::ElementwiseFunction& function = functions[below(below(3) == 0 ? functions.size() : 3)];
    std::vector<Operand> operands{x};
    while (std::ssize(operands) < function.arity) operands.insert(operands.begin() + below(2), partner(x));
    return elementwise(function.name, operands);
  }

  Traced fold(const Traced& x) {
    graph::Argument::List axes;
    for (const int axis : any_order(x.ndim())) {
      if (axes.empty() || below(3) == 0) axes.push_back({Scalar(axis)});
    }
    if (below(4) == 0) return graph::call(graph_, pick({"softmax", "log_softmax"}), {{{x}, {axes}}});
    const char* name = pick({"sum", "sum", "sum", "max", "min", "mean", "var", "prod", "argmax", "any", "logsumexp"});
    return graph::call(graph_, name, {{{x}, {axes}}, {{"keepdims", {Scalar(below(2) == 0)}}}});
  }

  Traced multiply_matrices(const Traced& x) {
    if (below(5) == 0) return matmul(x, matrix_transpose(recent()));
    const bool left = below(3) != 0;
    const std::int64_t k = x.ndim() == 0 ? 1 : x.shape().end()[left || x.ndim() == 1 ? -1 : -2];
    Shape shape{k};
    if (below(5) != 0) shape.insert(left ? shape.end() : shape.begin(), any_extent());
    if (x.ndim() > 2 && shape.size() > 1 && below(2) == 0) shape.insert(shape.begin(), x.shape().end()[-3]);
    return left ? matmul(x, input(shape)) : matmul(input(shape), x);
  }

  Traced cut(const Traced& x) {
    std::vector<Subscript> subscripts;
    for (const std::int64_t extent : x.shape()) {
      if (below(8) == 0) subscripts.emplace_back(NewAxis{});
      const Slice part{.start = below(extent), .step = pick({1, 1, 2, 3, -1, -2})};
      subscripts.push_back(pick<Subscript>({Slice{}, Slice{}, part, part, below(extent)}));
    }
    return slice(x, subscripts);
  }

  Traced regroup(const Traced& x) {
    Shape shape{-1};
    for (int i = below(3); i > 0; --i) shape.insert(shape.begin() + below(2), pick({2, 3, 4, 5, 8}));
    return reshape(x, shape);
  }

  Traced step(const Traced& x) {
    const int axis = below(x.ndim());
    switch (below(24)) {
      case 0:
      case 1:
      case 2:
      case 3: return fold(x);
      case 4:
      case 5:
      case 6: return multiply_matrices(x);
      case 7: return transpose(x, any_order(x.ndim()));
      case 8: return cut(x);
      case 9:
      case 10: return regroup(x);
      case 11: return concatenate({x, map(x), recent()}, axis);
      case 12: return pad(x, {{below(3), below(3)}}, below(2));
      case 13: return take(x, input(Shape(below(3), 1 + below(9)), pick({i32, i64, u8})), axis);
      case 14: return below(4) != 0 ? cumsum(x, axis) : cumprod(x, axis);
      case 15: return astype(x, any_dtype());
      case 16: return where(x > partner(x), x, partner(x));
      case 17:
        return below(2) == 0 ? layer_norm(x, {}, {}, axis) : x + arange(graph_, x.ndim() > 0 ? x.shape().back() : 3);
      default: return map(x);
    }
  }

  std::mt19937_64 random_;
  DType usual_dtype_;
  Graph graph_;
  std::vector<Traced> values_;
  int inputs_ = 0;
};

class RandomGraphs : public ::testing::TestWithParam<int> {};
constexpr int shards = 4;
INSTANTIATE_TEST_SUITE_P(, RandomGraphs, ::testing::Range(0, shards));

// TENSMITH_TEST_GRAPHS=FIRST-LAST chooses other seeds.
void check_graphs(const char* usual_seeds, int shard, const auto& check) {
  const char* wanted = std::getenv("TENSMITH_TEST_GRAPHS");
  const std::string seeds = wanted != nullptr ? wanted : usual_seeds;
  const int last = std::stoi(seeds.substr(seeds.find('-') + 1));
  for (int seed = std::stoi(seeds) + shard; seed <= last && !::testing::Test::HasFailure(); seed += shards) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    const Graph traced = RandomGraph(seed).graph();
    const graph::Graph graph = graph::finish(traced);
    std::vector<graph::TestCase> cases = make_cases(graph, seed);
    graph::TestCase& hostile =
        cases.emplace_back(graph::TestCase{"special", draw_inputs(graph, {.specials = true}, seed)});
    hostile.outputs = evaluate(graph, hostile.inputs);
    check(traced, cases, seed);
  }
}

TEST_P(RandomGraphs, AgreeWithTheReferenceUnderRandomSettings) {
  check_graphs("0-159", GetParam(), [](const Graph& graph, const auto& cases, int seed) {
    expect_agreement(graph, cases, variants(2, seed));
  });
}

TEST_P(RandomGraphs, AgreeWithTheReferenceOnGpus) {
  check_graphs("0-11", GetParam(),
               [](const Graph& graph, const auto& cases, int seed) { expect_agreement_on_gpus(graph, cases, seed); });
}

}  // namespace
}  // namespace tensmith::testing
