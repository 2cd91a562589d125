// Prints the table of errors in docs/numerics.md, for the instruction set that TENSMITH_ISA names or the widest.
// It takes minutes, so it is no test: its reference is the C library in the next wider type, which is fast enough for
// billions of arguments.
//
//   math_survey SAMPLES STRIDE [FUNCTION...]
//
// Each function gets SAMPLES hard arguments in each type, and the unary ones every STRIDEth f32 as well.

#include <fmt/core.h>

#include <bit>
#include <span>
#include <string>

#include "support/elementwise_kernel.h"
#include "support/math_samples.h"

namespace tensmith::testing {
namespace {

using graph::Op;

template <typename Wide>
Wide reference(Op op, Wide x, Wide y) {
  switch (op) {
    case Op::exp: return std::exp(x);
    case Op::exp2: return std::exp2(x);
    case Op::expm1: return std::expm1(x);
    case Op::log: return std::log(x);
    case Op::log2: return std::log2(x);
    case Op::log10: return std::log10(x);
    case Op::log1p: return std::log1p(x);
    case Op::cbrt: return std::cbrt(x);
    case Op::sin: return std::sin(x);
    case Op::cos: return std::cos(x);
    case Op::tan: return std::tan(x);
    case Op::asin: return std::asin(x);
    case Op::acos: return std::acos(x);
    case Op::atan: return std::atan(x);
    case Op::sinh: return std::sinh(x);
    case Op::cosh: return std::cosh(x);
    case Op::tanh: return std::tanh(x);
    case Op::asinh: return std::asinh(x);
    case Op::acosh: return std::acosh(x);
    case Op::atanh: return std::atanh(x);
    case Op::erf: return std::erf(x);
    case Op::sigmoid: return 1 / (1 + std::exp(-x));
    case Op::gelu: return x < -50 ? -0.0 : x * std::erfc(-x / std::numbers::sqrt2_v<Wide>) / 2;
    case Op::atan2: return std::atan2(x, y);
    case Op::hypot: return std::hypot(x, y);
    case Op::logaddexp: return std::max(x, y) + std::log1p(x == y ? 1 : std::exp(-std::abs(x - y)));
    default: return std::pow(x, y);
  }
}

struct Worst {
  double error = 0;
  double x = 0;
  double y = 0;
};

constexpr int batch = 1 << 16;

template <typename T, typename Wide>
std::string survey(Op op, std::int64_t count, std::int64_t stride) {
  const Target target = host_target();
  const ElementwiseKernel kernel(target.isa, target.vector_bytes / sizeof(T), dtype_of<T>(), op);
  Worst worst;
  const auto measure = [&](const MathSamples<T>& samples) {
    const std::vector<T> results = kernel(samples.x, samples.y);
    for (std::size_t i = 0; i < results.size(); ++i) {
      const T x = samples.x[i];
      const T y = samples.y[i];
      const double error = error_in_ulp(op, x, y, results[i], reference<Wide>(op, x, y));
      if (error > worst.error) worst = {error, x, y};
    }
  };
  for (int seed = 0; seed < count / batch; ++seed) measure(math_samples<T>(op, batch, seed));
  if (std::is_same_v<T, float> && !takes_two(op)) {
    MathSamples<T> samples{std::vector<T>(batch), std::vector<T>(batch)};
    for (std::int64_t bits = 0; bits < std::int64_t{1} << 32;) {
      for (T& x : samples.x) x = std::bit_cast<float>(static_cast<std::uint32_t>(bits += stride));
      measure(samples);
    }
  }
  return fmt::format("{:.2f} at {:a}{}", worst.error, worst.x, takes_two(op) ? fmt::format(", {:a}", worst.y) : "");
}

}  // namespace
}  // namespace tensmith::testing

int main(int argc, char** argv) {
  using namespace tensmith::testing;
  if (argc < 3) {
    fmt::print(stderr, "usage: math_survey SAMPLES STRIDE [FUNCTION...]\n");
    return 2;
  }
  const std::int64_t count = std::stoll(argv[1]);
  const std::int64_t stride = std::max(std::stoll(argv[2]), 1LL);
  const std::span<char*> names(argv + 3, argv + argc);
  for (const Op op : math_functions()) {
    if (!names.empty() && !std::ranges::contains(names, name_of(op))) continue;
    fmt::print("{:10} f32 {:46} f64 {}\n", name_of(op), survey<float, double>(op, count, stride),
               survey<double, long double>(op, count, stride));
    std::fflush(stdout);
  }
}
