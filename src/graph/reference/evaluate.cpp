#include <algorithm>
#include <cstring>
#include <deque>
#include <map>
#include <memory>
#include <numeric>
#include <random>

#include "base/error.h"
#include "base/memory.h"
#include "base/shape.h"
#include "graph/reference.h"
#include "graph/reference/accumulate.h"
#include "graph/reference/propagate.h"
#include "graph/reference/transform.h"

namespace tensmith::graph {
namespace reference {
namespace {

// A node's value. Elementwise ops are put off and then computed chunk by chunk, so their results take no memory.
struct Deferred {
  const Node* node = nullptr;
  std::optional<Expected> stored;
  std::vector<std::shared_ptr<Deferred>> operands;  // until it is stored
  int depth = 0;
};

// Bounds the recursion, and the work that two users of one value repeat.
constexpr int max_deferred_depth = 16;

// Computes chunks of a value, with its axes in the given order.
class Stream {
 public:
  Stream(const Deferred& root, const std::vector<int>& order) { add(root, order); }

  Chunk operator()(std::int64_t begin, std::int64_t count) const {
    std::vector<Chunk> chunks;
    chunks.reserve(steps_.size());
    for (const Step& step : steps_) {
      std::vector<const Chunk*> operands;
      for (const std::size_t operand : step.operands) operands.push_back(&chunks[operand]);
      chunks.push_back(step.stored ? load(*step.stored, begin, count)
                                   : propagate(step.node->op, step.node->dtype, operands));
    }
    return std::move(chunks.back());
  }

 private:
  struct Step {
    const Node* node;
    std::optional<Expected> stored;
    std::vector<std::size_t> operands;
  };

  std::size_t add(const Deferred& value, const std::vector<int>& order) {
    if (const auto found = positions_.find(&value); found != positions_.end()) return found->second;
    Step step{value.node};
    if (value.stored) step.stored = permute(*value.stored, order);
    for (const auto& operand : value.operands) step.operands.push_back(add(*operand, order));
    steps_.push_back(std::move(step));
    return positions_[&value] = steps_.size() - 1;
  }

  std::vector<Step> steps_;
  std::map<const Deferred*, std::size_t> positions_;
};

// All axes of `node`, with `last` moved to the end.
std::vector<int> order_ending_in(const Node& node, const std::vector<int>& last = {}) {
  std::vector<int> order(node.shape.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](int axis) { return std::ranges::contains(last, axis); });
  order.append_range(last);
  return order;
}

Expected filled_from(const Source& source, Expected values) {
  const std::int64_t size = values.low.size();
  for (std::int64_t begin = 0; begin < size; begin += chunk_size) {
    store(values, begin, source(begin, std::min(chunk_size, size - begin)));
  }
  return values;
}

Source in_order(const Deferred& value) { return Stream(value, order_ending_in(*value.node)); }

const Expected& stored(Deferred& value) {
  if (!value.stored) {
    Expected computed = filled_from(in_order(value), {uninitialized(value.node->dtype, value.node->shape)});
    value = {value.node, std::move(computed)};
  }
  return *value.stored;
}

Expected evaluate_literal(const Node& node) {
  const Tensor element(node.dtype, {});
  std::memcpy(element.data(), &node.bits, size_of(node.dtype));
  return restride({element}, node.shape, Strides(node.shape.size()));
}

Expected evaluate_iota(const Node& node) {
  const auto count_from = [](std::int64_t begin, std::int64_t count) {
    return Integers::of(count, [&](Integer i) { return Interval<Integer>{begin + i, begin + i}; });
  };
  Strides strides(node.shape.size());
  strides[node.axes[0]] = 1;
  return restride(filled_from(count_from, {uninitialized(node.dtype, {node.shape[node.axes[0]]})}), node.shape,
                  strides);
}

Expected evaluate_view(const Node& node, const Expected& source) {
  Strides strides(node.shape.size());
  std::int64_t offset = 0;
  for (std::size_t from = 0; from < node.coordinates.size(); ++from) {
    const std::int64_t stride = source.low.strides()[from];
    offset += node.coordinates[from].offset * stride;
    for (std::size_t to = 0; to < strides.size(); ++to) strides[to] += node.coordinates[from].steps[to] * stride;
  }
  return restride(source, node.shape, strides, offset);
}

Expected evaluate_concatenate(const Node& node, const std::vector<std::shared_ptr<Deferred>>& parts) {
  Expected result{uninitialized(node.dtype, node.shape)};
  if (std::ranges::any_of(parts, [](const auto& part) { return stored(*part).high.has_value(); })) {
    result.high = uninitialized(node.dtype, node.shape);
  }
  std::int64_t offset = 0;
  for (const auto& part : parts) {
    filled_from(in_order(*part), restride(result, part->node->shape, result.low.strides(), offset));
    offset += part->node->shape[node.axes[0]] * result.low.strides()[node.axes[0]];
  }
  return result;
}

Expected evaluate_gather(const Node& node, const Expected& source, const Source& indices) {
  const std::int64_t extent = source.low.shape()[node.axes[0]];
  Strides others = source.low.strides();
  const std::int64_t stride = std::exchange(others[node.axes[0]], 0);
  const auto pick = [&](std::int64_t begin, std::int64_t count) {
    const auto index = std::get<Integers>(indices(begin, count));
    auto offsets = offsets_of(node.shape, others, begin, count);
    for (std::int64_t i = 0; i < count; ++i) {
      const auto [low, high] = index[i];
      if (high < -extent || low >= extent) reject("take: index {} is out of range for an axis of {}", low, extent);
      if (low == high) offsets[i] += static_cast<std::int64_t>(low < 0 ? low + extent : low) * stride;
    }
    return std::visit(
        [&]<typename T>(const Intervals<T>& picked) -> Chunk {
          return Intervals<T>::of(
              count, [&](std::size_t i) { return index[i].low == index[i].high ? picked[i] : unknown<T>(node.dtype); });
        },
        load_at(source, offsets));
  };
  return filled_from(pick, {uninitialized(node.dtype, node.shape)});
}

// An index that is not known exactly leaves nothing known.
template <typename T>
Chunk scatter_into(Intervals<T> values, const Node& node, const Deferred& indices, const Deferred& updates) {
  const std::int64_t count = element_count(updates.node->shape);
  const std::int64_t extent = node.shape[node.axes[0]];
  Strides others = dense_strides(node.shape);
  const std::int64_t stride = std::exchange(others[node.axes[0]], 0);
  const std::vector<std::int64_t> offsets = offsets_of(updates.node->shape, others, 0, count);
  const auto index = std::get<Integers>(in_order(indices)(0, count));
  const auto update = std::get<Intervals<T>>(in_order(updates)(0, count));
  const auto single = [](Interval<T> x) -> Chunk { return Intervals<T>::of(1, [&](std::size_t) { return x; }); };
  values.high = values.upper();
  for (std::int64_t i = 0; i < count; ++i) {
    const auto [low, high] = index[i];
    if (high < -extent || low >= extent) reject("scatter: index {} is out of range for an axis of {}", low, extent);
    if (low != high) return Intervals<T>::of(values.size(), [&](std::size_t) { return unknown<T>(node.dtype); });
    const std::int64_t at = offsets[i] + static_cast<std::int64_t>(low < 0 ? low + extent : low) * stride;
    Interval<T> next = update[i];
    if (const auto op = static_cast<Op>(node.bits); op != Op::cast) {
      const Chunk earlier = single(values[at]);
      const Chunk later = single(next);
      next = std::get<Intervals<T>>(propagate(op, node.dtype, {&earlier, &later}))[0];
    }
    values.low[at] = next.low;
    values.high[at] = next.high;
  }
  return Intervals<T>::of(values.size(), [&](std::size_t i) { return values[i]; });
}

Expected evaluate_scatter(const Node& node, const std::vector<std::shared_ptr<Deferred>>& operands) {
  Expected result{uninitialized(node.dtype, node.shape)};
  const auto update = [&](auto values) { return scatter_into(std::move(values), node, *operands[1], *operands[2]); };
  store(result, 0, std::visit(update, in_order(*operands[0])(0, result.low.size())));
  return result;
}

Expected evaluate_fold(const Node& node, const Deferred& operand) {
  const std::vector<int> order = order_ending_in(node, node.axes);
  std::int64_t length = 1;
  for (const int axis : node.axes) length *= operand.node->shape[axis];
  Expected result = permute({uninitialized(node.dtype, node.shape)}, order);
  accumulate(node.combiner, Stream(operand, order), length, node.op == Op::scan, result);
  return restride(result, node.shape, dense_strides(node.shape));
}

Expected evaluate_structure(const Node& node, const std::vector<std::shared_ptr<Deferred>>& operands) {
  switch (node.op) {
    case Op::literal: return evaluate_literal(node);
    case Op::iota: return evaluate_iota(node);
    case Op::view: return evaluate_view(node, stored(*operands[0]));
    case Op::reshape: return filled_from(in_order(*operands[0]), {uninitialized(node.dtype, node.shape)});
    case Op::concatenate: return evaluate_concatenate(node, operands);
    case Op::gather: return evaluate_gather(node, stored(*operands[0]), in_order(*operands[1]));
    case Op::scatter: return evaluate_scatter(node, operands);
    case Op::reduce:
    case Op::scan: return evaluate_fold(node, *operands[0]);
    case Op::contract: return contract(node, stored(*operands[0]), stored(*operands[1]));
    default: bug("an input node is not among the graph's inputs");
  }
}

// One part for a real value, and two for a complex one.
using Parts = std::vector<std::shared_ptr<Deferred>>;

Expected joined(const Parts& parts, const Layout& layout = {}) {
  const Node& node = *parts[0]->node;
  Expected result{uninitialized(parts.size() == 1 ? node.dtype : node.dtype == f32 ? c64 : c128, node.shape, layout)};
  if (parts.size() == 1) {
    result = filled_from(in_order(*parts[0]), result);
  } else {
    if (stored(*parts[0]).high || stored(*parts[1]).high)
      result.high = uninitialized(result.low.dtype(), node.shape, layout);
    for (const int part : {0, 1}) filled_from(in_order(*parts[part]), part_view(result, part));
  }
  // A transform's bound holds for both of its parts together, and so for either.
  const auto bound = [](const auto& part) { return part->stored ? part->stored->error_norm : 0; };
  if (parts.size() == 1 || (parts[0] != parts[1] && bound(parts[0]) == bound(parts[1])))
    result.error_norm = bound(parts[0]);
  return result;
}

// Nothing is known of a callback's result unless its operands are known exactly.
Expected evaluate_custom(const Node& node, const Callback& callback, const std::vector<Parts>& operands) {
  std::vector<Tensor> tensors;
  for (const Parts& operand : operands) {
    if (const Expected values = joined(operand); !values.high) tensors.push_back(values.low);
  }
  Expected result{Tensor(node.dtype, node.shape)};
  if (tensors.size() == operands.size()) return callback(tensors, result.low), result;
  const auto unbounded = [&](std::int64_t, std::int64_t count) -> Chunk {
    if (is_float(part_of(node.dtype))) return Reals::of(count, [](std::size_t) { return anything; });
    return Integers::of(count, [&](std::size_t) { return whole_range(node.dtype); });
  };
  result.high = Tensor(node.dtype, node.shape);
  filled_from(unbounded, as_pairs(result));
  return result;
}

// Replaces each interval by one of its values.
void settle(Deferred& value, Rounding rounding, std::minstd_rand& random) {
  const Op op = value.node->op;
  if (value.stored ? !value.stored->high : !is_math_function(op) && op != Op::multiply_add && op != Op::pow) return;
  const auto choose = [&]<typename T>(Intervals<T> chunk) -> Chunk {
    for (std::size_t i = 0; i < chunk.high.size(); ++i) {
      const auto [low, high] = chunk[i];
      if (identical(low, high)) continue;
      chunk.low[i] = rounding == Rounding::best ? low / 2 + high / 2 : random() % 2 == 0 ? low : high;
    }
    chunk.high.clear();
    return chunk;
  };
  const Source intervals = in_order(value);
  const auto points = [&](std::int64_t begin, std::int64_t count) {
    return std::visit(choose, intervals(begin, count));
  };
  Expected chosen = filled_from(points, {uninitialized(value.node->dtype, value.node->shape)});
  value = {value.node, std::move(chosen)};
}

// Evaluates nodes of any dtype with the functions above, which know only real ones.
class Evaluator {
 public:
  explicit Evaluator(const Graph& graph) : graph_(graph) {}

  Parts split(const Node& node, const Expected& values) {
    Parts parts;
    for (int part = 0; part < parts_of(node.dtype); ++part) {
      parts.push_back(std::make_shared<Deferred>(Deferred{real_form(node), part_view(values, part)}));
    }
    return parts;
  }

  Parts evaluate(const Node& node, const std::vector<Parts>& operands) {
    switch (node.op) {
      case Op::real: return {operands[0][0]};
      case Op::imag: return {operands[0][1]};
      case Op::complex: return {operands[0][0], operands[1][0]};
      case Op::fft:
      case Op::ifft: return split(node, transform(node, joined(operands[0])));
      case Op::custom: return split(node, evaluate_custom(node, graph_.callbacks.at(node.bits), operands));
      default: break;
    }
    Parts parts;
    for (int part = 0; part < parts_of(node.dtype); ++part) {
      Deferred value{real_form(node)};
      for (const Parts& operand : operands) {
        value.operands.push_back(part == 0 ? operand.front() : operand.back());
        value.depth = std::max(value.depth, value.operands.back()->depth + 1);
      }
      if (!is_elementwise(node.op)) value = {value.node, evaluate_structure(*value.node, value.operands)};
      if (value.depth == max_deferred_depth) stored(value);
      parts.push_back(std::make_shared<Deferred>(std::move(value)));
    }
    return parts;
  }

 private:
  const Node* real_form(const Node& node) {
    if (!is_complex(node.dtype)) return &node;
    real_forms_.push_back(node);
    real_forms_.back().dtype = part_of(node.dtype);
    return &real_forms_.back();
  }

  const Graph& graph_;
  std::deque<Node> real_forms_;
};

std::vector<Expected> evaluate_all(const Graph& graph, std::span<const Tensor> inputs,
                                   std::optional<Rounding> rounding) {
  std::minstd_rand random;
  ensure(inputs.size() == graph.inputs.size(), "the reference needs one tensor for each input");
  Evaluator evaluator(graph);
  std::vector<Parts> values(graph.nodes.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Node& node = graph[graph.inputs[i].node];
    if (inputs[i].dtype() != node.dtype || inputs[i].shape() != node.shape) {
      reject("input '{}' must be {}, not {}", graph.inputs[i].name, describe(node.dtype, node.shape),
             describe(inputs[i].dtype(), inputs[i].shape()));
    }
    values[graph.inputs[i].node] = evaluator.split(node, {inputs[i]});
  }
  std::vector<int> uses(graph.nodes.size());
  for (const Node& node : graph.nodes) {
    for (const NodeId operand : node.operands) ++uses[operand];
  }
  for (const Output& output : graph.outputs) ++uses[output.node];
  const auto use = [&](NodeId id) { return --uses[id] == 0 ? std::move(values[id]) : values[id]; };

  for (std::size_t id = 0; id < graph.nodes.size(); ++id) {
    if (!values[id].empty()) continue;
    std::vector<Parts> operands;
    for (const NodeId operand : graph.nodes[id].operands) operands.push_back(use(operand));
    values[id] = evaluator.evaluate(graph.nodes[id], operands);
    if (!rounding) continue;
    for (const std::shared_ptr<Deferred>& part : values[id]) settle(*part, *rounding, random);
  }

  std::vector<Expected> results;
  for (const Output& output : graph.outputs) {
    const Node& node = graph[output.node];
    const Footprint elements = footprint(node.shape, output.strides);
    const bool dense = elements.begin == 0 && elements.end == element_count(node.shape);
    results.push_back(joined(use(output.node), dense ? output.strides : Layout()));
  }
  return results;
}

}  // namespace
}  // namespace reference

std::vector<Expected> evaluate(const Graph& graph, std::span<const Tensor> inputs) {
  return reference::evaluate_all(graph, inputs, {});
}

std::vector<Tensor> estimate(const Graph& graph, std::span<const Tensor> inputs, Rounding rounding) {
  std::vector<Tensor> results;
  for (const Expected& result : reference::evaluate_all(graph, inputs, rounding)) results.push_back(result.low);
  return results;
}

}  // namespace tensmith::graph
