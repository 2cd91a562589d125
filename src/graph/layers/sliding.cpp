#include "graph/layers/sliding.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "base/shape.h"
#include "graph/primitives.h"
#include "graph/promotion.h"

namespace tensmith::graph {
namespace {

// Keeps products of two settings within 64 bits.
constexpr std::int64_t largest_setting = std::int64_t{1} << 30;

void require_count(std::string_view name, std::string_view what, std::size_t given, int rank) {
  if (given > 1 && std::cmp_not_equal(given, rank)) {
    reject("{}: {} needs one entry, or one for each of {} spatial axes, not {}", name, what, rank, given);
  }
}

}  // namespace

int spatial_rank(std::string_view name, const Traced& x) {
  if (x.ndim() < 3) reject("{}: {} needs axes for the batch, the channels and space", name, describe(x));
  return x.ndim() - 2;
}

Shape per_axis(std::string_view name, std::string_view what, const Shape& given, int rank, std::int64_t fallback) {
  require_count(name, what, given.size(), rank);
  if (std::ranges::any_of(given, [](std::int64_t value) { return value < 1 || value > largest_setting; })) {
    reject("{}: {} must be from 1 to 2^30, not [{}]", name, what, fmt::join(given, ", "));
  }
  return given.size() > 1 ? given : Shape(rank, given.empty() ? fallback : given[0]);
}

std::vector<Slide> read_slides(std::string_view name, const Shape& window, const Sliding& sliding) {
  const auto rank = static_cast<int>(window.size());
  const Shape windows = per_axis(name, "the window", window, rank);
  const Shape strides = per_axis(name, "stride", sliding.stride, rank);
  const Shape dilations = per_axis(name, "dilation", sliding.dilation, rank);
  require_count(name, "padding", sliding.padding.size(), rank);
  if (sliding.mode != Padding::given && !sliding.padding.empty()) reject("{}: give padding or a mode, not both", name);
  std::vector<Slide> slides;
  for (int axis = 0; axis < rank; ++axis) {
    Slide& slide = slides.emplace_back(Slide{windows[axis], strides[axis], dilations[axis]});
    if (sliding.padding.empty()) continue;
    const auto& sides = sliding.padding[sliding.padding.size() == 1 ? 0 : axis];
    if (std::ranges::min(sides) < -largest_setting || std::ranges::max(sides) > largest_setting) {
      reject("{}: the padding [{}] is beyond 2^30", name, fmt::join(sides, ", "));
    }
    slide.before = sides[0];
    slide.after = sides[1];
  }
  return slides;
}

void share_padding(Slide& slide, std::int64_t total, Padding mode) {
  const std::int64_t lesser = total >> 1;
  slide.before = mode == Padding::same ? lesser : total - lesser;
  slide.after = total - slide.before;
}

std::vector<Slide> slides_over(std::string_view name, const Traced& x, const Shape& window, const Sliding& sliding,
                               bool ceil_mode) {
  std::vector<Slide> slides = read_slides(name, window, sliding);
  for (std::size_t axis = 0; axis < slides.size(); ++axis) {
    Slide& slide = slides[axis];
    const std::int64_t extent = x.shape()[axis + 1];
    if (slide.before < 0 || slide.after < 0) reject("{}: padding cannot be negative. Use a slice to crop", name);
    if (sliding.mode != Padding::given) {
      const std::int64_t reach = (ceil_div(extent, slide.stride) - 1) * slide.stride + slide.span();
      share_padding(slide, std::max<std::int64_t>(reach - extent, 0), sliding.mode);
    }
    const std::int64_t padded = slide.before + extent + slide.after;
    const std::int64_t room = padded - slide.span() + (ceil_mode ? slide.stride - 1 : 0);
    if (room < 0 || extent == 0) {
      reject("{}: a window that spans {} does not fit spatial axis {}, which has {} with its padding", name,
             slide.span(), axis, padded);
    }
    slide.count = room / slide.stride + 1;
    if (ceil_mode && (slide.count - 1) * slide.stride >= slide.before + extent) --slide.count;
  }
  return slides;
}

Traced with_channels_last(const Traced& x, bool already) {
  std::vector<int> order = axes_from(0, x.ndim());
  if (!already) std::ranges::rotate(order.begin() + 1, order.begin() + 2, order.end());
  return transpose(x, order);
}

Traced with_channels_first(const Traced& x, bool unwanted) {
  std::vector<int> order = axes_from(0, x.ndim());
  if (!unwanted) std::ranges::rotate(order.begin() + 1, order.end() - 1, order.end());
  return transpose(x, order);
}

Traced pad_or_crop(const Traced& x, const std::vector<std::array<std::int64_t, 2>>& widths, Scalar value) {
  std::vector<Subscript> kept;
  std::vector<std::array<std::int64_t, 2>> added;
  for (int axis = 0; axis < x.ndim(); ++axis) {
    const std::int64_t extent = x.shape()[axis];
    const auto [before, after] = widths[axis];
    const std::int64_t total = before + extent + after;
    if (total < 0) reject("pad: cannot cut {} from an axis of {}", extent - total, describe(x));
    const std::int64_t start = std::clamp<std::int64_t>(-before, 0, extent);
    const std::int64_t stop = std::clamp(extent + after, start, extent);
    const std::int64_t lead = std::clamp<std::int64_t>(before, 0, total);
    kept.emplace_back(Slice{start, stop});
    added.push_back({lead, total - lead - (stop - start)});
  }
  return x.ndim() == 0 ? x : pad(slice(x, kept), added, value);
}

std::vector<std::array<std::int64_t, 2>> margins_for(const Traced& x, const std::vector<Slide>& slides) {
  std::vector<std::array<std::int64_t, 2>> widths(x.ndim());
  for (std::size_t axis = 0; axis < slides.size(); ++axis) {
    const Slide& slide = slides[axis];
    const std::int64_t reach = (slide.count - 1) * slide.stride + slide.span();
    widths[axis + 1] = {slide.before, reach - slide.before - x.shape()[axis + 1]};
  }
  return widths;
}

Traced windows_of(const Traced& padded, const std::vector<Slide>& slides) {
  const auto rank = static_cast<int>(slides.size());
  Shape shape(2 * rank + 2, padded.shape().back());
  shape[0] = padded.shape()[0];
  std::vector<int> destinations = axes_from(0, rank + 1);
  destinations.push_back(2 * rank + 1);
  std::vector<Coordinate> coordinates = coordinates_for(destinations, shape.size());
  for (int axis = 1; axis <= rank; ++axis) {
    const Slide& slide = slides[axis - 1];
    shape[axis] = slide.count;
    shape[axis + rank] = slide.window;
    coordinates[axis].steps[axis] = slide.stride;
    coordinates[axis].steps[axis + rank] = slide.dilation;
  }
  return view(padded, shape, std::move(coordinates));
}

std::vector<int> axes_from(int begin, int count) {
  std::vector<int> axes(count);
  std::iota(axes.begin(), axes.end(), begin);
  return axes;
}

}  // namespace tensmith::graph
