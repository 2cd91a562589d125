#pragma once

#include <cstddef>
#include <deque>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "graph/graph.h"
#include "tensmith/graph.h"

namespace tensmith::graph {

// What a public Graph has recorded so far.
class Tracer {
 public:
  // The one way that ops enter a graph. Fills in the operands, and returns the equal node if there is one already.
  // An empty result becomes a literal.
  static Traced add(const tensmith::Graph& graph, Node node, const std::vector<Traced>& operands = {});

  // Keeps `value` itself, which must never change.
  static Traced add_constant(const tensmith::Graph& graph, const Tensor& value);

  // Returns its number.
  static std::size_t add_callback(const tensmith::Graph& graph, Callback callback);

  // A finished graph, for the functions that take a public one.
  static tensmith::Graph adopt(Graph graph);

  static const Node& node_of(const Traced& value) { return value.graph_.tracer_->nodes_[value.node_]; }
  static Traced operand_of(const Traced& value, int which = 0) {
    return {value.graph_, node_of(value).operands[which]};
  }

 private:
  friend class tensmith::Graph;
  friend Graph finish(const tensmith::Graph& traced);
  friend Graph cone_of(const Traced& value);

  static const Tracer& of(const tensmith::Graph& graph) { return *graph.tracer_; }
  NodeId append(Node node);
  NodeId id_of(const Traced& value) const;

  // A deque, because Traced::shape hands out references.
  std::deque<Node> nodes_;
  std::unordered_multimap<std::size_t, NodeId> by_hash_;
  std::vector<Input> inputs_;
  std::vector<Output> outputs_;
  std::int64_t length_ = 0;
  std::vector<Callback> callbacks_;
  std::unordered_set<std::string> input_names_;
  std::unordered_set<std::string> output_names_;
};

// What the outputs need, in canonical order. Every named input is kept; unused constants are not.
Graph finish(const tensmith::Graph& traced);

// The graph whose one output is `value`, with only the nodes and inputs that it needs.
Graph cone_of(const Traced& value);

}  // namespace tensmith::graph
