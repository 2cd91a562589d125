#pragma once

#include "codegen/gpu/walk.h"
#include "codegen/map_reduce/passes.h"

namespace tensmith::codegen::gpu {

struct MapSchedule {
  std::int64_t axis = 0;
  std::int64_t lanes = 1;
  std::int64_t rows = 1;
  std::int64_t threads = 64;
  std::int64_t team = 1;
  std::int64_t unroll = 1;
  std::int64_t split = 1;
};

// A map or a reduction as threads share it. An item is one thread's tile of `rows` vectors. Each item of the parallel
// axes has a team, whose members take the items of the reduced axes in turn.
struct MapNest {
  MapNest(const Body& nest_body, const std::vector<map_reduce::Pass>& nest_passes, int row_axis,
          const MapSchedule& nest_schedule);

  bool reduces() const { return !body.reduced.empty(); }
  bool lanes_are_reduced() const { return body.axes[schedule.axis].reduced; }
  std::int64_t teams() const { return schedule.threads / schedule.team; }
  // For each part of a split.
  std::int64_t groups() const { return ceil_div(parallel.count(), reduces() ? teams() : teams() * schedule.unroll); }
  // How many reduced items a thread has.
  std::int64_t steps() const { return ceil_div(reduced.count(), schedule.team * schedule.split); }
  // Whether those stay in registers from pass to pass.
  bool holds_items() const { return steps() <= schedule.unroll; }

  const Body& body;
  const std::vector<map_reduce::Pass>& passes;
  MapSchedule schedule;
  Tiling tiling;
  Walk parallel;
  Walk reduced;
};

ir::Module emit(const MapNest& nest, const Target& target);

}  // namespace tensmith::codegen::gpu
