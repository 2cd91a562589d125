#include "base/shape.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <numeric>

#include "base/error.h"

namespace tensmith {

void validate(const Shape& shape) {
  if (shape.size() > max_rank) reject("a tensor has at most {} axes, not {}", max_rank, shape.size());
  std::int64_t count = 1;
  for (const std::int64_t extent : shape) {
    if (extent < 0) reject("the shape [{}] has a negative extent", fmt::join(shape, ", "));
    if (extent > max_elements / count) reject("the shape [{}] has more than 2^48 elements", fmt::join(shape, ", "));
    count *= std::max<std::int64_t>(extent, 1);
  }
}

std::int64_t element_count(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies());
}

Strides dense_strides(const Shape& shape, Order order) {
  Strides strides(shape.size());
  std::int64_t stride = 1;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    const std::size_t axis = order == Order::column_major ? i : shape.size() - 1 - i;
    strides[axis] = stride;
    stride *= std::max<std::int64_t>(shape[axis], 1);
  }
  return strides;
}

Footprint footprint(const Shape& shape, const Strides& strides) {
  Footprint result{0, 1};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 0) return {};
    (strides[axis] < 0 ? result.begin : result.end) += (shape[axis] - 1) * strides[axis];
  }
  return result;
}

bool same_layout(const Shape& shape, const Strides& a, const Strides& b) {
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1 && a[axis] != b[axis]) return element_count(shape) == 0;
  }
  return true;
}

bool may_overlap_itself(const Shape& shape, const Strides& strides) {
  if (element_count(shape) == 0) return false;
  std::vector<std::pair<std::int64_t, std::int64_t>> axes;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1) axes.emplace_back(std::abs(strides[axis]), shape[axis]);
  }
  std::ranges::sort(axes);
  std::int64_t reach = 0;
  for (const auto& [stride, extent] : axes) {
    if (stride <= reach) return true;
    reach += stride * (extent - 1);
  }
  return false;
}

bool reshapes_at_any_length(const Shape& from, const Shape& to, std::int64_t length) {
  // An axis that varies can be joined with, or split from, only those after it.
  const auto groups = [&](const Shape& shape) {
    Shape sizes = {1};
    for (const std::int64_t extent : shape)
      (varies_with(extent, length) ? sizes.emplace_back(1) : sizes.back()) *= extent;
    return sizes;
  };
  return groups(from) == groups(to);
}

std::string describe(DType dtype, const Shape& shape) {
  return fmt::format("{}[{}]", name_of(dtype), fmt::join(shape, ", "));
}

}  // namespace tensmith
