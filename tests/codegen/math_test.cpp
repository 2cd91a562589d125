#include <fmt/core.h>
#include <gtest/gtest.h>
#include <mpfr.h>

#include <map>

#include "backend/cpu.h"
#include "codegen/elementwise.h"
#include "support/aarch64.h"
#include "support/elementwise_kernel.h"
#include "support/math_samples.h"

namespace tensmith::testing {
namespace {

using graph::Op;

class BigFloat {
 public:
  explicit BigFloat(double value) {
    mpfr_init2(number_, 80);
    mpfr_set_d(number_, value, MPFR_RNDN);
  }
  BigFloat(const BigFloat&) = delete;
  BigFloat& operator=(const BigFloat&) = delete;
  ~BigFloat() { mpfr_clear(number_); }

  operator mpfr_ptr() { return number_; }

 private:
  mpfr_t number_;
};

constexpr mpfr_rnd_t nearest = MPFR_RNDN;

int exact_sigmoid(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t) {
  mpfr_neg(result, x, nearest);
  mpfr_exp(result, result, nearest);
  mpfr_add_ui(result, result, 1, nearest);
  return mpfr_ui_div(result, 1, result, nearest);
}

// Its error counts in ulp of x, so the cancellation in 1 + erf does no harm.
int exact_gelu(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t) {
  if (mpfr_cmp_si(x, -50) < 0) return mpfr_set_d(result, -0.0, nearest);
  mpfr_sqrt_ui(result, 2, nearest);
  mpfr_div(result, x, result, nearest);
  mpfr_erf(result, result, nearest);
  mpfr_add_ui(result, result, 1, nearest);
  mpfr_mul(result, result, x, nearest);
  return mpfr_div_ui(result, result, 2, nearest);
}

int exact_logaddexp(mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr y, mpfr_rnd_t) {
  if (mpfr_less_p(x, y) != 0) std::swap(x, y);
  mpfr_equal_p(x, y) != 0 ? mpfr_set_ui(result, 0, nearest) : mpfr_sub(result, y, x, nearest);
  mpfr_exp(result, result, nearest);
  mpfr_log1p(result, result, nearest);
  return mpfr_add(result, result, x, nearest);
}

long double exact_value(Op op, double x, double y) {
  static const std::map<Op, decltype(&mpfr_exp)> unary = {
      {Op::exp, mpfr_exp},   {Op::exp2, mpfr_exp2},        {Op::expm1, mpfr_expm1}, {Op::log, mpfr_log},
      {Op::log2, mpfr_log2}, {Op::log10, mpfr_log10},      {Op::log1p, mpfr_log1p}, {Op::cbrt, mpfr_cbrt},
      {Op::sin, mpfr_sin},   {Op::cos, mpfr_cos},          {Op::tan, mpfr_tan},     {Op::asin, mpfr_asin},
      {Op::acos, mpfr_acos}, {Op::atan, mpfr_atan},        {Op::sinh, mpfr_sinh},   {Op::cosh, mpfr_cosh},
      {Op::tanh, mpfr_tanh}, {Op::asinh, mpfr_asinh},      {Op::acosh, mpfr_acosh}, {Op::atanh, mpfr_atanh},
      {Op::erf, mpfr_erf},   {Op::sigmoid, exact_sigmoid}, {Op::gelu, exact_gelu}};
  static const std::map<Op, decltype(&mpfr_pow)> binary = {
      {Op::pow, mpfr_pow}, {Op::atan2, mpfr_atan2}, {Op::hypot, mpfr_hypot}, {Op::logaddexp, exact_logaddexp}};
  BigFloat result(0);
  takes_two(op) ? binary.at(op)(result, BigFloat(x), BigFloat(y), nearest) : unary.at(op)(result, BigFloat(x), nearest);
  return mpfr_get_ld(result, nearest);
}

template <typename T>
std::vector<T> results_on(Isa isa, const MathSamples<T>& samples, const ElementwiseBody& body) {
  constexpr DType dtype = dtype_of<T>();
  const int lanes = target_for(isa).vector_bytes / sizeof(T);
  if (host_runs(isa)) return ElementwiseKernel(isa, lanes, dtype, dtype, body)(samples.x, samples.y);
  const std::int64_t count = std::ssize(samples.x) / lanes * lanes;
  const Shape shape = {std::ssize(samples.x)};
  const Tensor results(dtype, {count});
  run_on_aarch64(
      backend::object_code(elementwise_loop(isa, lanes, dtype, dtype, body), target_for(isa)),
      {Tensor::of(shape, samples.x), Tensor::of(shape, samples.y), results, Tensor::of({}, std::vector{count})});
  return results.to_vector<T>();
}

template <typename T>
void expect_accurate(Op op, const MathSamples<T>& samples, const ElementwiseBody& body,
                     const std::vector<Isa>& isas = runnable_isas()) {
  std::vector<long double> exact;
  for (std::size_t i = 0; i < samples.x.size(); ++i) exact.push_back(exact_value(op, samples.x[i], samples.y[i]));
  for (const Isa isa : isas) {
    const std::vector<T> results = results_on(isa, samples, body);
    for (std::size_t i = 0; i < results.size(); ++i) {
      const T x = samples.x[i];
      const T y = samples.y[i];
      ASSERT_LE(error_in_ulp(op, x, y, results[i], exact[i]), 4)
          << fmt::format("{} {}: ({:a}, {:a}) gave {:a}", name_of(isa), name_of(dtype_of<T>()), x, y, results[i]);
    }
  }
}

template <typename T>
void expect_same_at_any_width(Op op) {
  const MathSamples<T> samples = math_samples<T>(op, 4000, 2);
  for (const Isa isa : runnable_isas()) {
    const std::vector<T> alone = ElementwiseKernel(isa, 1, dtype_of<T>(), op)(samples.x, samples.y);
    for (const int lanes : {3, 32}) {
      const std::vector<T> together = ElementwiseKernel(isa, lanes, dtype_of<T>(), op)(samples.x, samples.y);
      for (std::size_t i = 0; i < alone.size(); ++i) {
        ASSERT_TRUE(same_value(alone[i], together[i]))
            << fmt::format("{}, {} lanes: ({:a}, {:a})", name_of(isa), lanes, samples.x[i], samples.y[i]);
      }
    }
  }
}

class MathFunction : public ::testing::TestWithParam<Op> {};

TEST_P(MathFunction, IsWithinFourUlpOfMpfr) {
  const Op op = GetParam();
  expect_accurate(op, math_samples<float>(op, 20000, 1), body_of(op, f32, f32));
  expect_accurate(op, math_samples<double>(op, 20000, 1), body_of(op, f64, f64));
}

TEST_P(MathFunction, IsAsAccurateOnAArch64) {
  if (!can_run_aarch64()) GTEST_SKIP() << "needs qemu-aarch64 and aarch64-linux-gnu-g++";
  const Op op = GetParam();
  expect_accurate(op, math_samples<float>(op, 2000, 4), body_of(op, f32, f32), {Isa::neon});
  expect_accurate(op, math_samples<double>(op, 2000, 4), body_of(op, f64, f64), {Isa::neon});
}

TEST_P(MathFunction, GivesTheSameBitsAtAnyWidth) {
  expect_same_at_any_width<float>(GetParam());
  expect_same_at_any_width<double>(GetParam());
}

INSTANTIATE_TEST_SUITE_P(Each, MathFunction, ::testing::ValuesIn(math_functions()),
                         [](const auto& test) { return std::string(name_of(test.param)); });

template <typename T>
void expect_accurate_with_constant(double exponent) {
  MathSamples<T> samples = math_samples<T>(Op::exp, 2000, 3);
  std::ranges::fill(samples.y, exponent);
  expect_accurate(Op::pow, samples, [&](ir::Builder& b, ir::Value x, ir::Value) {
    const DType dtype = dtype_of<T>();
    return codegen::apply_elementwise(b, Op::pow, dtype, dtype, {x, b.constant({dtype}, exponent)});
  });
}

TEST(MathFunctions, PowFollowsCWithConstantExponents) {
  for (int halves = -5; halves <= 9; ++halves) {
    expect_accurate_with_constant<float>(halves / 2.0);
    expect_accurate_with_constant<double>(halves / 2.0);
  }
}

template <typename T>
void expect_exact_results() {
  struct Case {
    Op op;
    std::vector<T> x;
    std::vector<T> expected;
  };
  const T huge = std::numeric_limits<T>::infinity();
  const std::vector<Case> cases = {{Op::exp, {0}, {1}},
                                   {Op::exp2, {-140, -1, 10}, {0x1p-140, 0.5, 1024}},
                                   {Op::log2, {0x1p-140, 1, 8}, {-140, 0, 3}},
                                   {Op::log10, {10, 100, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}, {1, 2, 3, 4, 5, 6, 7, 8}},
                                   {Op::cbrt, {-8, 27, 1000}, {-2, 3, 10}},
                                   {Op::cos, {0, std::numbers::pi_v<T>}, {1, -1}},
                                   {Op::cosh, {0}, {1}},
                                   {Op::tanh, {-huge, 20}, {-1, 1}},
                                   {Op::erf, {-huge, 6}, {-1, 1}},
                                   {Op::sigmoid, {-huge, 0, 40}, {0, 0.5, 1}},
                                   {Op::gelu, {-huge, -9, 9}, {0, 0, 9}}};
  for (const Isa isa : runnable_isas()) {
    for (const auto& [op, x, expected] : cases) {
      EXPECT_EQ(ElementwiseKernel(isa, 8, dtype_of<T>(), op)(x, x), expected) << name_of(op) << ' ' << name_of(isa);
    }
  }
}

TEST(MathFunctions, AreExactWherePeopleExpectIt) {
  expect_exact_results<float>();
  expect_exact_results<double>();
}

// Few machines can run every target's code, but any can generate it.
TEST(MathFunctions, ExpCallsNoLibraryOnAnyTarget) {
  for (const Isa isa : {Isa::sse2, Isa::avx2, Isa::avx512, Isa::neon}) {
    for (const DType dtype : {f32, f64}) {
      for (const int lanes : {1, 4, 16, 48}) {
        const ir::Module loop = elementwise_loop(isa, lanes, dtype, dtype, body_of(Op::exp, dtype, dtype));
        const std::string code = backend::assembly(loop, target_for(isa));
        EXPECT_EQ(code.find(isa == Isa::neon ? "\tbl\t" : "\tcall"), std::string::npos);
        EXPECT_EQ(code.contains("vscalef"), isa == Isa::avx512 && lanes > 1);
      }
    }
  }
}

}  // namespace
}  // namespace tensmith::testing
