#pragma once

#include <vector>

#include "graph/graph.h"

namespace tensmith::plan {

// For each node, dense strides with the axes in the order in which its operands lie in memory. Stored so, a value
// passes between kernels without a transposition.
std::vector<Strides> natural_strides(const graph::Graph& graph);

// Strides without gaps, with the axes in the order of `model` unless that broadcasts.
Strides dense_like(const Shape& shape, const Strides& model);

}  // namespace tensmith::plan
