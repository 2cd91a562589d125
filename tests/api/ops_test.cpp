#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>

#include "base/shape.h"
#include "formats/tsm.h"
#include "graph/call.h"
#include "graph/element.h"
#include "graph/op_table.h"
#include "graph/tracer.h"
#include "support/agreement.h"
#include "support/devices.h"

namespace tensmith::testing {
namespace {

struct KnownResult {
  std::string expression;
  std::string type;
  std::vector<double> values;
};

// From NumPy 2.4, and from the textbook formulas for what it lacks.
const std::vector<KnownResult> known_results = {
    {"negative(v)", "f64[3]", {0.75, -0.5, -2.5}},
    {"positive(v)", "f64[3]", {-0.75, 0.5, 2.5}},
    {"abs(v)", "f64[3]", {0.75, 0.5, 2.5}},
    {"sign(v)", "f64[3]", {-1, 1, 1}},
    {"square(v)", "f64[3]", {0.5625, 0.25, 6.25}},
    {"reciprocal(v)", "f64[3]", {-1.3333333, 2, 0.4}},
    {"real(v)", "f64[3]", {-0.75, 0.5, 2.5}},
    {"imag(v)", "f64[3]", {0, 0, 0}},
    {"conj(v)", "f64[3]", {-0.75, 0.5, 2.5}},
    {"angle(v + w * 1j)", "f64[3]", {1.929567, -0.46364761, 0.78539816}},
    {"complex(v, w).imag", "f64[3]", {2, -0.25, 2.5}},
    {"floor(v)", "f64[3]", {-1, 0, 2}},
    {"ceil(v)", "f64[3]", {0, 1, 3}},
    {"trunc(v)", "f64[3]", {0, 0, 2}},
    {"rint(v)", "f64[3]", {-1, 0, 2}},
    {"round(v)", "f64[3]", {-1, 0, 2}},
    {"sqrt(v)", "f64[3]", {NAN, 0.70710678, 1.5811388}},
    {"rsqrt(v)", "f64[3]", {NAN, 1.4142136, 0.63245553}},
    {"cbrt(v)", "f64[3]", {-0.9085603, 0.79370053, 1.3572088}},
    {"exp(v)", "f64[3]", {0.47236655, 1.6487213, 12.182494}},
    {"exp2(v)", "f64[3]", {0.59460356, 1.4142136, 5.6568542}},
    {"expm1(v)", "f64[3]", {-0.52763345, 0.64872127, 11.182494}},
    {"log(v)", "f64[3]", {NAN, -0.69314718, 0.91629073}},
    {"log2(v)", "f64[3]", {NAN, -1, 1.3219281}},
    {"log10(v)", "f64[3]", {NAN, -0.30103, 0.39794001}},
    {"log1p(v)", "f64[3]", {-1.3862944, 0.40546511, 1.252763}},
    {"sin(v)", "f64[3]", {-0.68163876, 0.47942554, 0.59847214}},
    {"cos(v)", "f64[3]", {0.73168887, 0.87758256, -0.80114362}},
    {"tan(v)", "f64[3]", {-0.93159646, 0.54630249, -0.7470223}},
    {"asin(v)", "f64[3]", {-0.84806208, 0.52359878, NAN}},
    {"acos(v)", "f64[3]", {2.4188584, 1.0471976, NAN}},
    {"atan(v)", "f64[3]", {-0.64350111, 0.46364761, 1.1902899}},
    {"sinh(v)", "f64[3]", {-0.82231673, 0.52109531, 6.0502045}},
    {"cosh(v)", "f64[3]", {1.2946833, 1.127626, 6.1322895}},
    {"tanh(v)", "f64[3]", {-0.63514895, 0.46211716, 0.9866143}},
    {"asinh(v)", "f64[3]", {-0.69314718, 0.48121183, 1.6472311}},
    {"acosh(v)", "f64[3]", {NAN, NAN, 1.5667992}},
    {"atanh(v)", "f64[3]", {-0.97295507, 0.54930614, NAN}},
    {"erf(v)", "f64[3]", {-0.71115563, 0.52049988, 0.99959305}},
    {"sigmoid(v)", "f64[3]", {0.3208213, 0.62245933, 0.92414182}},
    {"relu(v)", "f64[3]", {0, 0.5, 2.5}},
    {"silu(v)", "f64[3]", {-0.24061598, 0.31122967, 2.3103545}},
    {"gelu(v)", "f64[3]", {-0.16997051, 0.34573123, 2.4844758}},
    {"add(v, w)", "f64[3]", {1.25, 0.25, 5}},
    {"subtract(v, w)", "f64[3]", {-2.75, 0.75, 0}},
    {"multiply(v, w)", "f64[3]", {-1.5, -0.125, 6.25}},
    {"divide(v, w)", "f64[3]", {-0.375, -2, 1}},
    {"floor_divide(v, w)", "f64[3]", {-1, -2, 1}},
    {"remainder(v, w)", "f64[3]", {1.25, 0, 0}},
    {"fmod(v, w)", "f64[3]", {-0.75, 0, 0}},
    {"pow(v, w)", "f64[3]", {0.5625, 1.1892071, 9.8821177}},
    {"maximum(v, w)", "f64[3]", {2, 0.5, 2.5}},
    {"minimum(v, w)", "f64[3]", {-0.75, -0.25, 2.5}},
    {"equal(v, w)", "bool[3]", {0, 0, 1}},
    {"not_equal(v, w)", "bool[3]", {1, 1, 0}},
    {"less(v, w)", "bool[3]", {1, 0, 0}},
    {"less_equal(v, w)", "bool[3]", {1, 0, 1}},
    {"greater(v, w)", "bool[3]", {0, 1, 0}},
    {"greater_equal(v, w)", "bool[3]", {0, 1, 1}},
    {"copysign(v, w)", "f64[3]", {0.75, -0.5, 2.5}},
    {"hypot(v, w)", "f64[3]", {2.1360009, 0.55901699, 3.5355339}},
    {"logaddexp(v, w)", "f64[3]", {2.0619676, 0.88687101, 3.1931472}},
    {"atan2(v, w)", "f64[3]", {-0.35877067, 2.0344439, 0.78539816}},
    {"floor_divide(i, j)", "i32[3]", {-4, 0, -2}},
    {"remainder(i, j)", "i32[3]", {1, 0, -1}},
    {"fmod(i, j)", "i32[3]", {-1, 0, 2}},
    {"bitwise_and(i, j)", "i32[3]", {0, 0, 5}},
    {"bitwise_or(i, j)", "i32[3]", {-5, 2, -3}},
    {"bitwise_xor(i, j)", "i32[3]", {-5, 2, -8}},
    {"bitwise_left_shift(i, j)", "i32[3]", {-28, 2, 0}},
    {"bitwise_right_shift(i, j)", "i32[3]", {-2, 2, 0}},
    {"logical_and(i, j)", "bool[3]", {1, 0, 1}},
    {"logical_or(i, j)", "bool[3]", {1, 1, 1}},
    {"logical_xor(i, j)", "bool[3]", {0, 1, 0}},
    {"isnan(s)", "bool[3]", {1, 0, 0}},
    {"isinf(s)", "bool[3]", {0, 1, 0}},
    {"isfinite(s)", "bool[3]", {0, 0, 1}},
    {"signbit(s[1:])", "bool[2]", {1, 1}},
    {"fmax(s, v)", "f64[3]", {-0.75, 0.5, 2.5}},
    {"fmin(s, v)", "f64[3]", {-0.75, -INFINITY, 0}},
    {"bitwise_invert(i)", "i32[3]", {6, -3, -6}},
    {"logical_not(j)", "bool[3]", {0, 1, 0}},
    {"pow(i, 3)", "i32[3]", {-343, 8, 125}},
    {"nextafter(v.astype(f16), 9)", "f16[3]", {-0.74951172, 0.50048828, 2.5019531}},
    {"multiply_add(v, w, 1)", "f64[3]", {-0.5, 0.875, 7.25}},
    {"gelu(v, 'tanh')", "f64[3]", {-0.17003944, 0.34571401, 2.4849157}},
    {"where(j, v, 9)", "f64[3]", {-0.75, 9, 2.5}},
    {"clip(v, 0, 1)", "f64[3]", {0, 0.5, 1}},
    {"astype(i, u8)", "u8[3]", {249, 2, 5}},
    {"astype(v, i8)", "i8[3]", {0, 0, 2}},
    {"i.astype(i8) * 100", "i8[3]", {68, -56, -12}},
    {"i.astype(i8) < 300", "bool[3]", {1, 1, 1}},
    {"i < j.astype(u64)", "bool[3]", {1, 0, 1}},
    {"sum(x)", "f64[]", {3}},
    {"sum(i > 0)", "i64[]", {2}},
    {"prod(x, 0)", "f64[3]", {-0.75, -0.1875, 5}},
    {"mean(x, 1)", "f64[2]", {0.25, 0.75}},
    {"mean(i)", "f64[]", {0}},
    {"var(x, 1, ddof=1)", "f64[2]", {3.0625, 2.6875}},
    {"std(x, 0)", "f64[3]", {1, 0.5, 0.25}},
    {"min(x, 0)", "f64[3]", {-1.5, -0.75, 2}},
    {"max(x, (0, 1), keepdims=True)", "f64[1, 1]", {2.5}},
    {"argmin(x)", "i64[]", {0}},
    {"argmax(x, 0)", "i64[3]", {1, 0, 1}},
    {"argmax(v > 0)", "i64[]", {1}},
    {"argmin(s[::-1])", "i64[]", {2}},
    {"any(x > 2, 1)", "bool[2]", {0, 1}},
    {"all(j)", "bool[]", {0}},
    {"logsumexp(x, 1)", "f64[2]", {2.1856255, 2.66051}},
    {"cumsum(x, 1)", "f64[2, 3]", {-1.5, -1.25, 0.75, 0.5, -0.25, 2.25}},
    {"cumprod(i)", "i64[3]", {-7, -14, -70}},
    {"softmax(v)", "f64[3]", {0.033024354, 0.11526632, 0.85170932}},
    {"log_softmax(x, 0)", "f64[2, 3]", {-2.126928, -0.31326169, -0.97407698, -0.12692801, -1.3132617, -0.47407698}},
    {"layer_norm(x, v, w)", "f64[2, 3]", {2.9185564, -0.25, 5.5618547, 2.1400785, -0.81031396, 5.7684981}},
    {"rms_norm(x, w)", "f64[2, 3]", {-2.068141, -0.043086272, 3.4469017, 0.65174915, 0.12220297, 4.0734322}},
    {"matmul(x, x.T)", "f64[2, 2]", {6.3125, 4.0625, 4.0625, 7.0625}},
    {"x @ v", "f64[2]", {6.25, 5.5}},
    {"v @ w", "f64[]", {4.625}},
    {"i[:, None] @ j[None]", "i32[3, 3]", {-14, 0, 21, 4, 0, -6, 10, 0, -15}},
    {"i @ j", "i32[]", {-29}},
    {"(i > 0) @ (j > 0)", "bool[]", {0}},
    {"stack([x, -x]) @ v", "f64[2, 2]", {6.25, 5.5, -6.25, -5.5}},
    {"reshape(x.T, (2, 3))", "f64[2, 3]", {-1.5, 0.5, 0.25, -0.75, 2, 2.5}},
    {"ravel(x[:, ::-2])", "f64[4]", {2, -1.5, 2.5, 0.5}},
    {"transpose(x)", "f64[3, 2]", {-1.5, 0.5, 0.25, -0.75, 2, 2.5}},
    {"swapaxes(x, 0, 1)[1]", "f64[2]", {0.25, -0.75}},
    {"matrix_transpose(x)[-1]", "f64[2]", {2, 2.5}},
    {"flip(x, 0)", "f64[2, 3]", {0.5, -0.75, 2.5, -1.5, 0.25, 2}},
    {"squeeze(expand_dims(v, (0, 2)), 0)", "f64[3, 1]", {-0.75, 0.5, 2.5}},
    {"broadcast_to(i, (2, 3))", "i32[2, 3]", {-7, 2, 5, -7, 2, 5}},
    {"broadcast_in_dim(i, (3, 2), [0])", "i32[3, 2]", {-7, -7, 2, 2, 5, 5}},
    {"take(x, j, 1)", "f64[2, 3]", {2, -1.5, -1.5, 2.5, 0.5, 0.5}},
    {"take(x, j)", "f64[3]", {2, -1.5, 0.5}},
    {"take_along_axis(x, j[:2, None], 1)", "f64[2, 1]", {2, 0.5}},
    {"v[j]", "f64[3]", {2.5, -0.75, -0.75}},
    {"concatenate([i, v[:1]])", "f64[4]", {-7, 2, 5, -0.75}},
    {"stack([i, j], 1)", "i32[3, 2]", {-7, 2, 2, 0, 5, -3}},
    {"pad(i, (1, 2), constant_values=9)", "i32[6]", {9, -7, 2, 5, 9, 9}},
    {"full((2,), 7, u8)", "u8[2]", {7, 7}},
    {"arange(3)", "i64[3]", {0, 1, 2}},
    {"arange(5, 0, -2)", "i64[3]", {5, 3, 1}},
    {"arange(0.5, 1.5, 0.25, f32)", "f32[4]", {0.5, 0.75, 1, 1.25}},
};

TEST(Ops, GiveNumPysResults) {
  const std::vector inputs{Tensor::of<double>({2, 3}, {-1.5, 0.25, 2, 0.5, -0.75, 2.5}),
                           Tensor::of<double>({3}, {-0.75, 0.5, 2.5}),
                           Tensor::of<double>({3}, {2, -0.25, 2.5}),
                           Tensor::of<double>({3}, {NAN, -INFINITY, -0.0}),
                           Tensor::of<int>({3}, {-7, 2, 5}),
                           Tensor::of<int>({3}, {2, 0, -3})};
  const std::string declarations =
      "x = input(f64, [2, 3])\nv = input(f64, 3)\nw = input(f64, 3)\ns = input(f64, 3)\ni = input(i32, 3)\nj = "
      "input(i32, 3)\n";
  for (const KnownResult& known : known_results) {
    SCOPED_TRACE(known.expression);
    const Graph graph = formats::parse_tsm(declarations + "output(y=" + known.expression + ")", "test").graph;
    const Tensor result = prepare(graph).run(inputs)[0];
    EXPECT_EQ(describe(result.dtype(), result.shape()), known.type);
    EXPECT_THAT(values_of(result), ::testing::Pointwise(::testing::NanSensitiveDoubleNear(1e-6), known.values));
    EXPECT_EQ(find_mismatch(make_case(graph::finish(graph), "", inputs).outputs[0], result), std::nullopt);
  }
}

TEST(Ops, AllElementwiseOnesHaveAKnownResult) {
  for (const graph::ElementwiseFunction& function : graph::elementwise_functions()) {
    const auto calls = [&](const KnownResult& known) {
      return known.expression.starts_with(fmt::format("{}(", function.name));
    };
    EXPECT_TRUE(std::ranges::any_of(known_results, calls)) << function.name;
  }
}

constexpr std::array every_dtype = {boolean, i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64};

// Both signs of the ends of every dtype's ranges, as far as `dtype` holds them.
Tensor edge_values(DType dtype) {
  constexpr std::array magnitudes = {0.0,    5e-324, 1e-45, 6e-8,    0.1,      0.5,        1.0,   1.5,
                                     2.0,    2.5,    7.0,   31.0,    64.0,     127.0,      200.0, 65504.0,
                                     0x1p31, 0x1p63, 3e38,  1.7e308, HUGE_VAL, double{NAN}};
  Tensor tensor(dtype, {2 * std::ssize(magnitudes)});
  graph::with_type(dtype, [&]<typename T>(T) {
    T* next = static_cast<T*>(tensor.data());
    for (const double magnitude : magnitudes) {
      *next++ = graph::convert<T>(magnitude);
      *next++ = graph::convert<T>(-magnitude);
    }
  });
  return tensor;
}

class EveryDtype : public ::testing::TestWithParam<DType> {};
INSTANTIATE_TEST_SUITE_P(, EveryDtype, ::testing::ValuesIn(every_dtype),
                         [](const auto& test) { return std::string(name_of(test.param)); });

std::pair<Graph, std::vector<graph::TestCase>> every_op_on_edge_values(DType dtype) {
  const Tensor edges = edge_values(dtype);
  Graph g;
  const Traced x = g.input("x", edges.dtype(), edges.shape());
  const Traced column = expand_dims(x, 1);
  for (const graph::ElementwiseFunction& function : graph::elementwise_functions()) {
    const bool takes_bits = function.rule == graph::TypeRule::bits || function.rule == graph::TypeRule::shift;
    if (takes_bits && is_float(x.dtype())) continue;
    if (function.rule == graph::TypeRule::number && x.dtype() == boolean) continue;
    if (function.rule == graph::TypeRule::real && !is_float(x.dtype())) continue;  // a cast, then as for floats
    std::vector<Operand> operands(function.arity, x);
    if (function.arity > 1) operands[1] = column;
    g.output(std::string(function.name), elementwise(function.name, operands));
  }
  for (const DType other : every_dtype) g.output(std::string(name_of(other)), astype(x, other));
  g.output("where", where(column, x, column));
  return {g, {make_case(graph::finish(g), "edge", std::vector{edges})}};
}

TEST_P(EveryDtype, ElementwiseOpsAgreeWithTheReferenceAtTheEdges) {
  const auto [graph, cases] = every_op_on_edge_values(GetParam());
  expect_agreement(graph, cases, variants(0));
}

TEST_P(EveryDtype, ElementwiseOpsAgreeWithTheReferenceOnGpus) {
  const auto [graph, cases] = every_op_on_edge_values(GetParam());
  expect_agreement_on_gpus(graph, cases, {});
}

TEST_P(EveryDtype, ReductionsAndProductsAgreeWithTheReference) {
  Graph g;
  const Traced x = g.input("x", GetParam(), {19, 37});
  for (const char* name :
       {"sum", "prod", "min", "max", "var", "argmin", "argmax", "any", "all", "logsumexp", "cumsum", "softmax"}) {
    for (const int axis : {0, 1})
      g.output(fmt::format("{} {}", name, axis), graph::call(g, name, {{{x}, {Scalar(axis)}}}));
  }
  g.output("matmul", matmul(x, transpose(x)));
  expect_agreement(g, variants(1, static_cast<int>(GetParam())));
}

}  // namespace
}  // namespace tensmith::testing
