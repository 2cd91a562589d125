#include "support/samples.h"

namespace tensmith::testing {
namespace {

constexpr Order by_column = Order::column_major;

Traced weights(Sketch& s, const Shape& shape) {
  const Tensor value(f32, shape);
  for (std::int64_t i = 0; i < value.size(); ++i) value.data<float>()[i] = static_cast<float>(i * 7 % 11 - 5);
  return s.graph.constant(value);
}

Traced columns(const Traced& x, const Slice& range) { return slice(x, {Ellipsis{}, range}); }

// clang-format off
const std::vector<Sample> map_samples = {
    {"Scalar", [](Sketch& s) { s.out(s.in({}) * s.in({}) + 1); }},
    {"Map", [](Sketch& s) { const Traced a = s.in({1037}); s.out((a + s.in({1037})) * a); }},
    {"Broadcast", [](Sketch& s) { const Traced a = s.in({37, 1}, f64); s.out(a * s.in({45}, f64) + a); }},
    {"MixedWidths", [](Sketch& s) { s.out(where(s.in({301}, boolean), s.in({301}, i8), s.in({301}, f64)) > s.in({301}, f16)); }},
    {"Transpose", [](Sketch& s) { s.out(s.in({37, 45}, f32, by_column) + s.in({37, 45})); }},
    {"TransposeBytes", [](Sketch& s) { s.out(transpose(s.in({70, 67}, u8))); }},
    {"Interleaved", [](Sketch& s) { s.out((astype(s.in({7, 19, 3}, u8), f32) - s.in({3})) / 3); }},
    {"Planes", [](Sketch& s) { s.out(transpose(s.in({5, 7, 11}, i16), {1, 2, 0})); }},
    {"Strided", [](Sketch& s) { const Traced x = s.in({9, 131}); s.out(columns(x, {1, {}, 2}) - columns(x, {129, {}, -2})); }},
    {"Gaps", [](Sketch& s) { s.out(-s.in({13, 41}, i64, Strides{-500, 11}), Strides{3, 40}); }},
    {"Reshape", [](Sketch& s) { s.out(reshape(transpose(s.in({15, 14})), {21, 10}) + s.in({10})); }},
    {"Concatenate", [](Sketch& s) { s.out(concatenate({s.in({5, 19}) * 2, s.in({5, 1}), s.in({5, 46}), s.in({5, 8})}, 1) + 1); }},
    {"ConcatenateStrided", [](Sketch& s) { const Traced x = s.in({3, 201}, i16); s.out(concatenate({columns(x, {{}, {}, 2}), x, flip(x)}, 1)); }},
    {"Stretches", [](Sketch& s) { s.out(flip(concatenate({s.in({23, 37}, i16), s.in({23, 1}, i16), s.in({23, 70}, i16, by_column)}, 1)) * s.in({108}, i16)); }},
    {"StretchesOfRows", [](Sketch& s) { s.out(pad(s.in({31, 29, 3}, c64), {{1, 2}, {2, 1}, {0, 0}}), Strides{-200, 6, 2}); }},
    {"Stack", [](Sketch& s) { const Traced x = s.in({77}); s.out(stack({x + 1, x * x, -x}, 1)); }},
    {"PaddedStencil", [](Sketch& s) {
       const Traced x = pad(s.in({11, 70}), {{1, 1}}, 2);
       s.out(slice(x, {Slice{0, -2}, Slice{1, -1}}) + slice(x, {Slice{1, -1}, Slice{2}}) + slice(x, {Slice{2}, Slice{0, -2}}));
     }},
    {"TakeRows", [](Sketch& s) { s.out(take(s.in({13, 37}), s.in({21}, i64), 0) * 2); }},
    {"ScatterRows", [](Sketch& s) { s.out(scatter(s.in({7, 37}) * 2, s.in({21}, i32), exp(s.in({21, 37})), 0, "max") + 1); }},
    {"ScatterElements", [](Sketch& s) { s.out(scatter_along_axis(s.in({5, 11}, f64), s.in({5, 43}, i64), s.in({43}, f64), 1, "add")); }},
    {"TakeElements", [](Sketch& s) { s.out(take(s.in({5, 37}, f64), s.in({43}, i8), 1) + arange(s.graph, 43)); }},
};

const std::vector<Sample> reduction_samples = {
    {"LongSum", [](Sketch& s) { s.out(sum(s.in({9001}))); }},
    {"RowSums", [](Sketch& s) { s.out(sum(s.in({13, 1203}, f64), 1)); }},
    {"ColumnSums", [](Sketch& s) { s.out(sum(s.in({301, 43}), 0)); }},
    {"ShortRows", [](Sketch& s) { const Traced x = s.in({75, 7}); s.out(sum(x, 1)); s.out(max(x, 1)); }},
    {"OuterAndInner", [](Sketch& s) { s.out(sum(s.in({47, 5, 19}), {0, 2})); }},
    {"Integers", [](Sketch& s) { const Traced x = s.in({6, 150}, i8); s.out(min(x, 1)); s.out(prod(x, 1)); s.out(argmax(x, 1)); }},
    {"FirstPositions", [](Sketch& s) { s.out(argmax(s.in({3, 2101}), 1)); s.out(argmin(s.in({37, 67}, i16))); }},
    {"Masks", [](Sketch& s) { const Traced x = s.in({41, 9}); s.out(any(x > 0.9, 1)); s.out(all(x > -0.95, 0)); }},
    {"Softmax", [](Sketch& s) { s.out(softmax(s.in({11, 83}))); }},
    {"SoftmaxOverChannels", [](Sketch& s) { s.out(softmax(s.in({2, 10, 53}, f64), 1)); }},
    {"LayerNorm", [](Sketch& s) { s.out(layer_norm(s.in({9, 700}) + s.in({9, 700}), s.in({700}), s.in({700}))); }},
    {"ColumnStatistics", [](Sketch& s) { const Traced x = s.in({150, 21}, bf16); s.out(mean(x, 0)); s.out(var(x, 0)); }},
    {"RunningSum", [](Sketch& s) { s.out(cumsum(s.in({3, 2100}), 1)); }},
    {"RunningColumns", [](Sketch& s) { s.out(cumsum(cumsum(s.in({90, 19}, i32), 0), 0)); }},
    {"ScanThenReduce", [](Sketch& s) { const Traced x = cumsum(s.in({7, 50}), 1); s.out(x - max(x, 1, true)); }},
    {"Forces", [](Sketch& s) {
       const Traced x = s.in({29, 3});
       const Traced apart = expand_dims(x, 0) - expand_dims(x, 1);
       s.out(sum(apart * (sum(apart * apart, 2, true) + 1), 1));
     }},
};

const std::vector<Sample> contraction_samples = {
    {"Matmul", [](Sketch& s) { s.out(matmul(s.in({23, 91}), s.in({91, 57}))); }},
    {"MatmulTransposed", [](Sketch& s) { s.out(matmul(s.in({19, 37}, f64, by_column), s.in({37, 29}, f64, by_column))); }},
    {"MatmulIntoColumns", [](Sketch& s) { s.out(matmul(s.in({35, 20}), s.in({20, 41})), by_column); }},
    {"MatmulBatched", [](Sketch& s) { s.out(matmul(s.in({2, 1, 9, 21}), s.in({3, 21, 18}))); }},
    {"MatmulIntegers", [](Sketch& s) { s.out(matmul(s.in({9, 33}, i8), s.in({33, 70}, i16))); }},
    {"MatmulHalves", [](Sketch& s) { s.out(matmul(s.in({13, 40}, f16), s.in({40, 35}, f16))); }},
    {"MatmulConstant", [](Sketch& s) { s.out(matmul(s.in({2, 11, 43}), transpose(weights(s, {2, 53, 43}), {0, 2, 1}))); }},
    {"MatmulConstantLeft", [](Sketch& s) { s.out(matmul(weights(s, {37, 19}), s.in({19, 6}))); }},
    {"MatmulFused", [](Sketch& s) {
       const Traced y = matmul(relu(s.in({27, 30})), s.in({30, 75}) * 2) + s.in({75});
       s.out(gelu(y) + s.in({27, 75}));
       s.out(y > 0);
     }},
    {"MatrixVector", [](Sketch& s) { s.out(matmul(s.in({21, 203}), s.in({203}))); }},
    {"VectorMatrix", [](Sketch& s) { s.out(matmul(s.in({70}), s.in({70, 203}))); }},
    {"Convolution", [](Sketch& s) { s.out(relu(conv(s.in({1, 21, 5, 9}), weights(s, {19, 21, 3, 2}), s.in({19}), {.padding = {{1, 0}}}))); }},
    {"ConvolutionInGroups", [](Sketch& s) {
       s.out(conv(s.in({2, 9, 14, 40}), s.in({2, 3, 20, 18}), {}, {.stride = {2}, .dilation = {1, 2}, .channels_last = true}, 2));
     }},
    {"Winograd", [](Sketch& s) { s.out(relu(conv(s.in({2, 17, 7, 9}), weights(s, {35, 17, 3, 3}), s.in({35}), {.padding = {{1, 1}}}))); }},
    {"WinogradChannelsLast", [](Sketch& s) {
       const Traced x = s.in({1, 11, 8, 20}, f64);
       s.out(conv(x, s.in({3, 5, 20, 20}, f64), {}, {.mode = Padding::same, .channels_last = true}) + x);
     }},
    {"WinogradInOneDimension", [](Sketch& s) { s.out(conv(s.in({3, 16, 15}), s.in({18, 16, 3}))); }},
    {"Attention", [](Sketch& s) { s.out(matmul(softmax(matmul(s.in({17, 8}), transpose(s.in({21, 8}))) / 4), s.in({21, 9}))); }},
};

const std::vector<Sample> complex_samples = {
    {"ComplexMap", [](Sketch& s) { const Traced z = s.in({5, 37}, c64); s.out(conj(z) * s.in({37}, c64) + s.in({5, 1})); }},
    {"ComplexTranspose", [](Sketch& s) { s.out(s.in({21, 19}, c64, by_column) - flip(s.in({21, 19}, c64)), by_column); }},
    {"ComplexPieces", [](Sketch& s) { s.out(pad(take(s.in({3, 29}, c128), s.in({11}, i32), 1), {{1, 2}}, 1)); }},
    {"ComplexSums", [](Sketch& s) { const Traced z = s.in({7, 45}, c128); s.out(z - mean(z, 1, true)); s.out(sum(z, 0)); }},
    {"ComplexMatmul", [](Sketch& s) { s.out(matmul(s.in({9, 14}, c64), s.in({14, 21}, c64))); }},
    {"FftPlane", [](Sketch& s) { s.out(ifft2(s.in({20, 48}, c64))); }},
    {"FftOfPrimes", [](Sketch& s) { s.out(fft(s.in({53, 9}, c128), {}, 0)); }},
    {"Spectrogram", [](Sketch& s) { s.out(square(abs(stft(s.in({500}), s.in({64}), 20)))); }},
    {"FftFilter", [](Sketch& s) { s.out(irfft(rfft(s.in({3, 50}, f64), 72) * s.in({37}, c128)) + s.in({72}, f64)); }},
};
// clang-format on

}  // namespace

const std::vector<Sample>& samples() {
  static const std::vector<Sample> all = [] {
    std::vector<Sample> joined;
    for (const auto* group : {&map_samples, &reduction_samples, &contraction_samples, &complex_samples}) {
      joined.insert(joined.end(), group->begin(), group->end());
    }
    return joined;
  }();
  return all;
}

}  // namespace tensmith::testing
