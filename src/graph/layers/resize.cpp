#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.h"
#include "base/shape.h"
#include "graph/layers/sliding.h"
#include "graph/layers/table.h"
#include "graph/promotion.h"

// An image is resized along one axis at a time, with tables of sources and weights that are worked out in f64.
namespace tensmith {
namespace {

// One axis, as it is and as it will be.
struct Stretch {
  std::int64_t from;
  std::int64_t to;
  double scale;
  std::array<double, 2> region;
};

// For each tap, a source and a weight for each result.
struct Taps {
  std::vector<std::vector<std::int64_t>> sources;
  std::vector<std::vector<double>> weights;
  std::vector<int> outside;  // whether a result is the extrapolation value
};

void require_choice(std::string_view what, std::string_view given, std::initializer_list<std::string_view> choices) {
  if (!std::ranges::contains(choices, given)) {
    reject(R"(resize: {} must be one of "{}", not "{}")", what, fmt::join(choices, R"(", ")"), given);
  }
}

double source_of(std::int64_t result, const Stretch& axis, std::string_view mode) {
  const auto x = static_cast<double>(result);
  const auto last = static_cast<double>(axis.from - 1);
  const auto steps = static_cast<double>(axis.to - 1);
  if (mode == "asymmetric") return x / axis.scale;
  if (mode == "tf_half_pixel_for_nn") return (x + 0.5) / axis.scale;
  if (mode == "align_corners") return steps == 0 ? 0 : x * last / steps;
  if (mode == "tf_crop_and_resize") {
    const auto [start, end] = axis.region;
    return steps == 0 ? (start + end) * last / 2 : start * last + x * (end - start) * last / steps;
  }
  if (mode == "pytorch_half_pixel" && steps == 0) return 0;
  const double shift = mode == "half_pixel_symmetric" ? (last + 1 - (steps + 1) / axis.scale) / 2 : 0;
  return shift + (x + 0.5) / axis.scale - 0.5;
}

// A tie must not hang on how the division that led to it was rounded.
double nearest_to(double source, std::string_view rounding) {
  constexpr double slack = 1e-9;
  if (rounding == "floor") return std::floor(source + slack);
  if (rounding == "ceil") return std::ceil(source - slack);
  return rounding == "round_prefer_ceil" ? std::floor(source + 0.5 + slack) : std::ceil(source - 0.5 - slack);
}

double filter_at(double distance, const Resampling& how) {
  const double x = std::abs(distance);
  const double a = how.cubic_coefficient;
  if (how.mode == "linear") return std::max(1 - x, 0.0);
  return x < 1 ? ((a + 2) * x - (a + 3)) * x * x + 1 : x < 2 ? (((x - 5) * x + 8) * x - 4) * a : 0;
}

Taps taps_for(const Stretch& axis, const Resampling& how) {
  const bool nearest = how.mode == "nearest";
  const double narrowing = how.antialias ? std::min(axis.scale, 1.0) : 1;
  const auto radius = static_cast<std::int64_t>(std::ceil((how.mode == "cubic" ? 2 : 1) / narrowing));
  const std::int64_t count = nearest ? 1 : 2 * radius;
  const auto last = static_cast<double>(axis.from - 1);
  Taps taps{{static_cast<std::size_t>(count), Shape(axis.to)},
            {static_cast<std::size_t>(count), std::vector<double>(axis.to)},
            std::vector<int>(axis.to)};
  for (std::int64_t i = 0; i < axis.to; ++i) {
    double source = source_of(i, axis, how.coordinates);
    if (how.coordinates == "tf_crop_and_resize" && !(source >= 0 && source <= last)) {
      taps.outside[i] = 1;
      source = 0;
    }
    const double first =
        nearest ? nearest_to(source, how.rounding) : std::floor(source) - static_cast<double>(radius - 1);
    double total = 0;
    for (std::int64_t tap = 0; tap < count; ++tap) {
      const double place = first + static_cast<double>(tap);
      const bool excluded = how.exclude_outside && (place < 0 || place > last);
      const double weight = nearest ? 1 : excluded ? 0 : filter_at((place - source) * narrowing, how);
      // A tap without weight must not bring in a neighbour's NaN.
      taps.sources[tap][i] = static_cast<std::int64_t>(std::clamp(weight == 0 ? std::round(source) : place, 0.0, last));
      total += taps.weights[tap][i] = weight;
    }
    for (std::vector<double>& weights : taps.weights) weights[i] /= total;
  }
  return taps;
}

Traced repeat_along(const Traced& x, int axis, std::int64_t times) {
  Shape spread = x.shape();
  spread.insert(spread.begin() + axis + 1, times);
  const Traced copies = broadcast_to(expand_dims(x, axis + 1), spread);
  Shape shape = x.shape();
  shape[axis] *= times;
  return reshape(copies, shape);
}

// Regular sources are views, which cost nothing and fuse with anything.
Traced pick_along(const Traced& x, int axis, const Shape& sources) {
  const std::int64_t count = std::ssize(sources);
  const auto follows = [&](const auto& rule) {
    std::int64_t i = 0;
    return std::ranges::all_of(sources, [&](std::int64_t source) { return source == rule(i++); });
  };
  const std::int64_t times = count / x.shape()[axis];
  if (times * x.shape()[axis] == count && follows([&](std::int64_t i) { return i / times; })) {
    return repeat_along(x, axis, times);
  }
  const std::int64_t step = count > 1 ? sources[1] - sources[0] : 1;
  if (step > 0 && follows([&](std::int64_t i) { return sources[0] + i * step; })) {
    std::vector<Subscript> subscripts(axis, Slice{});
    subscripts.emplace_back(Slice{sources[0], sources.back() + 1, step});
    return slice(x, subscripts);
  }
  return take_along_axis(x, graph::table_along(x, axis, graph::fits(x.shape()[axis], i32) ? i32 : i64, sources), axis);
}

Traced resize_along(const Traced& x, int axis, const Taps& taps, double extrapolation) {
  std::optional<Traced> result;
  for (std::size_t tap = 0; tap < taps.sources.size(); ++tap) {
    const std::vector<double>& weights = taps.weights[tap];
    if (std::ranges::count(weights, 0.0) == std::ssize(weights)) continue;
    const Traced picked = pick_along(x, axis, taps.sources[tap]);
    if (!result && std::ranges::count(weights, 1.0) == std::ssize(weights)) {
      result = picked;
      continue;
    }
    const Traced factors = graph::table_along(x, axis, x.dtype(), weights);
    result = result ? multiply_add(picked, factors, *result) : picked * factors;
  }
  if (!std::ranges::contains(taps.outside, 1)) return *result;
  return where(graph::table_along(x, axis, boolean, taps.outside),
               astype(full(x.graph(), {}, extrapolation), x.dtype()), *result);
}

}  // namespace

Traced resize(const Traced& x, const Shape& shape, const Resampling& resampling) {
  constexpr double widest_ratio = 0x1p24;
  require_choice("mode", resampling.mode, {"nearest", "linear", "cubic"});
  require_choice("rounding", resampling.rounding, {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"});
  require_choice("coordinates", resampling.coordinates,
                 {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric",
                  "tf_half_pixel_for_nn", "tf_crop_and_resize"});
  const auto rank = static_cast<std::size_t>(x.ndim());
  const auto is_complete = [&](const auto& list) { return list.empty() || list.size() == rank; };
  if (shape.size() != rank || !is_complete(resampling.scales) || !is_complete(resampling.region)) {
    reject("resize: the shape [{}], and any scales or region, must cover each axis of {}", fmt::join(shape, ", "),
           graph::describe(x));
  }
  validate(shape);
  const bool mixes = resampling.mode != "nearest";
  const DType dtype = !mixes || is_float(x.dtype()) ? x.dtype() : f64;
  if (element_count(shape) == 0) return full(x.graph(), shape, false, dtype);
  if (x.size() == 0) reject("resize: {} has no elements", graph::describe(x));

  // Picking along an inner axis is the slow part, so that is done while the image is small.
  std::vector<int> order = graph::axes_from(0, x.ndim());
  if (element_count(shape) > x.size()) std::ranges::reverse(order);
  Traced result = mixes ? astype(x, graph::working_dtype(dtype)) : x;
  for (const int axis : order) {
    const std::int64_t from = x.shape()[axis];
    const double scale = resampling.scales.empty() ? static_cast<double>(shape[axis]) / static_cast<double>(from)
                                                   : resampling.scales[axis];
    if (!(scale > 1 / widest_ratio && scale < widest_ratio)) reject("resize: cannot scale by {}", scale);
    const Stretch stretch{from, shape[axis], scale,
                          resampling.region.empty() ? std::array{0.0, 1.0} : resampling.region[axis]};
    if (from == shape[axis] && scale == 1 && stretch.region == std::array{0.0, 1.0}) continue;
    result = resize_along(result, axis, taps_for(stretch, resampling), resampling.extrapolation);
  }
  return astype(result, dtype);
}

Traced upsample(const Traced& x, const Shape& scale, bool channels_last) {
  const int rank = graph::spatial_rank("upsample", x);
  const Shape times = graph::per_axis("upsample", "scale", scale, rank);
  Traced result = x;
  for (int axis = 0; axis < rank; ++axis) result = repeat_along(result, axis + (channels_last ? 1 : 2), times[axis]);
  return result;
}

}  // namespace tensmith
