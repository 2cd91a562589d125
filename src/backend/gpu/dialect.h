#pragma once

#include <string>
#include <vector>

#include "base/target.h"

namespace tensmith::backend::gpu {

// What differs between CUDA C and OpenCL C. The prelude defines the scalar types by Tensmith's names, and:
//
//   KERNEL(threads), GLOBAL, RESTRICT, SHARED, SHARED_ARRAY(name, bytes)     to declare things
//   VECTOR(name, type, plain type, lanes)                                     a type with the members s0, s1, ... sf
//   TASK, THREAD, BARRIER, EXCHANGE(x, bits), FAIL(status)                    as in kernel IR
//   f32_of_bits, bits_of_f32, the same for f64, f32_of_f16, f16_of_f32        conversions
struct Dialect {
  std::string prelude;
  std::vector<std::string> options;
  // What ends the name of a C library function for f32.
  std::string single_suffix;
  // Whether that function is too coarse, so that the one for f64 must stand in.
  bool widens_calls = false;
};

Dialect dialect_for(const Target& target);

}  // namespace tensmith::backend::gpu
