#include "codegen/gpu/roots.h"

#include <bit>
#include <complex>
#include <numbers>

#include "base/bytes.h"
#include "base/shape.h"
#include "ir/lanes.h"

namespace tensmith::codegen::gpu {
namespace {

// Whole quarter turns are taken out in integers, so they are exact.
std::complex<long double> exact_root(std::int64_t exponent, std::int64_t n) {
  const std::int64_t quarters = (8 * exponent + n) / (2 * n);
  std::complex<long double> root =
      std::polar(1.0L, std::numbers::pi_v<long double> / 2 * (quarters * n - 4 * exponent) / n);
  for (int turn = 0; turn < quarters; ++turn) root = {root.imag(), -root.real()};
  return root;
}

}  // namespace

fft::Complex load_complex(const ir::Buffer& buffer, ir::Value element) {
  ir::Builder& b = *element.builder;
  const ir::Value pair = b.load(buffer, b.convert(element, i64) * 2, 2);
  return {b.extract(pair, 0), b.extract(pair, 1)};
}

void store_complex(const ir::Buffer& buffer, ir::Value element, fft::Complex value) {
  ir::Builder& b = *element.builder;
  b.store(buffer, b.convert(element, i64) * 2, ir::pair_of(b, value.re, value.im));
}

fft::Complex Roots::power(ir::Value exponent, std::int64_t n) {
  constexpr std::int64_t longest_table = 1 << 13;
  if (n <= longest_table) return multiple(1, exponent, n, n);
  const std::int64_t fine = std::int64_t{1} << std::bit_width<std::uint64_t>(n) / 2;
  const fft::Complex coarse = multiple(fine, exponent / fine, ceil_div(n, fine), n);
  return coarse * multiple(1, exponent % fine, fine, n);
}

fft::Complex Roots::multiple(std::int64_t factor, ir::Value position, std::int64_t count, std::int64_t n) {
  const auto [start, is_new] =
      starts_.try_emplace({factor, count, n}, std::ssize(module_.tables) / (2 * size_of(packed_.element)));
  for (std::int64_t i = 0; is_new && i < count; ++i) {
    const std::complex<long double> root = exact_root(factor * i % n, n);
    for (const long double part : {root.real(), root.imag()})
      module_.tables += packed_.element == f32 ? pack(static_cast<float>(part)) : pack(static_cast<double>(part));
  }
  return load_complex(packed_, position.builder->convert(position, i64) + start->second);
}

}  // namespace tensmith::codegen::gpu
