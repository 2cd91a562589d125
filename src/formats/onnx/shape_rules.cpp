#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/shape.h"
#include "formats/onnx/call.h"
#include "graph/layers/sliding.h"
#include "graph/layers/table.h"
#include "graph/primitives.h"
#include "graph/promotion.h"

// The ops that make tensors, or rearrange them in ways that are known before a run.
namespace tensmith::formats::onnx {
namespace {

Traced constant_node(Call& call) {
  if (const std::optional<Tensor> value = call.tensor("value")) return call.constant(*value);
  if (call.attribute("value_int") != nullptr) return full(call.graph(), {}, call.integer("value_int"), i64);
  if (call.attribute("value_float") != nullptr) return full(call.graph(), {}, call.real("value_float", 0), f32);
  if (const Attribute* list = call.attribute("value_ints")) {
    return call.constant(Tensor::of({std::ssize(list->integers)}, list->integers));
  }
  if (const Attribute* list = call.attribute("value_floats")) {
    return call.constant(Tensor::of<float>({std::ssize(list->reals)}, {list->reals.begin(), list->reals.end()}));
  }
  reject("strings and sparse tensors are not supported");
}

Traced constant_of_shape(Call& call) {
  return broadcast_to(reshape(call.constant(call.tensor("value").value_or(Tensor(f32, {}))), {}), call.integers(0));
}

Traced shape_of_input(Call& call) {
  const Shape shape = call[0].shape();
  const auto [start, step, count] =
      graph::resolve_slice({call.integer("start", 0), call.integer("end", INT64_MAX)}, std::ssize(shape));
  return call.constant(Tensor::of({count}, Shape(shape.begin() + start, shape.begin() + start + count)));
}

Traced range_of_numbers(Call& call) {
  const DType dtype = call[0].dtype();
  const DType stash = call.dtype("stash_type", f32);
  if (!is_float(dtype)) return arange(call.graph(), call.integer(0), call.integer(1), call.integer(2), dtype);
  const double count = std::ceil((call.real(1) - call.real(0)) / call.real(2));
  const Traced steps = arange(call.graph(), std::max(count, 0.0), {}, 1, graph::is_half(dtype) ? stash : dtype);
  return astype(steps * call.real(2) + call.real(0), dtype);
}

// How far each element of the last two axes lies above the main diagonal.
Traced above_diagonal(const Traced& x) {
  if (x.ndim() < 2) reject("{} has fewer than two axes", graph::describe(x));
  const Shape matrix(x.shape().end() - 2, x.shape().end());
  return graph::iota(x.graph(), i64, matrix, 1) - graph::iota(x.graph(), i64, matrix, 0);
}

Traced triangle(Call& call) {
  const Traced distance = above_diagonal(call[0]);
  const Operand k = call.maybe(1) ? Operand(reshape(call[1], {})) : 0;
  return where(call.flag("upper", true) ? distance >= k : distance <= k, call[0], false);
}

Traced reshape_node(Call& call) {
  Shape shape = call.integers(1);
  const bool copies = !call.flag("allowzero");
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (copies && shape[axis] == 0) shape[axis] = call[0].shape()[axis_among(axis, call[0].ndim())];
  }
  return reshape(call[0], shape);
}

Traced flatten_node(Call& call) {
  const Shape shape = call[0].shape();
  const int rank = call[0].ndim();
  const auto middle = shape.begin() + (call.integer("axis", 1) == rank ? rank : call.axis(rank, 1));
  return reshape(call[0], {element_count({shape.begin(), middle}), element_count({middle, shape.end()})});
}

Traced squeeze_node(Call& call) {
  const Shape axes = call.integers("axes", 1).value_or(Shape{});
  return axes.empty() ? squeeze(call[0]) : squeeze(call[0], axes_among(axes, call[0].ndim()));
}

Traced unsqueeze_node(Call& call) {
  const Shape axes = call.integers("axes", 1).value_or(Shape{});
  return expand_dims(call[0], axes_among(axes, call[0].ndim() + static_cast<int>(axes.size())));
}

Traced transpose_node(Call& call) {
  const Shape order = call.integers("perm");
  return order.empty() ? transpose(call[0]) : transpose(call[0], axes_among(order, call[0].ndim()));
}

Traced expand_node(Call& call) {
  const Shape wanted = call.integers(1);
  validate(wanted);
  return broadcast_to(call[0], graph::broadcast_shapes(call[0].shape(), wanted).value_or(wanted));
}

Traced tile_node(Call& call) {
  const Traced x = call[0];
  const Shape repeats = call.integers(1);
  if (std::ssize(repeats) != x.ndim()) reject("it needs a count for each axis of {}", graph::describe(x));
  Traced tiled = x;
  for (int axis = 0; axis < x.ndim(); ++axis) {
    Shape shape = tiled.shape();
    shape.insert(shape.begin() + axis, repeats[axis]);
    const Traced copies = broadcast_to(expand_dims(tiled, axis), shape);
    shape = tiled.shape();
    shape[axis] *= repeats[axis];
    tiled = reshape(copies, shape);
  }
  return tiled;
}

Traced split_node(Call& call) {
  const Traced x = call[0];
  const int axis = call.axis(x.ndim(), 0);
  const std::int64_t extent = x.shape()[axis];
  const int count = std::max(call.output_count(), 1);
  Shape sizes = call.integers("split", 1).value_or(Shape{});
  for (std::int64_t left = extent; std::ssize(sizes) < count && !call.maybe(1); left -= sizes.back()) {
    sizes.push_back(std::min(left, ceil_div(extent, count)));
  }
  std::int64_t start = 0;
  bool fits = std::ssize(sizes) == count && call.integer("num_outputs", count) == count;
  for (int i = 0; fits && i < count; ++i) {
    fits = sizes[i] >= 0 && sizes[i] <= extent - start;
    if (fits) call.give(i, slice_along(x, axis, {start, start + sizes[i]}));
    if (fits) start += sizes[i];
  }
  if (!fits || start != extent) reject("cannot split {} into {} parts of [{}]", extent, count, fmt::join(sizes, ", "));
  return slice_along(x, axis, {0, sizes[0]});
}

// Those that are named, or else the first `count`.
std::vector<int> axes_or_first(const std::optional<Shape>& named, std::size_t count, int rank) {
  const std::vector<int> first = graph::axes_from(0, static_cast<int>(count));
  const Shape axes = named.value_or(Shape(first.begin(), first.end()));
  if (axes.size() != count) reject("it has values for {} axes, but names {}", count, axes.size());
  return axes_among(axes, rank);
}

Traced slice_node(Call& call) {
  Traced x = call[0];
  const Shape starts = call.integers("starts", 1).value_or(Shape{});
  const Shape ends = call.integers("ends", 2).value_or(Shape{});
  const std::vector<int> axes = axes_or_first(call.integers("axes", 3), starts.size(), x.ndim());
  const Shape steps = call.maybe(4) ? call.integers(4) : Shape(starts.size(), 1);
  if (ends.size() != starts.size() || steps.size() != starts.size()) reject("each start needs an end and a step");
  for (std::size_t i = 0; i < axes.size(); ++i) {
    // Unlike in Python, a backward slice that starts before the first element has that element.
    x = slice_along(x, axes[i], {std::max(starts[i], -x.shape()[axes[i]]), ends[i], steps[i]});
  }
  return x;
}

// Where position `i`, which may lie outside an axis, finds its element.
std::int64_t source_in_mode(std::string_view mode, std::int64_t i, std::int64_t extent) {
  if (mode == "edge" || extent == 1) return std::clamp<std::int64_t>(i, 0, extent - 1);
  const std::int64_t period = mode == "wrap" ? extent : 2 * extent - 2;
  const std::int64_t place = (i % period + period) % period;
  return place < extent ? place : period - place;
}

Traced pad_from_within(const Traced& x, int axis, std::array<std::int64_t, 2> widths, std::string_view mode) {
  const std::int64_t extent = x.shape()[axis];
  const auto margin = [&](std::int64_t first, std::int64_t count) {
    if (extent == 0 && count > 0) reject("cannot pad the empty {} from within", graph::describe(x));
    Shape sources(count);
    for (std::int64_t& source : sources) source = source_in_mode(mode, first++, extent);
    return take_along_axis(x, graph::table_along(x, axis, i64, sources), axis);
  };
  return concatenate({margin(-widths[0], widths[0]), x, margin(extent, widths[1])}, axis);
}

Traced pad_node(Call& call) {
  constexpr std::int64_t widest = 1 << 24;
  const Traced x = call[0];
  const std::string_view mode = call.choice("mode", {"constant", "reflect", "edge", "wrap"});
  const Shape pads = call.integers("pads", 1).value_or(Shape{});
  const std::vector<int> axes = axes_or_first(call.integers("axes", 3), pads.size() / 2, x.ndim());
  if (pads.size() % 2 != 0 || std::ranges::any_of(pads, [](std::int64_t n) { return n < -widest || n > widest; })) {
    reject("[{}] must be two widths for each axis, within 2^24", fmt::join(pads, ", "));
  }
  const Traced zero = astype(full(call.graph(), {}, call.real("value", 0)), x.dtype());
  const Traced value = call.maybe(2) && call[2].size() > 0 ? reshape(call[2], {}) : zero;
  Traced padded = x;
  for (std::size_t i = axes.size(); i-- > 0;) {
    const int axis = axes[i];
    const std::array sides{pads[i], pads[i + axes.size()]};
    std::vector<std::array<std::int64_t, 2>> cuts(x.ndim());
    cuts[axis] = {std::min<std::int64_t>(sides[0], 0), std::min<std::int64_t>(sides[1], 0)};
    if (mode != "constant") padded = graph::pad_or_crop(padded, cuts, false);
    const std::array added{sides[0] - cuts[axis][0], sides[1] - cuts[axis][1]};
    const auto margin = [&](std::int64_t width) {
      Shape shape = padded.shape();
      shape[axis] = width;
      return broadcast_to(value, shape);
    };
    padded = mode == "constant"
                 ? graph::pad_or_crop(concatenate({margin(added[0]), padded, margin(added[1])}, axis), cuts, false)
                 : pad_from_within(padded, axis, added, mode);
  }
  return padded;
}

Traced center_crop_pad(Call& call) {
  const Traced x = call[0];
  const Shape extents = call.integers(1);
  validate(extents);
  const std::vector<int> axes = axes_or_first(call.integers("axes", 2), extents.size(), x.ndim());
  std::vector<std::array<std::int64_t, 2>> widths(x.ndim());
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const std::int64_t added = extents[i] - x.shape()[axes[i]];
    widths[axes[i]] = {added / 2, added - added / 2};
  }
  return graph::pad_or_crop(x, widths, false);
}

template <Traced (*function)(const Traced&, std::int64_t, std::string_view, bool)>
Traced move_blocks(Call& call) {
  return function(call[0], call.integer("blocksize"), call.choice("mode", {"DCR", "CRD"}) == "DCR" ? "dcr" : "crd",
                  false);
}

}  // namespace

Rules shape_rules() {
  return {
      {"CenterCropPad", center_crop_pad},
      {"Concat", [](Call& call) { return concatenate(call.all(), call.axis(call[0].ndim(), {})); }},
      {"Constant", constant_node},
      {"ConstantOfShape", constant_of_shape},
      {"DepthToSpace", move_blocks<depth_to_space>},
      {"Expand", expand_node},
      {"EyeLike",
       [](Call& call) {
         return astype(above_diagonal(call[0]) == call.integer("k", 0), call.dtype("dtype", call[0].dtype()));
       }},
      {"Flatten", flatten_node},
      {"Pad", pad_node},
      {"Range", range_of_numbers},
      {"Reshape", reshape_node},
      {"Shape", shape_of_input},
      {"Size", [](Call& call) { return full(call.graph(), {}, call[0].size(), i64); }},
      {"Slice", slice_node},
      {"SpaceToDepth", move_blocks<space_to_depth>},
      {"Split", split_node},
      {"Squeeze", squeeze_node},
      {"Tile", tile_node},
      {"Transpose", transpose_node},
      {"Trilu", triangle},
      {"Unsqueeze", unsqueeze_node},
  };
}

}  // namespace tensmith::formats::onnx
