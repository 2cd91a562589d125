#include <limits>

#include "base/error.h"
#include "base/shape.h"
#include "formats/onnx/call.h"
#include "graph/layers/sliding.h"
#include "graph/primitives.h"
#include "graph/promotion.h"

// Reductions, and the normalisations and losses that are made of them.
namespace tensmith::formats::onnx {
namespace {

using AxisList = const std::vector<int>&;
using graph::axes_from;

std::vector<int> axes_after(int first, const Traced& x) {
  if (first > x.ndim()) reject("{} needs {} axes or more", graph::describe(x), first);
  return axes_from(first, x.ndim() - first);
}

// `combine` keeps the axes, with extent 1.
template <Traced (*combine)(const Traced&, AxisList)>
Traced reduce_node(Call& call) {
  const Traced x = call[0];
  std::vector<int> axes = axes_among(call.integers("axes", 1).value_or(Shape{}), x.ndim());
  if (!call.flag("noop_with_empty_axes") && axes.empty()) axes = axes_after(0, x);
  const Traced result = astype(combine(widened(x), axes), x.dtype());
  return call.flag("keepdims", true) ? result : squeeze(result, axes);
}

Traced sum_over(const Traced& x, AxisList axes) { return sum(x, axes, true); }
Traced product_over(const Traced& x, AxisList axes) { return prod(x, axes, true); }
Traced mean_over(const Traced& x, AxisList axes) { return mean(x, axes, true); }
Traced magnitudes_over(const Traced& x, AxisList axes) { return sum_over(abs(x), axes); }
Traced squares_over(const Traced& x, AxisList axes) { return sum_over(square(x), axes); }
Traced length_over(const Traced& x, AxisList axes) {
  return sqrt(squares_over(is_float(x.dtype()) ? x : astype(x, f64), axes));
}
Traced log_sum_over(const Traced& x, AxisList axes) { return log(sum_over(x, axes)); }
Traced log_sum_exp_over(const Traced& x, AxisList axes) { return logsumexp(x, axes, true); }

// Of no elements, the maximum is the lowest value of the dtype.
template <bool highest>
Traced extreme_over(const Traced& x, AxisList axes) {
  if (graph::count_along(x, axes) > 0) return highest ? max(x, axes, true) : min(x, axes, true);
  constexpr double endless = std::numeric_limits<double>::infinity();
  const Shape shape = sum_over(x, axes).shape();
  return x.dtype() == boolean
             ? full(x.graph(), shape, !highest)
             : full(x.graph(), shape, highest ? -endless : endless, is_float(x.dtype()) ? x.dtype() : f64);
}

template <Traced (*find)(const Traced&, const Axes&, bool)>
Traced position_node(Call& call) {
  const Traced x = call[0];
  const int axis = call.axis(x.ndim(), 0);
  const bool keepdims = call.flag("keepdims", true);
  if (!call.flag("select_last_index")) return find(x, axis, keepdims);
  return x.shape()[axis] - 1 - find(flip(x, axis), axis, keepdims);
}

template <Traced (*scan)(const Traced&, std::optional<int>, std::optional<DType>), int identity>
Traced scan_node(Call& call) {
  Traced x = call[0];
  const int axis = axis_among(call.integer(1), x.ndim());
  const std::vector<int> reversed(call.flag("reverse") ? 1 : 0, axis);
  std::vector<std::array<std::int64_t, 2>> shift(x.ndim());
  if (call.flag("exclusive")) shift[axis] = {1, -1};
  return flip(scan(graph::pad_or_crop(flip(x, reversed), shift, identity), axis, x.dtype()), reversed);
}

// Before opset 13, the tensor is a matrix whose rows begin at the axis.
std::vector<int> softmax_axes(Call& call) {
  const int rank = call[0].ndim();
  return call.opset() < 13 ? axes_after(call.axis(rank, 1), call[0]) : std::vector{call.axis(rank, -1)};
}

// ONNX asks for the logarithm of a probability near 1 to full relative precision, so the peak's own 1 is not summed.
Traced precise_log_softmax(const Traced& x, AxisList axes) {
  const Traced shifted = widened(x) - extreme_over<true>(widened(x), axes);
  const Traced is_peak = shifted == 0;
  const Traced ties = sum_over(astype(is_peak, shifted.dtype()), axes) - 1;
  return shifted - log1p(sum_over(where(is_peak, 0, exp(shifted)), axes) + ties);
}

Traced hardmax_node(Call& call) {
  const Traced x = call[0];
  const std::vector<int> axes = softmax_axes(call);
  Shape row(x.ndim(), 1);
  for (const int axis : axes) row[axis] = x.shape()[axis];
  return astype(argmax(x, axes, true) == reshape(arange(call.graph(), element_count(row)), row), x.dtype());
}

// In a dtype that is at least as wide as the node asks for.
Traced stashed(Call& call) {
  return astype(call[0], graph::promote(widened(call[0]).dtype(), call.dtype("stash_type", f32)));
}

Traced layer_normalization(Call& call) {
  const Traced x = stashed(call);
  const std::vector<int> axes = axes_after(call.axis(x.ndim(), -1), x);
  const double epsilon = call.real("epsilon", 1e-5);
  const DType stash = call.dtype("stash_type", f32);
  call.give(1, astype(mean_over(x, axes), stash));
  call.give(2, astype(rsqrt(var(x, axes, true) + epsilon), stash));
  return astype(layer_norm(x, call[1], call.maybe(2), axes, epsilon), call[0].dtype());
}

Traced rms_normalization(Call& call) {
  const Traced x = stashed(call);
  return astype(rms_norm(x, call[1], axes_after(call.axis(x.ndim(), -1), x), call.real("epsilon", 1e-5)),
                call[1].dtype());
}

Traced instance_normalization(Call& call) {
  const Traced x = call[0];
  return layer_norm(x, lying_along(call[1], 1, x.ndim()), lying_along(call[2], 1, x.ndim()), axes_after(2, x),
                    call.real("epsilon", 1e-5));
}

// Opset 18 has a scale for each group, and later ones for each channel.
Traced group_normalization(Call& call) {
  const Traced x = stashed(call);
  const std::int64_t groups = call.integer("num_groups");
  const std::int64_t pixels = graph::count_along(x, axes_after(2, x));
  const auto grouped = [&](const Traced& parameter) { return reshape(parameter, {groups, -1, 1}); };
  const Traced y = layer_norm(reshape(x, {x.shape()[axis_among(0, x.ndim())], groups, -1, pixels}), grouped(call[1]),
                              grouped(call[2]), {2, 3}, call.real("epsilon", 1e-5));
  return astype(reshape(y, x.shape()), call[0].dtype());
}

Traced batch_normalization(Call& call) {
  const Traced x = call[0];
  const double momentum = call.real("momentum", 0.9);
  if (!call.flag("spatial", true)) reject("spatial=0 is not supported");
  const int channels = x.ndim() > 1 ? 1 : 0;
  Traced centre = call[3];
  Traced spread = call[4];
  if (call.flag("training_mode")) {
    std::vector<int> axes = axes_after(2, x);
    axes.push_back(0);
    centre = mean(widened(x), axes);
    spread = var(widened(x), axes);
    call.give(1, astype(call[3] * momentum + centre * (1 - momentum), call[3].dtype()));
    call.give(2, astype(call[4] * momentum + spread * (1 - momentum), call[4].dtype()));
  }
  const Traced columns = channels == 1 ? x : expand_dims(x, -1);
  const Traced y = batch_norm(columns, centre, spread, call[1], call[2], 1, call.real("epsilon", 1e-5));
  return astype(reshape(y, x.shape()), x.dtype());
}

Traced lp_normalization(Call& call) {
  const Traced x = widened(call[0]);
  const std::vector axes{call.axis(x.ndim(), -1)};
  const std::int64_t p = call.integer("p", 2);
  if (p != 1 && p != 2) reject("p must be 1 or 2, not {}", p);
  const Traced norm = p == 1 ? magnitudes_over(x, axes) : length_over(x, axes);
  return astype(where(norm == 0, 0, x / norm), call[0].dtype());
}

Traced mean_variance_normalization(Call& call) {
  const Traced x = widened(call[0]);
  std::vector<int> axes =
      axes_among(call.attribute("axes") != nullptr ? call.integers("axes") : Shape{0, 2, 3}, x.ndim());
  if (axes.empty()) axes = axes_after(0, x);
  return astype((x - mean_over(x, axes)) / (tensmith::std(x, axes, true) + call.real("epsilon", 1e-9)),
                call[0].dtype());
}

// The channels become a spatial axis, along which the squares are pooled.
Traced local_response_normalization(Call& call) {
  const Traced x = widened(call[0]);
  const std::int64_t size = std::max<std::int64_t>(call.integer("size"), 0);
  const Traced squares =
      reshape(square(x), {x.shape().at(axis_among(0, x.ndim())), -1, graph::count_along(x, axes_after(2, x))});
  const Sliding sliding{.stride = {1}, .padding = {{(size - 1) / 2, size / 2}}, .channels_last = true};
  const Traced means = reshape(avg_pool(squares, {size}, sliding, false, true), x.shape());
  return astype(x / pow(means * call.real("alpha", 1e-4) + call.real("bias", 1), call.real("beta", 0.75)),
                call[0].dtype());
}

Traced loss_of(Call& call, const Traced& log_probabilities) {
  const Traced labels = call[1];
  const Traced counts = call.attribute("ignore_index") != nullptr ? labels != call.integer("ignore_index")
                                                                  : full(call.graph(), labels.shape(), true);
  const Traced classes = where(counts, labels, 0);
  const Traced picked = squeeze(take_along_axis(log_probabilities, expand_dims(classes, 1), 1), 1);
  const Traced weights =
      where(counts, call.maybe(2) ? widened(take(call[2], classes)) : full(call.graph(), {}, 1, picked.dtype()), 0);
  const Traced losses = where(counts, -picked * weights, 0);
  const std::string_view how = call.choice("reduction", {"mean", "sum", "none"});
  return astype(how == "none" ? losses : how == "sum" ? sum(losses) : sum(losses) / sum(weights), call[0].dtype());
}

Traced cross_entropy_loss(Call& call) {
  const Traced log_probabilities = precise_log_softmax(call[0], {axis_among(1, call[0].ndim())});
  call.give(1, astype(log_probabilities, call[0].dtype()));
  return loss_of(call, log_probabilities);
}

Traced global_lp_pool(Call& call) {
  const Traced x = widened(call[0]);
  const auto p = static_cast<double>(call.integer("p", 2));
  return astype(pow(sum_over(pow(abs(x), p), axes_after(2, x)), 1 / p), call[0].dtype());
}

}  // namespace

Rules reduction_rules() {
  return {
      {"ArgMax", position_node<argmax>},
      {"ArgMin", position_node<argmin>},
      {"BatchNormalization", batch_normalization},
      {"CumProd", scan_node<cumprod, 1>},
      {"CumSum", scan_node<cumsum, 0>},
      {"GlobalAveragePool", [](Call& call) { return mean_over(call[0], axes_after(2, call[0])); }},
      {"GlobalLpPool", global_lp_pool},
      {"GlobalMaxPool", [](Call& call) { return max(call[0], axes_after(2, call[0]), true); }},
      {"GroupNormalization", group_normalization},
      {"Hardmax", hardmax_node},
      {"InstanceNormalization", instance_normalization},
      {"LRN", local_response_normalization},
      {"LayerNormalization", layer_normalization},
      {"LogSoftmax",
       [](Call& call) { return astype(precise_log_softmax(call[0], softmax_axes(call)), call[0].dtype()); }},
      {"LpNormalization", lp_normalization},
      {"MeanVarianceNormalization", mean_variance_normalization},
      {"NegativeLogLikelihoodLoss", [](Call& call) { return loss_of(call, widened(call[0])); }},
      {"RMSNormalization", rms_normalization},
      {"ReduceL1", reduce_node<magnitudes_over>},
      {"ReduceL2", reduce_node<length_over>},
      {"ReduceLogSum", reduce_node<log_sum_over>},
      {"ReduceLogSumExp", reduce_node<log_sum_exp_over>},
      {"ReduceMax", reduce_node<extreme_over<true>>},
      {"ReduceMean", reduce_node<mean_over>},
      {"ReduceMin", reduce_node<extreme_over<false>>},
      {"ReduceProd", reduce_node<product_over>},
      {"ReduceSum", reduce_node<sum_over>},
      {"ReduceSumSquare", reduce_node<squares_over>},
      {"Softmax", [](Call& call) { return softmax(call[0], softmax_axes(call)); }},
      {"SoftmaxCrossEntropyLoss", cross_entropy_loss},
  };
}

}  // namespace tensmith::formats::onnx
