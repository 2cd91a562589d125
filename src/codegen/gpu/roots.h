#pragma once

#include <array>
#include <map>

#include "codegen/fft/butterfly.h"

namespace tensmith::codegen::gpu {

// Complex numbers as pairs in memory.
fft::Complex load_complex(const ir::Buffer& buffer, ir::Value element);
void store_complex(const ir::Buffer& buffer, ir::Value element, fft::Complex value);

// Powers of exp(-2 pi i / n), from tables in a module's packed argument. They are worked out here, since a GPU may have
// no f64.
class Roots {
 public:
  Roots(ir::Module& module, const ir::Buffer& packed) : module_(module), packed_(packed) {}

  // `exponent` is below n. For a large n, this is the product of entries of two short tables.
  fft::Complex power(ir::Value exponent, std::int64_t n);
  // The power `factor * position`, for a position below `count`. Neighbouring positions lie side by side.
  fft::Complex multiple(std::int64_t factor, ir::Value position, std::int64_t count, std::int64_t n);

 private:
  ir::Module& module_;
  ir::Buffer packed_;
  std::map<std::array<std::int64_t, 3>, std::int64_t> starts_;
};

}  // namespace tensmith::codegen::gpu
