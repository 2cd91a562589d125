#include "graph/tracer.h"

#include <cmath>
#include <map>

#include "base/bytes.h"
#include "base/error.h"
#include "base/shape.h"
#include "graph/canonical.h"
#include "graph/complex.h"

namespace tensmith {
namespace graph {
namespace {

// The functions that have a meaning for complex numbers have split them by now.
void require_real_arithmetic(const Node& node, const std::vector<Traced>& operands) {
  if (node.op <= Op::gather || is_transform(node.op) || node.op == Op::custom || regroups_parts(node.op)) return;
  for (const Traced& operand : operands) {
    if (!is_complex(operand.dtype())) continue;
    refuse_complex(node.op == Op::reduce || node.op == Op::scan ? name_of(node.combiner) : name_of(node.op), operand);
  }
}

}  // namespace

Traced Tracer::add(const tensmith::Graph& graph, Node node, const std::vector<Traced>& operands) {
  Tracer& tracer = *graph.tracer_;
  validate(node.shape);
  for (const Traced& operand : operands) node.operands.push_back(tracer.id_of(operand));
  require_real_arithmetic(node, operands);
  if (element_count(node.shape) == 0) node = {.op = Op::literal, .dtype = node.dtype, .shape = node.shape};
  const std::size_t hash = std::hash<std::string>{}(pack(node));
  for (auto [next, end] = tracer.by_hash_.equal_range(hash); next != end; ++next) {
    if (tracer.nodes_[next->second] == node) return {graph, next->second};
  }
  return {graph, tracer.by_hash_.emplace(hash, tracer.append(std::move(node)))->second};
}

Traced Tracer::add_constant(const tensmith::Graph& graph, const Tensor& value) {
  Tracer& tracer = *graph.tracer_;
  const NodeId node = tracer.append({.op = Op::input, .dtype = value.dtype(), .shape = value.shape()});
  tracer.inputs_.push_back({.name = fmt::format("constant {}", tracer.inputs_.size() - tracer.input_names_.size()),
                            .node = node,
                            .strides = value.strides(),
                            .constant = true,
                            .value = value});
  return {graph, node};
}

std::size_t Tracer::add_callback(const tensmith::Graph& graph, Callback callback) {
  graph.tracer_->callbacks_.push_back(std::move(callback));
  return graph.tracer_->callbacks_.size() - 1;
}

tensmith::Graph Tracer::adopt(Graph graph) {
  tensmith::Graph traced;
  Tracer& tracer = *traced.tracer_;
  tracer.nodes_.assign(graph.nodes.begin(), graph.nodes.end());
  tracer.inputs_ = std::move(graph.inputs);
  tracer.outputs_ = std::move(graph.outputs);
  tracer.length_ = graph.length;
  tracer.callbacks_ = std::move(graph.callbacks);
  return traced;
}

NodeId Tracer::append(Node node) {
  nodes_.push_back(std::move(node));
  return static_cast<NodeId>(nodes_.size() - 1);
}

NodeId Tracer::id_of(const Traced& value) const {
  if (value.graph_.tracer_.get() != this) {
    reject("{} belongs to another graph. Pass it in as an input or a constant", describe(value.dtype(), value.shape()));
  }
  return value.node_;
}

Graph finish(const tensmith::Graph& traced) {
  const Tracer& tracer = Tracer::of(traced);
  if (tracer.outputs_.empty()) reject("the graph has no output. Name a result with output()");
  return canonical({{tracer.nodes_.begin(), tracer.nodes_.end()},
                    tracer.inputs_,
                    tracer.outputs_,
                    tracer.length_,
                    tracer.callbacks_});
}

Graph cone_of(const Traced& value) {
  const Tracer& tracer = Tracer::of(value.graph());
  std::map<NodeId, NodeId> renamed{{tracer.id_of(value), 0}};
  // Operands come earlier, so a walk from the end meets each one that it adds.
  for (auto next = renamed.end(); next != renamed.begin();) {
    for (const NodeId operand : tracer.nodes_[(--next)->first].operands) renamed.emplace(operand, 0);
  }
  Graph cone{.callbacks = tracer.callbacks_};
  for (auto& [id, new_id] : renamed) {
    new_id = static_cast<NodeId>(cone.nodes.size());
    for (NodeId& operand : cone.nodes.emplace_back(tracer.nodes_[id]).operands) operand = renamed.at(operand);
  }
  for (const Input& input : tracer.inputs_) {
    if (renamed.contains(input.node)) cone.inputs.emplace_back(input).node = renamed.at(input.node);
  }
  cone.outputs = {{"", renamed.rbegin()->second, dense_strides(value.shape())}};
  return cone;
}

}  // namespace graph

Graph::Graph() : tracer_(std::make_shared<graph::Tracer>()) {}

Traced Graph::input(std::string name, DType dtype, Shape shape, const Layout& layout,
                    std::optional<std::pair<double, double>> test_range) {
  std::optional<graph::Range> range;
  if (test_range) range = {test_range->first, test_range->second};
  Strides strides = layout.strides_for(shape);
  if (range && !(range->low < range->high && std::isfinite(range->high - range->low))) {
    reject("input '{}': the range ({}, {}) must be finite, and low before high", name, range->low, range->high);
  }
  if (name.empty()) reject("an input needs a name");
  if (!tracer_->input_names_.insert(name).second) reject("there is already an input named '{}'", name);
  const graph::NodeId node = tracer_->append({.op = graph::Op::input, .dtype = dtype, .shape = std::move(shape)});
  tracer_->inputs_.push_back({std::move(name), node, std::move(strides), range});
  return {*this, node};
}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes the graph
Traced Graph::constant(const Tensor& value) { return graph::Tracer::add_constant(*this, value.copy()); }

void Graph::output(std::string name, const Traced& value, const Layout& layout) {
  const graph::NodeId node = tracer_->id_of(value);
  Strides strides = layout.strides_for(value.shape());
  if (may_overlap_itself(value.shape(), strides)) reject("output '{}': with these strides, elements overlap", name);
  if (name.empty()) reject("an output needs a name");
  if (!tracer_->output_names_.insert(name).second) reject("there is already an output named '{}'", name);
  tracer_->outputs_.push_back({std::move(name), node, std::move(strides)});
}

DType Traced::dtype() const { return graph::Tracer::node_of(*this).dtype; }

const Shape& Traced::shape() const { return graph::Tracer::node_of(*this).shape; }

std::int64_t Traced::size() const { return element_count(shape()); }

}  // namespace tensmith
