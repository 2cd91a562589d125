#pragma once

#include <array>

#include "codegen/contraction/nest.h"

// Winograd's convolution: patches of the image and the filters are transformed, multiplied as one matmul for each
// point of the transform, and transformed back.
namespace tensmith::codegen::winograd {

// A parallel axis along which a window slides by single steps, and the reduced axis of that window's taps.
struct Slide {
  int axis;
  int taps;
};

// How many results of a patch lie down and across the image.
using Patch = std::array<int, 2>;

struct Convolution {
  // Nothing unless the graph allows this way, and lhs reads its image only by position + tap.
  static std::optional<Convolution> find(const Body& body, const Target& target);

  // Those that the windows leave room for.
  std::vector<Patch> patches(const Body& body) const;

  contraction::Roles roles;
  std::array<Slide, 2> slides;  // in one dimension, the first has the unit axis for both
  std::vector<int> image_axes;  // the other row axes
};

// A convolution cut up as a schedule says: what the model and the emitter both start from. Here a row of the register
// tile is a patch, and `panels` counts the register tiles in a block of patches.
struct Nest {
  Nest(const Body& nest_body, const Convolution& nest_convolution, Patch nest_patch,
       const contraction::Schedule& nest_schedule, const Target& nest_target);
  Nest(const Nest&) = delete;
  Nest& operator=(const Nest&) = delete;

  int window(int which) const { return static_cast<int>(body.extent(convolution.slides[which].taps)); }
  int points(int which) const { return patch[which] + window(which) - 1; }
  int points() const { return points(0) * points(1); }
  std::int64_t patches(int which) const { return ceil_div(body.extent(convolution.slides[which].axis), patch[which]); }
  std::int64_t block() const { return schedule.panels * schedule.rows; }
  std::int64_t width() const { return tiling[column_axis]; }
  std::int64_t depth() const { return body.extent(depth_axis); }
  std::int64_t filter_elements() const { return round_up(body.extent(column_axis), width()) * points() * depth(); }
  // Whether the transformed filters stream through the caches.
  bool prefetches() const { return 2 * filter_elements() * size_of(dtype) > target.l2_bytes; }

  const Body& body;
  const Convolution& convolution;
  Patch patch;
  contraction::Schedule schedule;
  const Target& target;
  DType dtype;
  int row_axis;
  int column_axis;
  int depth_axis;
  Body matmul;    // only its axes: `row_axis` counts all patches there
  Tiling tiling;  // a register tile, and the unrolling of its depth
  Partition partition;
};

ir::Module emit(const Nest& nest);

// In cycles; nothing if the schedule is not valid, or is another one in disguise.
std::optional<double> estimate(const Nest& nest, int threads);

}  // namespace tensmith::codegen::winograd
