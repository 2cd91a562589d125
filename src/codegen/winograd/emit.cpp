#include <algorithm>

#include "base/memory.h"
#include "codegen/contraction/register_tile.h"
#include "codegen/winograd/nest.h"
#include "codegen/winograd/transforms.h"
#include "ir/lanes.h"

namespace tensmith::codegen::winograd {
namespace {

// Rows of elements in scratch memory, so many for each task. A spare cache line after each keeps the rows from meeting
// in one set of the cache.
class Sheet {
 public:
  Sheet(ir::Builder& b, ir::Module& module, std::int64_t tasks, DType dtype, std::int64_t rows, std::int64_t length)
      : b_(b),
        line_(cache_line_bytes / size_of(dtype)),
        stride_((ceil_div(length, line_) | 1) * line_),
        buffer_(module.add_scratch(dtype, tasks * rows * stride_)),
        start_(b.task() * (rows * stride_)) {}

  ir::Value load(ir::Value row, ir::Value at, int lanes) const {
    return b_.load(buffer_, start_ + row * stride_ + at, lanes);
  }
  void store(ir::Value row, ir::Value at, ir::Value value) const {
    b_.store(buffer_, start_ + row * stride_ + at, value);
  }

 private:
  ir::Builder& b_;
  std::int64_t line_;
  std::int64_t stride_;
  ir::Buffer buffer_;
  ir::Value start_;
};

// One function of the module, and what its three transforms share.
class PatchWriter {
 public:
  ir::Function finish() { return b_.finish(); }

 protected:
  PatchWriter(const Nest& nest, ir::Module& module, std::int64_t tasks, const ir::Buffer& filters)
      : nest_(nest),
        body_(nest.body),
        roles_(nest.convolution.roles),
        slides_(nest.convolution.slides),
        lanes_(roles_.arrangement.lanes),
        down_(nest.patch[0], nest.window(0)),
        across_(nest.patch[1], nest.window(1)),
        filters_(filters),
        b_(nest.target, tasks),
        halfway_(b_, module, tasks, nest.dtype, nest.points(), std::max(nest.depth(), nest.width())) {}

  using Reader = std::function<ir::Value(const Tile& channels, int y, ir::Value x)>;
  using RowWriter = std::function<void(const Tile& channels, ir::Value y, const ir::Values& row)>;

  // Transforms a patch down its columns and then along the first `rows` of its rows, one vector of channels at a time.
  void transform(Matrix Transforms::* which, const Tile& tile, const Span& channels, ir::Operand rows,
                 const Reader& read, const RowWriter& write) {
    const Matrix& first = down_.*which;
    const Matrix& second = across_.*which;
    const Tiling vectors(body_, along(channels.axis), 1, 1);
    const auto for_each_vector = [&](const auto& step) {
      for_each_tile(b_, body_, {&channels, 1}, vectors, tile,
                    [&](const Tile& piece) { step(piece, piece.origin[channels.axis] - channels.begin); });
    };
    b_.loop(0, second.inputs(), 1, [&](ir::Value x) {
      for_each_vector([&](const Tile& piece, ir::Value at) {
        ir::Values column;
        for (int y = 0; y < first.inputs(); ++y) column.push_back(read(piece, y, x));
        for (int y = 0; const ir::Value& value : first(column)) halfway_.store(x + y++ * second.inputs(), at, value);
      });
    });
    b_.loop(0, rows, 1, [&](ir::Value y) {
      for_each_vector([&](const Tile& piece, ir::Value at) {
        ir::Values row;
        for (int x = 0; x < second.inputs(); ++x)
          row.push_back(halfway_.load(y * second.inputs() + x, at, vectors.arrangement.lanes));
        write(piece, y, second(row));
      });
    });
  }

  Arrangement along(int axis) const { return {body_.unit_axis(), axis, lanes_along(body_, axis, nest_.target)}; }

  // The filters lie in the order of use: by panel of columns, then by point, then by depth.
  ir::Value filter_index(ir::Value panel_begin, ir::Value point, ir::Value depth) const {
    return panel_begin * (nest_.points() * nest_.depth()) + (point * nest_.depth() + depth) * nest_.width();
  }

  const Nest& nest_;
  const Body& body_;
  const contraction::Roles& roles_;
  std::array<Slide, 2> slides_;
  int lanes_;
  Transforms down_;
  Transforms across_;
  ir::Buffer filters_;
  ir::Builder b_;
  Sheet halfway_;
};

class FilterWriter : public PatchWriter {
 public:
  FilterWriter(const Nest& nest, ir::Module& module, const Partition& partition, const ir::Buffer& filters)
      : PatchWriter(nest, module, partition.tasks(), filters) {
    const std::vector<Span> spans = partition.spans(b_);
    for_each_block(b_, body_, spans[0], nest.width(), [&](const Span& panel) {
      b_.loop(spans[1].begin, spans[1].end, 1, [&](ir::Value depth) { transform_filters(panel, depth); });
    });
  }

 private:
  void transform_filters(const Span& panel, ir::Value depth) {
    Tile origin(b_, body_);
    origin.origin[nest_.depth_axis] = depth;
    const auto read = [&](Tile tap, int y, ir::Value x) {
      tap.origin[slides_[0].taps] = b_.index(y);
      tap.origin[slides_[1].taps] = x;
      return Point(b_, body_, along(panel.axis), tap, 0, 0).vector_value(roles_.rhs);
    };
    const auto write = [&](const Tile& piece, ir::Value y, const ir::Values& row) {
      const ir::Value column = piece.origin[panel.axis] - panel.begin;
      for (int x = 0; x < std::ssize(row); ++x)
        b_.store(filters_, filter_index(panel.begin, y * row.size() + x, depth) + column, row[x]);
    };
    transform(&Transforms::filter, origin, panel, nest_.points(0), read, write);
  }
};

// The loops, from the outside in:
//
//   blocks of patches       transform their inputs
//     panels of columns
//       points
//         tiles of patches  the sums of one tile stay in registers
//           depth
//       patches             transform the products, and finish the results
class ImageWriter : public PatchWriter {
 public:
  ImageWriter(const Nest& nest, ir::Module& module, const ir::Buffer& filters)
      : PatchWriter(nest, module, nest.partition.tasks(), filters),
        combine_(b_, body_[roles_.sum]),
        rows_per_point_(std::min(nest.block(), nest.partition.longest(nest.row_axis))),
        inputs_(b_, module, nest.partition.tasks(), nest.dtype, nest.points() * rows_per_point_, nest.depth()),
        products_(b_, module, nest.partition.tasks(), nest.dtype, nest.points() * rows_per_point_, nest.width()) {
    std::vector<Span> spans = nest.partition.spans(b_);
    if (spans[0].axis != nest.row_axis) std::swap(spans[0], spans[1]);
    for_each_block(b_, nest.matmul, spans[0], nest.block(), [&](const Span& block) {
      b_.loop(block.begin, block.end, 1, [&](ir::Value patch) { transform_inputs(patch, patch - block.begin); });
      for_each_block(b_, body_, spans[1], nest.width(), [&](const Span& panel) {
        b_.loop(0, nest.points(), 1, [&](ir::Value point) { multiply(block, panel, point); });
        b_.loop(block.begin, block.end, 1,
                [&](ir::Value patch) { transform_products(patch, patch - block.begin, panel); });
      });
    });
  }

 private:
  Tile corner_of(ir::Value patch) {
    Tile corner(b_, body_);
    for (const int which : {1, 0}) {
      corner.origin[slides_[which].axis] = patch % nest_.patches(which) * nest_.patch[which];
      patch = patch / nest_.patches(which);
    }
    for (const int axis : nest_.convolution.image_axes) {
      corner.origin[axis] = patch % body_.extent(axis);
      patch = patch / body_.extent(axis);
    }
    return corner;
  }

  // A patch that overhangs the image repeats its last pixels, which reach only results that are dropped.
  void transform_inputs(ir::Value patch, ir::Value place) {
    const Span depth = whole_spans(b_, body_, {nest_.depth_axis})[0];
    const auto read = [&](Tile pixel, int y, ir::Value x) {
      for (const int which : {0, 1}) {
        const int axis = slides_[which].axis;
        const ir::Value position = pixel.origin[axis] + (which == 0 ? b_.index(y) : x);
        const bool overhangs = body_.extent(axis) % nest_.patch[which] != 0;
        pixel.origin[axis] = overhangs ? b_.min(position, body_.extent(axis) + nest_.window(which) - 2) : position;
      }
      return Point(b_, body_, along(depth.axis), pixel, 0, 0).vector_value(roles_.lhs);
    };
    const auto write = [&](const Tile& piece, ir::Value y, const ir::Values& row) {
      for (int x = 0; x < std::ssize(row); ++x)
        inputs_.store((y * row.size() + x) * rows_per_point_ + place, piece.origin[depth.axis], row[x]);
    };
    transform(&Transforms::input, corner_of(patch), depth, nest_.points(0), read, write);
  }

  void multiply(const Span& block, const Span& panel, ir::Value point) {
    const Arrangement& arrangement = nest_.tiling.arrangement;
    const std::array spans{panel, block};
    const std::vector<Span> depth = whole_spans(b_, body_, {nest_.depth_axis});
    for_each_tile(b_, nest_.matmul, spans, nest_.tiling, Tile(b_, body_), [&](const Tile& tile) {
      const int rows = tile.rows(arrangement);
      const int vectors = tile.vectors(arrangement);
      const ir::Value place = tile.origin[block.axis] - block.begin;
      const ir::Value first_row = point * rows_per_point_ + place;
      const ir::Values zeros(std::size_t{1} * rows * vectors, b_.constant({nest_.dtype, lanes_}, 0));
      const ir::Values sums =
          fold_tiles(b_, body_, depth, nest_.tiling, tile, zeros, [&](const Tile& steps, ir::Values running) {
            const ir::Value first = steps.origin[nest_.depth_axis];
            for (int k = 0; k < steps.counts[nest_.depth_axis]; ++k) {
              const auto scale = [&](int row) { return inputs_.load(first_row + row, first + k, 1); };
              const auto column = [&](int vector) {
                return b_.load(filters_, filter_index(panel.begin, point, first + k) + vector * lanes_, lanes_);
              };
              contraction::add_outer_product(combine_, rows, scale, column, running);
            }
            if (nest_.prefetches()) prefetch(filter_index(panel.begin, point + 1, b_.index(0)), place, first);
            return running;
          });
      for (int i = 0; i < rows * vectors; ++i)
        products_.store(first_row + i / vectors, b_.index(i % vectors * lanes_), sums[i]);
    });
  }

  // Each tile of patches fetches its share of the next point's filters.
  void prefetch(ir::Value next, ir::Value place, ir::Value depth) {
    const std::int64_t rows = nest_.schedule.rows;
    const std::int64_t share = ceil_div(nest_.width(), ceil_div(rows_per_point_, rows));
    const ir::Value start = next + place / rows * (nest_.depth() * share) + depth * share;
    for (std::int64_t i = 0; i < share * nest_.schedule.unroll; i += cache_line_bytes / size_of(nest_.dtype))
      b_.prefetch(filters_, start + i);
  }

  void transform_products(ir::Value patch, ir::Value place, const Span& panel) {
    const Tile corner = corner_of(patch);
    const auto end_along = [&](int which) {
      const int axis = slides_[which].axis;
      return b_.min(corner.origin[axis] + nest_.patch[which], body_.extent(axis));
    };
    const auto read = [&](const Tile& piece, int y, ir::Value x) {
      return products_.load((x + y * nest_.points(1)) * rows_per_point_ + place, piece.origin[panel.axis] - panel.begin,
                            lanes_);
    };
    const Span across{nest_.row_axis, corner.origin[nest_.row_axis], end_along(1)};
    const auto write = [&](Tile line, ir::Value y, const ir::Values& row) {
      line.origin[slides_[0].axis] = line.origin[slides_[0].axis] + y;
      const auto finish = [&](std::int64_t count) {
        line.counts[across.axis] = count;
        return finish_results(line, {row.begin(), row.begin() + count}), ir::Values{};
      };
      const std::int64_t rest = body_.extent(across.axis) % nest_.patch[1];
      if (rest == 0) return void(finish(nest_.patch[1]));
      b_.branch(across.end - across.begin > rest, [&] { return finish(nest_.patch[1]); }, [&] { return finish(rest); });
    };
    transform(&Transforms::output, corner, panel, end_along(0) - corner.origin[slides_[0].axis], read, write);
  }

  // The transforms spread a NaN or an infinity over its whole patch, and can overflow where the plain sums do not.
  void finish_results(const Tile& line, const ir::Values& transformed) {
    const Arrangement& arrangement = nest_.tiling.arrangement;
    const ir::Value total = ir::combine_all(transformed, std::plus());
    const ir::Values sums = b_.branch(
        b_.any(not_equal(total - total, 0)), [&] { return plain_sums(line); }, [&] { return transformed; },
        ir::Builder::Odds::rarely);
    std::vector<Point> points = points_of(b_, body_, arrangement, line);
    for (std::size_t i = 0; i < points.size(); ++i) points[i].define(roles_.sum, sums[i]);
    evaluate(points, roles_.epilogue);
    for (const Store& store : body_.stores) store_tile(body_, arrangement, points, store);
  }

  // The code for one result, in a loop over them, since this is rare.
  ir::Values plain_sums(const Tile& line) {
    const Arrangement arrangement = along(nest_.column_axis);
    const ir::Value zero = b_.constant({nest_.dtype, lanes_}, 0);
    const std::int64_t count = line.counts[nest_.row_axis];
    return b_.fold(0, count, 1, ir::Values(count, zero), [&](ir::Value x, ir::Values sums) {
      Tile result = line;
      result.origin[nest_.row_axis] = line.origin[nest_.row_axis] + x;
      const auto add_product = [&](const Tile& step, const ir::Values& sum) {
        Point point(b_, body_, arrangement, step, 0, 0);
        return ir::Values{combine_.add_product(sum[0], point.value(roles_.lhs), point.value(roles_.rhs))};
      };
      sums.erase(sums.begin());
      sums.push_back(fold_tiles(b_, body_, whole_spans(b_, body_, body_.reduced), Tiling(body_, arrangement, 1, 1),
                                result, {zero}, add_product)[0]);
      return sums;
    });
  }

  Combination combine_;
  std::int64_t rows_per_point_;
  Sheet inputs_;
  Sheet products_;
};

}  // namespace

ir::Module emit(const Nest& nest) {
  ir::Module module;
  const bool ahead = nest.convolution.roles.rhs_is_constant;
  ir::Buffer filters{ir::Buffer::Space::argument, std::ssize(nest.body.arguments), nest.dtype};
  if (ahead) {
    module.packed_bytes = nest.filter_elements() * size_of(nest.dtype);
  } else {
    filters = module.add_scratch(nest.dtype, nest.filter_elements());
  }
  const Partition partition(nest.body, {nest.column_axis, nest.depth_axis},
                            Tiling(nest.body, nest.tiling.arrangement, 1, nest.schedule.vectors), nest.schedule.tasks);
  (ahead ? module.setup : module.steps).push_back(FilterWriter(nest, module, partition, filters).finish());
  module.steps.push_back(ImageWriter(nest, module, filters).finish());
  return module;
}

}  // namespace tensmith::codegen::winograd
