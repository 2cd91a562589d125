#pragma once

#include "codegen/body.h"
#include "codegen/generator.h"

namespace tensmith::codegen {

// A map over concatenated values chooses its source as it goes. Where that would happen lane by lane, or would keep
// loops from being joined or a source from being transposed, each stretch between two seams gets a nest of its own.
// Nothing if one nest serves better.
std::unique_ptr<Generator> split_at_seams(const graph::Graph& kernel, const Body& whole, const Target& target,
                                          int threads);

}  // namespace tensmith::codegen
