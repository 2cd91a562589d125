#include "codegen/contraction/nest.h"

#include <algorithm>

#include "codegen/knob_table.h"

namespace tensmith::codegen::contraction {
namespace {

std::vector<int> order_of_cuts(const Roles& roles, const Schedule& schedule) {
  std::vector<int> axes = roles.batch_axes;
  axes.append_range(roles.row_axes);
  axes.insert(schedule.rows_first != 0 ? axes.end() : axes.begin() + std::ssize(roles.batch_axes),
              roles.arrangement.vector_axis);
  return axes;
}

}  // namespace

std::vector<std::int64_t> block_depths(std::int64_t extent) {
  constexpr std::int64_t grain = 16;
  std::vector<std::int64_t> depths;
  for (const std::int64_t most : up_to(extent, {8, 16, 32, 64, 128, 256, 384, 512, 768, 1024, 2048})) {
    depths.push_back(std::min(extent, round_up(ceil_div(extent, ceil_div(extent, most)), std::min(most, grain))));
  }
  return depths;
}

int depth_axis_of(const Body& body) {
  return *std::ranges::max_element(body.reduced.rbegin(), body.reduced.rend(), {},
                                   [&](int axis) { return body.extent(axis); });
}

bool reads_along(const Body& body, const std::vector<ExprId>& work, int axis) {
  return std::ranges::any_of(
      work, [&](ExprId id) { return body[id].kind == Kind::load && body.unit_stride_axis(body[id].index) == axis; });
}

bool is_constant(const Body& body, const std::vector<ExprId>& work) {
  return std::ranges::all_of(work, [&](ExprId id) {
    return body[id].kind != Kind::checked && (body[id].kind != Kind::load || body.arguments[body[id].number].constant);
  });
}

std::optional<Roles> Roles::find(const Body& body, int axis, const Target& target) {
  const auto sum = std::ranges::find(body.exprs, Kind::reduce, &Expr::kind);
  if (sum == body.exprs.end() || sum->operands.size() != 2 || body.is_varying(axis)) return {};
  Roles roles{static_cast<ExprId>(sum - body.exprs.begin()),
              sum->operands[0],
              sum->operands[1],
              {body.unit_axis(), axis, lanes_along(body, axis, target)},
              depth_axis_of(body),
              body.reduced};
  std::erase(roles.window_axes, roles.depth_axis);
  if (body[roles.lhs].varies_along(axis)) std::swap(roles.lhs, roles.rhs);
  if (body[roles.lhs].varies_along(axis) || !body[roles.rhs].varies_along(axis)) return {};

  for (const int other : body.parallel) {
    if (other != axis) (body[roles.rhs].varies_along(other) ? roles.batch_axes : roles.row_axes).push_back(other);
  }
  if (!roles.row_axes.empty()) roles.arrangement.row_axis = roles.row_axes.back();
  roles.lhs_work = body.cone({roles.lhs});
  roles.rhs_work = body.cone({roles.rhs});
  roles.rhs_is_constant = is_constant(body, roles.rhs_work);

  const auto varies = [&](int other) { return body.is_varying(other); };
  roles.rhs_is_constant &= std::ranges::none_of(body.reduced, varies) && std::ranges::none_of(roles.batch_axes, varies);

  std::vector<ExprId> stored;
  for (const Store& store : body.stores) stored.push_back(store.value);
  roles.epilogue = body.cone(stored, [&](ExprId id) { return id == roles.sum || body[id].kind == Kind::choose; });
  std::erase_if(roles.epilogue, [&](ExprId id) { return id == roles.sum || body[id].kind == Kind::axis; });
  return roles;
}

Nest::Nest(const Body& nest_body, const Roles& nest_roles, const Schedule& nest_schedule, const Target& nest_target)
    : body(nest_body),
      roles(nest_roles),
      schedule(nest_schedule),
      target(nest_target),
      tiling(body, roles.arrangement, schedule.rows, schedule.vectors),
      partition(body, order_of_cuts(roles, schedule), tiling, schedule.tasks) {
  tiling.sizes[roles.depth_axis] = schedule.unroll;
}

bool Nest::prefetches() const {
  const std::int64_t bytes = body.volume(body[roles.rhs].axes) * size_of(body[roles.rhs].dtype);
  const bool has_blocks = has_partial_sums() || width() < partition.longest(roles.arrangement.vector_axis);
  return packs_ahead() && has_blocks && 4 * bytes > target.l2_bytes &&
         body.volume(set_of(roles.row_axes)) > schedule.rows;
}

Packing Nest::rhs_packing() const {
  const auto [row_axis, vector_axis, lanes] = roles.arrangement;
  const Arrangement arrangement{roles.depth_axis, vector_axis, lanes};
  const bool transposes = reads_along(body, roles.rhs_work, roles.depth_axis);
  // Transposing whole blocks takes longer to compile than it saves in one run.
  const int steps = packs_ahead() ? std::min(lanes, 4) : lanes;
  const Tiling pieces(body, arrangement, transposes ? steps : 1, schedule.vectors);
  std::vector<int> loops = {roles.depth_axis, vector_axis};
  if (transposes) std::ranges::reverse(loops);
  loops.insert(loops.begin(), roles.window_axes.begin(), roles.window_axes.end());

  Shape extents = box_over(body, set_of(roles.window_axes));
  extents[vector_axis] = width();
  extents[roles.depth_axis] = schedule.depth;
  if (packs_ahead()) {
    loops.insert(loops.begin(), roles.batch_axes.begin(), roles.batch_axes.end());
    extents = box_over(body, set_of(loops));
  }
  return {roles.rhs, pieces, loops, {body[roles.rhs].dtype, extents, arrangement, tiling[vector_axis]}};
}

Packing Nest::lhs_packing() const {
  const int row_axis = roles.arrangement.row_axis;
  const auto arranged = [&](int across, int along) {
    return Arrangement{across, along, lanes_along(body, along, target)};
  };
  const Tiling pieces = schedule.rows > 1 && reads_along(body, roles.lhs_work, row_axis)
                            ? Tiling(body, arranged(roles.depth_axis, row_axis), 1,
                                     ceil_div(schedule.rows, lanes_along(body, row_axis, target)))
                            : Tiling(body, arranged(row_axis, roles.depth_axis), schedule.rows, 1);
  Shape extents = box_over(body, set_of(roles.window_axes));
  extents[row_axis] = schedule.rows;
  extents[roles.depth_axis] = schedule.depth;
  return {roles.lhs, pieces, {roles.depth_axis}, {body[roles.lhs].dtype, extents, pieces.arrangement}};
}

Stash Nest::partial_sums() const {
  Shape extents(body.axes.size(), 1);
  for (const int axis : roles.row_axes) extents[axis] = partition.longest(axis);
  extents[roles.arrangement.vector_axis] = width();
  return {body[roles.sum].dtype, extents, roles.arrangement};
}

}  // namespace tensmith::codegen::contraction
