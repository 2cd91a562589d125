#pragma once

#include <optional>
#include <vector>

#include "graph/graph.h"

namespace tensmith::graph {

// A graph that computes a run of positions along one axis of another graph's only output. It serves any such run, once
// its tensors are moved along.
struct Slab {
  struct Source {
    std::size_t input;        // of the whole graph
    std::optional<int> axis;  // none if all of it is needed
  };

  Graph graph;                  // with the strides of the whole, and no constants
  std::vector<Source> sources;  // of each input
};

// Nothing if the positions depend on each other, or on where they lie.
std::optional<Slab> slab_of(const Graph& graph, int axis, std::int64_t count);

}  // namespace tensmith::graph
