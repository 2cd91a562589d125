#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "base/shape.h"
#include "graph/layers/sliding.h"
#include "graph/primitives.h"
#include "graph/promotion.h"
#include "graph/tracer.h"

// A convolution is a matmul whose left operand is a view of overlapping windows. Everything here has its channels last,
// so a result lies that way in memory whichever way its axes are named, and the next layer finds it so.
namespace tensmith {
namespace {

using graph::axes_from;
using graph::Slide;

// The operands of either kind of convolution, in the dtype to compute in.
struct Convolution {
  Traced image;
  Traced weight;  // [window..., second channel axis, first channel axis]
  Shape window;
  DType dtype;
};

Convolution convolution_of(std::string_view name, const Traced& x, const Traced& weight,
                           const std::optional<Traced>& bias, bool channels_last, std::int64_t groups) {
  const int rank = graph::spatial_rank(name, x);
  if (weight.ndim() != x.ndim()) {
    reject("{}: the weight {} needs as many axes as {}", name, graph::describe(weight), graph::describe(x));
  }
  std::vector<int> order = axes_from(2, rank);
  order.insert(order.end(), {1, 0});
  const Traced arranged = channels_last ? weight : transpose(weight, order);
  if (groups < 1 || arranged.shape().back() % groups != 0 || weight.size() == 0) {
    reject("{}: the channels of the weight {} do not make {} groups", name, graph::describe(weight), groups);
  }
  const DType dtype = graph::common_dtype(std::vector<Operand>{x, weight, bias.value_or(x)});
  if (dtype == boolean) reject("{}: does not take bool. Use astype for numbers", name);
  const DType working = graph::working_dtype(dtype);
  return {graph::with_channels_last(astype(x, working), channels_last), astype(arranged, working),
          Shape(arranged.shape().begin(), arranged.shape().end() - 2), dtype};
}

void require_channels(std::string_view name, const Convolution& operands, const Traced& weight, std::int64_t taken) {
  if (operands.image.shape().back() == taken) return;
  reject("{}: the image has {} channels, but the weight {} takes {}. Check groups and channels_last", name,
         operands.image.shape().back(), graph::describe(weight), taken);
}

Traced finish_convolution(std::string_view name, const Traced& sums, const std::optional<Traced>& bias, DType dtype,
                          bool channels_last) {
  if (bias && bias->shape() != Shape{sums.shape().back()}) {
    reject("{}: the bias {} needs one value for each of {} channels", name, graph::describe(*bias),
           sums.shape().back());
  }
  return graph::with_channels_first(astype(bias ? sums + *bias : sums, dtype), channels_last);
}

// Pads each row of pixels as one run of elements, so that the copy has its channels last in memory too.
Traced with_margins(const Traced& image, const std::vector<Slide>& slides) {
  auto widths = graph::margins_for(image, slides);
  if (std::ranges::all_of(widths, [](const auto& sides) { return sides[0] <= 0 && sides[1] <= 0; })) {
    return graph::pad_or_crop(image, widths);
  }
  const std::int64_t channels = image.shape().back();
  Shape shape(image.shape().begin(), image.shape().end() - 1);
  shape.back() *= channels;
  widths.pop_back();
  for (std::int64_t& width : widths.back()) width *= channels;
  const Traced rows = graph::pad_or_crop(reshape(image, shape), widths);
  shape = rows.shape();
  shape.back() /= channels;
  shape.push_back(channels);
  return reshape(rows, shape);
}

// Pads by whole pixels, which a kernel can do as it reads. If it is stored instead, the reshape puts its channels last.
Traced with_margins_by_pixel(const Traced& image, const std::vector<Slide>& slides) {
  const Traced copy = graph::Tracer::add(
      image.graph(), {.op = graph::Op::reshape, .dtype = image.dtype(), .shape = image.shape()}, {image});
  return graph::pad_or_crop(copy, graph::margins_for(image, slides));
}

// With one input channel to a group there is no matrix to multiply by: vectors go along the channels or the pixels.
Traced correlate_depthwise(const Traced& image, const Traced& weight, const std::vector<Slide>& slides) {
  constexpr std::int64_t most_unrolled = 49;
  const auto rank = static_cast<int>(slides.size());
  const std::int64_t channels = image.shape().back();
  const std::int64_t outputs = weight.shape().back();
  const std::int64_t taps = weight.size() / outputs;
  const Traced windows =
      expand_dims(graph::windows_of(graph::pad_or_crop(image, graph::margins_for(image, slides)), slides), -1);
  Shape shape(weight.shape().begin(), weight.shape().end() - 2);
  shape.insert(shape.end(), {channels, outputs / channels});

  std::optional<Traced> sums;
  if (taps > most_unrolled || !is_float(image.dtype())) {
    sums = sum(windows * reshape(weight, shape), axes_from(rank + 1, rank), false, image.dtype());
  } else {
    const Traced rows = reshape(weight, {taps, channels, outputs / channels});
    for (std::int64_t tap = 0; tap < taps; ++tap) {
      std::vector<Subscript> place(2 * rank + 1, Slice{});
      for (std::int64_t axis = rank, rest = tap; axis-- > 0; rest /= slides[axis].window) {
        place[rank + 1 + axis] = rest % slides[axis].window;
      }
      const Traced pixels = slice(windows, place);
      sums = sums ? multiply_add(pixels, slice(rows, {tap}), *sums) : pixels * slice(rows, {tap});
    }
  }
  shape.assign(sums->shape().begin(), sums->shape().end() - 1);
  shape.back() = outputs;
  return reshape(*sums, shape);
}

// With fewer channels or pixels, the transforms would cost more than they save.
bool suits_winograd(const Traced& weight, const std::vector<Slide>& slides) {
  constexpr std::int64_t fewest_channels = 16;
  constexpr std::int64_t shortest_side = 4;
  return is_float(weight.dtype()) && slides.size() <= 2 &&
         std::min(weight.shape().end()[-2], weight.shape().back()) >= fewest_channels &&
         std::ranges::all_of(slides, [](const Slide& slide) {
           return (slide.window == 3 || slide.window == 5) && slide.stride == 1 && slide.dilation == 1 &&
                  slide.count >= shortest_side;
         });
}

// `weight` is [window..., inputs / groups, outputs].
Traced correlate(const Traced& image, const Traced& weight, const std::vector<Slide>& slides, std::int64_t groups) {
  constexpr std::int64_t fewest_columns = 8;
  const std::int64_t inputs = weight.shape().end()[-2];
  const std::int64_t outputs = weight.shape().back();
  if (inputs == 1 && outputs / groups < fewest_columns) return correlate_depthwise(image, weight, slides);

  const std::int64_t depth = weight.size() / outputs;
  Shape shape{image.shape()[0]};
  for (const Slide& slide : slides) shape.push_back(slide.count);
  const std::int64_t pixels = element_count(shape);
  shape.push_back(outputs);
  if (groups == 1 && suits_winograd(weight, slides)) {
    const Traced windows = graph::windows_of(with_margins_by_pixel(image, slides), slides);
    const graph::Node sums{
        .op = graph::Op::contract, .dtype = image.dtype(), .shape = {pixels, outputs}, .bits = graph::by_patches};
    return reshape(
        graph::Tracer::add(image.graph(), sums, {reshape(windows, {pixels, depth}), reshape(weight, {depth, outputs})}),
        shape);
  }
  const Traced windows = graph::windows_of(with_margins(image, slides), slides);
  if (groups == 1) return reshape(matmul(reshape(windows, {pixels, depth}), reshape(weight, {depth, outputs})), shape);

  const Traced rows = transpose(reshape(windows, {pixels, depth / inputs, groups, inputs}), {2, 0, 1, 3});
  const Traced columns = swapaxes(reshape(weight, {depth, groups, outputs / groups}), 0, 1);
  return reshape(swapaxes(matmul(reshape(rows, {groups, pixels, depth}), columns), 0, 1), shape);
}

// Position q * stride + p of a transposed convolution has phase p, and only some taps reach each phase. Neighbouring
// phases that are reached alike are one plain convolution, with a set of output channels for each.
struct Phases {
  std::int64_t count = 1;
  std::int64_t last_tap = 0;  // of the first phase
  std::int64_t tap_step = 1;
  Slide slide;  // its window is 0 if no tap reaches these phases
};

std::vector<Phases> phases_of(const Slide& slide, std::int64_t extent) {
  const std::int64_t common = std::gcd(slide.stride, slide.dilation);
  const std::int64_t step = slide.stride / common;
  const std::int64_t positions = extent + (slide.span() - 1) / slide.stride;
  std::vector<std::int64_t> first_taps(slide.stride, slide.window);
  for (std::int64_t tap = 0; tap < std::min(step, slide.window); ++tap) {
    first_taps[tap * slide.dilation % slide.stride] = tap;
  }
  std::vector<Phases> runs;
  for (const std::int64_t first : first_taps) {
    const std::int64_t taps = ceil_div(slide.window - first, step);
    if (!runs.empty() && runs.back().slide.window == taps && (taps == 0 || slide.dilation == 1)) {
      ++runs.back().count;
      continue;
    }
    const std::int64_t last = first + (taps - 1) * step;
    runs.push_back(
        {1, last, step, {taps, 1, slide.dilation / common, last * slide.dilation / slide.stride, 0, positions}});
  }
  return runs;
}

// [batch, positions and phases of each axis..., outputs]. `weight` is [window..., inputs / groups, groups, outputs /
// groups].
Traced correlate_phases(const Traced& image, const Traced& weight, const std::vector<Phases>& chosen) {
  const auto rank = static_cast<int>(chosen.size());
  const std::int64_t groups = weight.shape().end()[-2];
  const std::int64_t outputs = weight.shape().back();
  Shape result{image.shape()[0]};
  Shape sums = result;
  Shape taps;
  Shape phases;
  std::vector<Slide> slides;
  std::vector<int> order{0};
  for (int axis = 0; axis < rank; ++axis) {
    const Phases& run = chosen[axis];
    result.insert(result.end(), {run.slide.count, run.count});
    sums.push_back(run.slide.count);
    taps.push_back(run.slide.window);
    phases.push_back(run.count);
    slides.push_back(run.slide);
    order.insert(order.end(), {1 + axis, rank + 2 + axis});
  }
  result.push_back(groups * outputs);
  if (element_count(taps) == 0) return full(image.graph(), result, 0, image.dtype());
  phases.insert(phases.begin(), groups);
  phases.push_back(outputs);
  taps.push_back(weight.shape()[rank]);

  Shape picked = taps;
  picked.append_range(phases);
  std::vector<int> destinations = axes_from(0, rank + 2);
  destinations.push_back(2 * rank + 2);
  std::vector<graph::Coordinate> coordinates = graph::coordinates_for(destinations, picked.size());
  for (int axis = 0; axis < rank; ++axis) {
    coordinates[axis].offset = chosen[axis].last_tap;
    coordinates[axis].steps[axis] = -chosen[axis].tap_step;
    coordinates[axis].steps[rank + 2 + axis] = 1;
  }
  taps.push_back(element_count(phases));
  sums.append_range(phases);
  order.insert(order.end(), {rank + 1, 2 * rank + 2});
  const Traced filters = reshape(graph::view(weight, picked, std::move(coordinates)), taps);
  return reshape(transpose(reshape(correlate(image, filters, slides, groups), sums), order), result);
}

Traced join_phases(const Traced& image, const Traced& weight, const std::vector<Slide>& slides,
                   std::vector<Phases> chosen) {
  const auto axis = static_cast<int>(chosen.size());
  if (axis == std::ssize(slides)) return correlate_phases(image, weight, chosen);
  std::vector<Traced> parts;
  chosen.emplace_back();
  for (const Phases& run : phases_of(slides[axis], image.shape()[axis + 1])) {
    chosen.back() = run;
    parts.push_back(join_phases(image, weight, slides, chosen));
  }
  return concatenate(parts, 2 * axis + 2);
}

}  // namespace

Traced conv(const Traced& x, const Traced& weight, const std::optional<Traced>& bias, const Sliding& sliding,
            std::int64_t groups) {
  const Convolution operands = convolution_of("conv", x, weight, bias, sliding.channels_last, groups);
  require_channels("conv", operands, weight, operands.weight.shape().end()[-2] * groups);
  const std::vector<Slide> slides = graph::slides_over("conv", operands.image, operands.window, sliding);
  return finish_convolution("conv", correlate(operands.image, operands.weight, slides, groups), bias, operands.dtype,
                            sliding.channels_last);
}

Traced conv_transpose(const Traced& x, const Traced& weight, const std::optional<Traced>& bias, const Sliding& sliding,
                      std::int64_t groups, const Shape& output_padding) {
  constexpr std::string_view name = "conv_transpose";
  constexpr std::int64_t longest_stride = 1 << 16;
  const Convolution operands = convolution_of(name, x, weight, bias, sliding.channels_last, groups);
  const Traced& image = operands.image;
  require_channels(name, operands, weight, operands.weight.shape().back());
  std::vector<Slide> slides = graph::read_slides(name, operands.window, sliding);
  const auto rank = static_cast<int>(slides.size());
  if ((output_padding.size() > 1 && std::ssize(output_padding) != rank) ||
      std::ranges::any_of(output_padding, [](std::int64_t width) { return width < 0 || width > longest_stride; })) {
    reject("{}: output_padding needs one width from 0 to 65536, or one for each of {} spatial axes", name, rank);
  }

  Shape shape{image.shape()[0]};
  std::vector<std::array<std::int64_t, 2>> widths(x.ndim());
  for (int axis = 0; axis < rank; ++axis) {
    Slide& slide = slides[axis];
    const std::int64_t extent = image.shape()[axis + 1];
    if (slide.stride > longest_stride) reject("{}: the stride {} is beyond 65536", name, slide.stride);
    const std::int64_t extra = output_padding.empty() ? 0 : output_padding[output_padding.size() == 1 ? 0 : axis];
    const std::int64_t whole = (extent - 1) * slide.stride + slide.span() + extra;
    if (sliding.mode != Padding::given) graph::share_padding(slide, whole - extent * slide.stride, sliding.mode);
    if (extent == 0 || whole <= slide.before + slide.after) {
      reject("{}: nothing is left of spatial axis {} of {} once the padding is cut", name, axis, graph::describe(x));
    }
    shape.push_back((extent + (slide.span() - 1) / slide.stride) * slide.stride);
    widths[axis + 1] = {-slide.before, whole - slide.after - shape.back()};
  }
  const std::int64_t outputs = operands.weight.shape().end()[-2];
  shape.push_back(groups * outputs);
  Shape grouped = operands.window;
  grouped.insert(grouped.end(), {outputs, groups, image.shape().back() / groups});
  const Traced sums = join_phases(image, swapaxes(reshape(operands.weight, grouped), -1, -3), slides, {});
  return finish_convolution(name, graph::pad_or_crop(reshape(sums, shape), widths), bias, operands.dtype,
                            sliding.channels_last);
}

}  // namespace tensmith
