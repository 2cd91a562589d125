#include "codegen/elementwise.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <numeric>

#include "base/half.h"
#include "support/elementwise_kernel.h"
#include "support/math_samples.h"

namespace tensmith::testing {
namespace {

using graph::Op;

// Every pair of the type's edge values, then random integers of every length.
template <typename T>
MathSamples<T> integer_pairs() {
  using Limits = std::numeric_limits<T>;
  const std::vector<T> edges = {0, 1, 2, 7, T(-1), T(-2), T(-7), Limits::min(), Limits::min() + 1, Limits::max()};
  MathSamples<T> samples;
  for (const T x : edges) {
    samples.x.insert(samples.x.end(), edges.size(), x);
    samples.y.append_range(edges);
  }
  std::mt19937_64 random(1);
  const auto draw = [&](int bits) { return static_cast<T>(static_cast<T>(random()) >> (8 * sizeof(T) - bits)); };
  for (int bits = 1; bits <= static_cast<int>(8 * sizeof(T)); ++bits) {
    for (int i = 0; i < 256; ++i) {
      const T x = draw(bits);
      const T y = draw(1 + static_cast<int>(random() % bits));
      // A quotient just short of a whole number is the one that rounding could spoil.
      const auto almost_multiple = y > 0 && x > y ? static_cast<T>(x / y * y - 1) : x;
      samples.x.push_back(i % 2 == 0 ? x : almost_multiple);
      samples.y.push_back(y);
    }
  }
  return samples;
}

template <typename T>
void expect_floor_division() {
  __extension__ using Wide = __int128;
  const auto [x, y] = integer_pairs<T>();
  std::vector<T> quotients(x.size());
  std::vector<T> remainders(x.size());
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (y[i] == 0) continue;
    const Wide remainder = (Wide{x[i]} % y[i] + y[i]) % y[i];
    remainders[i] = static_cast<T>(remainder);
    quotients[i] = static_cast<T>((x[i] - remainder) / y[i]);
  }
  for (const Isa isa : runnable_isas()) {
    for (const int lanes : {1, 8}) {
      SCOPED_TRACE(fmt::format("{} {} x {}", name_of(isa), name_of(dtype_of<T>()), lanes));
      EXPECT_EQ(ElementwiseKernel(isa, lanes, dtype_of<T>(), Op::floor_divide)(x, y), quotients);
      EXPECT_EQ(ElementwiseKernel(isa, lanes, dtype_of<T>(), Op::remainder)(x, y), remainders);
    }
  }
}

template <typename Visit>
void for_each_integer_type(Visit visit) {
  std::apply([&](auto... zero) { (visit(zero), ...); },
             std::tuple<std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::uint8_t, std::uint16_t,
                        std::uint32_t, std::uint64_t>());
}

TEST(Elementwise, IntegerDivisionRoundsDownAndNeverTraps) {
  for_each_integer_type([]<typename T>(T) { expect_floor_division<T>(); });
}

template <typename From, typename To, typename Exact>
void expect_results(Op op, DType from, DType to, const MathSamples<From>& samples, Exact exact) {
  for (const Isa isa : runnable_isas()) {
    const ElementwiseKernel kernel(isa, 8, from, to, body_of(op, from, to));
    const std::vector<To> results = kernel.operator()<From, To>(samples.x, samples.y);
    for (std::size_t i = 0; i < results.size(); ++i) {
      ASSERT_TRUE(same_value<To>(results[i], exact(samples.x[i], samples.y[i])))
          << fmt::format("{} {} to {}: ({}, {}) gave {}", name_of(isa), name_of(from), name_of(to), samples.x[i],
                         samples.y[i], results[i]);
    }
  }
}

TEST(Elementwise, FloatRemainderIsExact) {
  const auto exact = [](auto x, auto y) { return std::fmod(x, y); };
  expect_results<float, float>(Op::fmod, f32, f32, math_samples<float>(Op::hypot, 50000, 1), exact);
  expect_results<double, double>(Op::fmod, f64, f64, math_samples<double>(Op::hypot, 50000, 1), exact);
}

template <typename Real, typename Integer>
void expect_casts_between() {
  const MathSamples<Integer> integers = integer_pairs<Integer>();
  expect_results<Integer, Real>(Op::cast, dtype_of<Integer>(), dtype_of<Real>(), integers,
                                [](Integer x, Integer) { return static_cast<Real>(x); });

  MathSamples<Real> reals = math_samples<Real>(Op::cast, 1000, 1);
  reals.x.append_range(integers.x);
  reals.y.resize(reals.x.size());
  expect_results<Real, Integer>(Op::cast, dtype_of<Real>(), dtype_of<Integer>(), reals, [](Real x, Real) {
    using Limits = std::numeric_limits<Integer>;
    return static_cast<Integer>(std::isnan(x) ? 0 : std::clamp<long double>(x, Limits::min(), Limits::max()));
  });
}

TEST(Elementwise, IntegersRoundOnceAndFloatsSaturate) {
  for_each_integer_type([]<typename T>(T) {
    expect_casts_between<float, T>();
    expect_casts_between<double, T>();
  });
}

// Every value of the narrow type, the tie above it, and the neighbours of that tie.
template <typename Narrow, typename Real>
void expect_half_casts(DType narrow) {
  MathSamples<std::uint16_t> halves{std::vector<std::uint16_t>(1 << 16), std::vector<std::uint16_t>(1 << 16)};
  std::iota(halves.x.begin(), halves.x.end(), 0);
  const auto widen = [](std::uint16_t bits, auto...) { return static_cast<Real>(static_cast<double>(Narrow{bits})); };
  expect_results<std::uint16_t, Real>(Op::cast, narrow, dtype_of<Real>(), halves, widen);

  MathSamples<Real> reals = math_samples<Real>(Op::cast, 1000, 1);
  for (const std::uint16_t bits : halves.x) {
    const Real tie = widen(bits) / 2 + widen(bits + 1) / 2;
    reals.x.insert(reals.x.end(), {widen(bits), tie, std::nextafter(tie, Real{0}), std::nextafter(tie, 2 * tie)});
  }
  std::erase_if(reals.x, [](Real x) { return std::isnan(x); });
  reals.y.resize(reals.x.size());
  expect_results<Real, std::uint16_t>(Op::cast, dtype_of<Real>(), narrow, reals,
                                      [](Real x, Real) { return Narrow::nearest(x).bits; });
}

TEST(Elementwise, HalfFloatsRoundOnceToNearestEven) {
  expect_half_casts<Float16, float>(f16);
  expect_half_casts<Float16, double>(f16);
  expect_half_casts<BFloat16, float>(bf16);
  expect_half_casts<BFloat16, double>(bf16);
}

TEST(Elementwise, CountsInstructionsOnTheUsualPath) {
  EXPECT_EQ(codegen::instruction_count(Op::add, f32), 1);
  EXPECT_EQ(codegen::instruction_count(Op::where, f32), 1);
  EXPECT_EQ(codegen::instruction_count(Op::less, i32), 1);
  EXPECT_LE(codegen::instruction_count(Op::exp, f32), 16);
  EXPECT_LE(codegen::instruction_count(Op::gelu, f32), 16);
  EXPECT_GT(codegen::instruction_count(Op::gelu, f64), codegen::instruction_count(Op::gelu, f32));
}

}  // namespace
}  // namespace tensmith::testing
