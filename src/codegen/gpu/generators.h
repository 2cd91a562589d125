#pragma once

#include "codegen/body.h"
#include "codegen/generator.h"

// The generators' schedules for groups of threads. docs/gpus.md describes their knobs.
namespace tensmith::codegen::gpu {

// A kernel on a GPU is given each tensor's lowest address, which is aligned to a vector.
Body from_lowest_addresses(Body body);

std::unique_ptr<Generator> make_map_reduce(Body body, const Target& target);
std::unique_ptr<Generator> make_contraction(Body body, const Target& target);
std::unique_ptr<Generator> make_fft(Body body, const Target& target);

// A scatter's updates, with one thread for each line of them.
ir::Function write_updates(const Body& body, const Target& target);

}  // namespace tensmith::codegen::gpu
