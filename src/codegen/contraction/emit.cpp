#include <map>

#include "base/memory.h"
#include "codegen/contraction/nest.h"
#include "codegen/contraction/register_tile.h"
#include "codegen/cost.h"
#include "codegen/elementwise.h"

namespace tensmith::codegen::contraction {
namespace {

// Fills `stash` over `spans`; `tile` gives the other axes.
void pack(ir::Builder& b, const Body& body, const Packing& packing, const Stash& stash, const std::vector<Span>& spans,
          const Tile& tile) {
  for_each_tile(b, body, spans, packing.tiling, tile, [&](const Tile& piece) {
    for (int vector = 0; vector < piece.vectors(packing.tiling.arrangement); ++vector) {
      for (int row = 0; row < piece.rows(packing.tiling.arrangement); ++row) {
        Point point(b, body, packing.tiling.arrangement, piece, row, vector);
        stash.store(b, piece, row, vector, point.vector_value(packing.value));
      }
    }
  });
}

// The loops, from the outside in:
//
//   batches
//     blocks of columns
//       blocks of depth         pack rhs
//         tiles of rows         pack lhs
//           tiles of columns    the sums of one tile stay in registers
//             taps, then depth
class ContractionWriter {
 public:
  ContractionWriter(const Nest& nest, ir::Module& module)
      : nest_(nest),
        body_(nest.body),
        roles_(nest.roles),
        arrangement_(nest.roles.arrangement),
        module_(module),
        b_(nest.target, nest.partition.tasks()),
        combine_(b_, body_[roles_.sum]) {
    const std::int64_t tasks = nest.partition.tasks();
    if (nest.schedule.pack_lhs != 0) lhs_.emplace(nest.lhs_packing()).stash.in_scratch(module, tasks);
    if (nest.schedule.pack_rhs != 0) rhs_ = nest.rhs_packing();
    if (rhs_) nest.packs_ahead() ? pack_ahead() : void(rhs_->stash.in_scratch(module, tasks));
    if (nest.has_partial_sums()) partial_sums_ = nest.partial_sums().in_scratch(module, tasks);
    for (const Span& span : nest.partition.spans(b_)) spans_.emplace(span.axis, span);
  }

  ir::Function write() {
    const Span all_depth = whole_spans(b_, body_, {roles_.depth_axis})[0];
    for_each_tile(b_, body_, spans_of(roles_.batch_axes), nest_.tiling, Tile(b_, body_), [&](const Tile& batch) {
      for_each_block(b_, body_, spans_.at(arrangement_.vector_axis), nest_.width(), [&](const Span& columns) {
        for_each_block(b_, body_, all_depth, nest_.schedule.depth,
                       [&](const Span& depth) { multiply_block(batch, columns, depth); });
      });
    });
    return b_.finish();
  }

 private:
  // Where the operands and partial sums of the current block are, if not in the arguments.
  struct Sources {
    std::optional<Stash> lhs;
    std::optional<Stash> rhs;
    std::optional<Stash> sums;
    std::optional<Stash> upcoming_rhs;
  };

  std::vector<Span> spans_of(const std::vector<int>& axes) const {
    std::vector<Span> spans;
    spans.reserve(axes.size());
    for (const int axis : axes) spans.push_back(spans_.at(axis));
    return spans;
  }

  // The whole window, then `inner`.
  std::vector<Span> taps_then(std::initializer_list<Span> inner) {
    std::vector<Span> spans = whole_spans(b_, body_, roles_.window_axes);
    spans.insert(spans.end(), inner);
    return spans;
  }

  void pack_ahead() {
    ir::Builder b(nest_.target, 1);
    const Tile origin(b, body_);
    const Stash whole = rhs_->stash.in_packed(module_, body_).placed(b.index(0), origin);
    pack(b, body_, *rhs_, whole, whole_spans(b, body_, rhs_->loops), origin);
    module_.setup.push_back(b.finish());
  }

  void multiply_block(const Tile& batch, const Span& columns, const Span& depth) {
    Tile corner = batch;
    for (const Span& span : spans_of(roles_.row_axes)) corner.origin[span.axis] = span.begin;
    corner.origin[columns.axis] = columns.begin;
    corner.origin[depth.axis] = depth.begin;

    Sources from;
    if (partial_sums_) from.sums = partial_sums_->placed(b_.task(), corner);
    if (nest_.packs_ahead()) {
      from.rhs = rhs_->stash.placed(b_.index(0), Tile(b_, body_));
    } else if (rhs_) {
      from.rhs = rhs_->stash.placed(b_.task(), corner);
      const bool depth_first = rhs_->loops.back() != depth.axis;
      pack(b_, body_, *rhs_, *from.rhs, taps_then({depth_first ? depth : columns, depth_first ? columns : depth}),
           batch);
    }
    for_each_tile(b_, body_, spans_of(roles_.row_axes), nest_.tiling, corner, [&](const Tile& rows) {
      if (lhs_) {
        from.lhs = lhs_->stash.placed(b_.task(), rows);
        pack(b_, body_, *lhs_, *from.lhs, taps_then({depth}), rows);
      }
      if (nest_.prefetches()) from.upcoming_rhs = upcoming_rhs(*from.rhs, corner, rows, depth);
      for_each_tile(b_, body_, {&columns, 1}, nest_.tiling, rows,
                    [&](const Tile& tile) { multiply_tile(tile, depth, from); });
    });
  }

  void multiply_tile(const Tile& tile, const Span& depth, const Sources& from) {
    const int vectors = tile.vectors(arrangement_);
    const int count = tile.rows(arrangement_) * vectors;
    const auto zeros = [&] {
      return ir::Values(count, b_.constant({register_type(body_[roles_.sum].dtype), arrangement_.lanes}, 0));
    };
    const auto resumed = [&] {
      ir::Values sums;
      for (int i = 0; i < count; ++i)
        sums.push_back(from.sums->load(b_, tile, i / vectors, i % vectors, arrangement_.lanes));
      return sums;
    };
    const ir::Values sums =
        fold_tiles(b_, body_, taps_then({depth}), nest_.tiling, tile, b_.branch(equal(depth.begin, 0), zeros, resumed),
                   [&](const Tile& steps, ir::Values running) {
                     for (int k = 0; k < steps.counts[depth.axis]; ++k) add_products(steps, k, from, running);
                     return running;
                   });
    const auto suspend = [&] {
      for (int i = 0; i < count; ++i) from.sums->store(b_, tile, i / vectors, i % vectors, sums[i]);
      return ir::Values{};
    };
    if (!from.sums) return finish(tile, sums);
    b_.branch(
        equal(depth.end, run_time_extent(b_, body_, depth.axis)), [&] { return finish(tile, sums), ir::Values{}; },
        suspend);
  }

  void add_products(const Tile& steps, int k, const Sources& from, ir::Values& sums) {
    Tile step = steps;
    step.origin[roles_.depth_axis] = steps.origin[roles_.depth_axis] + k;
    const auto scale = [&](int row) {
      Tile element = step;
      element.origin[arrangement_.row_axis] = step.origin[arrangement_.row_axis] + row;
      return from.lhs ? from.lhs->load(b_, element, 0, 0, 1)
                      : Point(b_, body_, arrangement_, step, row, 0).value(roles_.lhs);
    };
    const auto column = [&](int vector) {
      return from.rhs ? from.rhs->load(b_, step, 0, vector, arrangement_.lanes)
                      : Point(b_, body_, arrangement_, step, 0, vector).value(roles_.rhs);
    };
    add_outer_product(combine_, step.rows(arrangement_), scale, column, sums);
    if (from.upcoming_rhs) from.upcoming_rhs->prefetch(b_, step);
  }

  // A model's weights come from memory. While one block is in use, its first tiles of rows each fetch one cache line
  // of every step of the next.
  Stash upcoming_rhs(const Stash& whole, const Tile& corner, const Tile& rows, const Span& depth) {
    const std::int64_t line = cache_line_bytes / size_of(body_[roles_.rhs].dtype);
    ir::Value turn = b_.index(0);
    for (const int axis : roles_.row_axes) {
      turn = turn * ceil_div(body_.extent(axis), nest_.tiling[axis]) +
             (rows.origin[axis] - corner.origin[axis]) / nest_.tiling[axis];
    }
    const ir::Value distance =
        b_.select(depth.end < body_.extent(depth.axis), nest_.schedule.depth * whole.stride(depth.axis),
                  nest_.width() * whole.stride(arrangement_.vector_axis) - depth.begin * whole.stride(depth.axis));
    return whole.shifted(b_.select(turn * line < nest_.tiling[arrangement_.vector_axis], distance + turn * line, 0));
  }

  // A long epilogue is written for one row, and loops over sums that wait in memory.
  void finish(const Tile& tile, const ir::Values& sums) {
    constexpr double longest_unrolled = 160;
    const int rows = tile.rows(arrangement_);
    const int vectors = tile.vectors(arrangement_);
    const bool transposes = body_.stores[0].index.coefficient(arrangement_.vector_axis) != 1;
    if (rows == 1 || transposes ||
        instructions_for(body_, roles_.epilogue, {arrangement_, rows, vectors}) <= longest_unrolled) {
      return store_results(tile, sums);
    }
    const Stash waiting = Stash(body_[roles_.sum].dtype, tile.counts, arrangement_)
                              .in_scratch(module_, nest_.partition.tasks())
                              .placed(b_.task(), tile);
    for (int i = 0; i < rows * vectors; ++i) waiting.store(b_, tile, i / vectors, i % vectors, sums[i]);
    b_.loop(0, rows, 1, [&](ir::Value row) {
      Tile line = tile;
      line.origin[arrangement_.row_axis] = tile.origin[arrangement_.row_axis] + row;
      line.counts[arrangement_.row_axis] = 1;
      ir::Values values;
      for (int vector = 0; vector < vectors; ++vector)
        values.push_back(waiting.load(b_, line, 0, vector, arrangement_.lanes));
      store_results(line, values);
    });
  }

  void store_results(const Tile& tile, const ir::Values& sums) {
    std::vector<Point> points = points_of(b_, body_, arrangement_, tile);
    for (std::size_t i = 0; i < points.size(); ++i) points[i].define(roles_.sum, sums[i]);
    evaluate(points, roles_.epilogue);
    for (const Store& store : body_.stores) store_tile(body_, arrangement_, points, store);
  }

  const Nest& nest_;
  const Body& body_;
  const Roles& roles_;
  Arrangement arrangement_;
  ir::Module& module_;
  ir::Builder b_;
  Combination combine_;
  std::optional<Packing> lhs_;
  std::optional<Packing> rhs_;
  std::optional<Stash> partial_sums_;
  std::map<int, Span> spans_;
};

}  // namespace

ir::Module emit(const Nest& nest) {
  ir::Module module;
  module.steps.push_back(ContractionWriter(nest, module).write());
  return module;
}

}  // namespace tensmith::codegen::contraction
