#include "codegen/winograd/nest.h"

#include <algorithm>

#include "codegen/winograd/transforms.h"

namespace tensmith::codegen::winograd {
namespace {

std::optional<Convolution> with_roles(const Body& body, const contraction::Roles& roles) {
  const std::size_t rank = roles.window_axes.size();
  if (!roles.batch_axes.empty() || rank == 0 || rank > 2) return {};
  const Slide none{body.unit_axis(), body.unit_axis()};
  Convolution found{roles, {none, none}, roles.row_axes};
  for (std::size_t i = 0; i < rank; ++i) {
    const int taps = roles.window_axes[i];
    const auto axis = std::ranges::find_if(found.image_axes, [&](int candidate) {
      return std::ranges::all_of(roles.lhs_work, [&](ExprId id) {
        return body[id].index.coefficient(candidate) == body[id].index.coefficient(taps);
      });
    });
    if (axis == found.image_axes.end() || body.extent(taps) >= most_points) return {};
    found.slides[2 - rank + i] = {*axis, taps};
    found.image_axes.erase(axis);
  }
  if (std::ranges::find(body.parallel, found.slides[0].axis) > std::ranges::find(body.parallel, found.slides[1].axis) &&
      rank == 2) {
    std::swap(found.slides[0], found.slides[1]);
  }
  return found;
}

Body axes_with(const Body& body, int axis, std::int64_t extent) {
  Body changed{body.axes};
  changed.axes[axis].extent = extent;
  return changed;
}

}  // namespace

std::optional<Convolution> Convolution::find(const Body& body, const Target& target) {
  if (!body.allows_winograd() || body.length != 0) return {};
  for (const int axis : body.parallel) {
    const std::optional<contraction::Roles> roles = contraction::Roles::find(body, axis, target);
    if (auto found = roles ? with_roles(body, *roles) : std::nullopt) return found;
  }
  return {};
}

std::vector<Patch> Convolution::patches(const Body& body) const {
  const auto most = [&](const Slide& slide) {
    return std::min(body.extent(slide.axis), most_points + 1 - body.extent(slide.taps));
  };
  std::vector<Patch> all;
  for (int down = 1; down <= most(slides[0]); ++down) {
    for (int across = std::max(down, 2); across <= most(slides[1]); ++across) all.push_back({down, across});
  }
  return all;
}

Nest::Nest(const Body& nest_body, const Convolution& nest_convolution, Patch nest_patch,
           const contraction::Schedule& nest_schedule, const Target& nest_target)
    : body(nest_body),
      convolution(nest_convolution),
      patch(nest_patch),
      schedule(nest_schedule),
      target(nest_target),
      dtype(body[convolution.roles.sum].dtype),
      row_axis(convolution.slides[1].axis),
      column_axis(convolution.roles.arrangement.vector_axis),
      depth_axis(convolution.roles.depth_axis),
      matmul(axes_with(body, row_axis, body.volume(set_of(convolution.image_axes)) * patches(0) * patches(1))),
      tiling(body, {row_axis, column_axis, convolution.roles.arrangement.lanes}, schedule.rows, schedule.vectors),
      partition(matmul,
                schedule.rows_first != 0 ? std::vector{row_axis, column_axis} : std::vector{column_axis, row_axis},
                tiling, schedule.tasks) {
  tiling.sizes[depth_axis] = schedule.unroll;
}

}  // namespace tensmith::codegen::winograd
