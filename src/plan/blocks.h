#pragma once

#include <vector>

#include "base/target.h"
#include "plan/cut.h"

namespace tensmith::plan {

// Kernels that run as a unit: a lone one, or a chain whose links pass through the cache in blocks.
struct Stage {
  // The stage's tensors are numbered: what it reads, what it writes, then its links.
  struct Argument {
    std::size_t tensor;
    std::int64_t offset = 0;  // in bytes
  };
  struct Step {
    graph::Graph kernel;
    std::vector<Argument> arguments;
  };

  std::vector<graph::NodeId> reads;
  std::vector<Cut::Write> writes;
  std::vector<std::int64_t> link_bytes;
  std::vector<Step> steps;
};

// Where one contraction leads to another through values far larger than the cache, as attention's scores do, all the
// kernels between them take one block of rows at a time.
std::vector<Stage> form_stages(std::vector<Cut> cuts, const Target& target);

}  // namespace tensmith::plan
