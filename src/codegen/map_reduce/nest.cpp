#include "codegen/map_reduce/nest.h"

#include <algorithm>

#include "codegen/cost.h"

namespace tensmith::codegen::map_reduce {

Nest::Nest(const Body& nest_body, const std::vector<Pass>& nest_passes, const Arrangement& nest_arrangement,
           const Schedule& nest_schedule)
    : body(nest_body),
      passes(nest_passes),
      arrangement(nest_arrangement),
      schedule(nest_schedule),
      tiling(body, arrangement, schedule.rows, schedule.unroll),
      partition(body, schedule.split != 0 ? body.reduced : body.parallel, tiling, schedule.tasks) {}

double Nest::visits() const {
  double count = 1;
  for (const int axis : body.reduced) count *= real(ceil_div(partition.longest(axis), tiling[axis]));
  return count;
}

double Nest::tiles_over(const std::vector<int>& axes) const {
  double tiles = 1;
  for (const int axis : axes) {
    const std::int64_t grain = axis == arrangement.vector_axis ? arrangement.lanes : 1;
    tiles *= real(round_up(body.extent(axis), grain)) / real(tiling[axis]);
  }
  return tiles;
}

bool Nest::may_stop_early(const Pass& pass) const {
  constexpr std::int64_t shortest = 2048;
  const int axis = arrangement.vector_axis;
  return body.reduced == std::vector{axis} && body.extent(axis) >= shortest && pass.anchors.size() == 1 &&
         body[pass.anchors[0]].number == graph::falling && pass.stores.empty() && pass.saved.empty();
}

Stash Nest::stash_for(ExprId id) const {
  Shape extents = box_over(body, set_of(body.reduced));
  for (const int axis : body.parallel) extents[axis] = tiling[axis];
  return {body[id].dtype, extents, arrangement};
}

Arrangement arrange(const Body& body, int axis, const Target& target) {
  Arrangement arrangement{body.unit_axis(), axis, lanes_along(body, axis, target)};
  // Rows along a parallel axis share loads and hide each other's latency. Along a reduced one they only add sums.
  for (const std::vector<int>* axes : {&body.reduced, &body.parallel}) {
    for (const int other : *axes) {
      if (other != axis) arrangement.row_axis = other;
    }
  }
  // What matters more is to turn the largest access that goes against the vectors into a transposition.
  std::int64_t largest = 0;
  for (const Reference& reference : body.references()) {
    const std::optional<int> along = body.unit_stride_axis(*reference.index);
    if (!along || *along == axis || (reference.axes & axis_bit(axis)) == 0) continue;
    if (std::abs(reference.index->coefficient(axis)) == 1 || body.volume(reference.axes) <= largest) continue;
    largest = body.volume(reference.axes);
    arrangement.row_axis = *along;
  }
  return arrangement;
}

}  // namespace tensmith::codegen::map_reduce
