#pragma once

#include "codegen/body.h"
#include "codegen/generator.h"

namespace tensmith::codegen {

// Adds a step with `updates` to what `copy` writes. The knobs are those of the copy.
std::unique_ptr<Generator> make_scatter_generator(std::unique_ptr<Generator> copy, const Body& updates,
                                                  const Target& target, int threads);

}  // namespace tensmith::codegen
