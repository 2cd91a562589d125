#pragma once

#include <limits>
#include <optional>

#include "codegen/body.h"
#include "graph/graph.h"

namespace tensmith::codegen {

// Flattens a graph into one loop nest. Gives nothing if it does not fit one, or only with over `limit` expressions.
//
// A graph fits if it has one contraction or transform, or any reductions and scans over the same axes of the same
// shape, or none of these; if each of their results is used only at the point of the nest that computes it; and if each
// output has an element for every point of the nest, or for every point of its parallel axes.
std::optional<Body> lower(const graph::Graph& kernel, std::size_t limit = std::numeric_limits<std::size_t>::max());

// A scatter lowers to its updates alone. This is the kernel that must fill its output first; nothing for other kernels.
std::optional<graph::Graph> before_scatter(const graph::Graph& kernel);

}  // namespace tensmith::codegen
