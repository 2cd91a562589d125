#pragma once

#include "codegen/map_reduce/nest.h"

// What a nest's loads and stores cost in the memory system.
namespace tensmith::codegen::map_reduce {

// Elements so far apart still bring every cache line in.
constexpr std::int64_t widest_dense_step = 4;

// Whether the tensors are far larger than the caches that a core has to itself.
bool outgrows_own_caches(const Body& body, const Target& target);

// `kept` is the bytes that one tile saves for its later passes.
double memory_cycles(const Nest& nest, const Target& target, int threads, double kept);

}  // namespace tensmith::codegen::map_reduce
