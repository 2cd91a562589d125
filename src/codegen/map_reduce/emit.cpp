#include <algorithm>
#include <map>
#include <ranges>

#include "base/memory.h"
#include "codegen/map_reduce/accumulators.h"
#include "codegen/map_reduce/nest.h"

namespace tensmith::codegen::map_reduce {
namespace {

using Stashes = std::map<ExprId, Stash>;

// Writes the code for one tile of the parallel axes: its sweeps over the reduced ones, and its own stores.
class TileWriter {
 public:
  TileWriter(ir::Builder& b, const Nest& nest, const Stashes& stashes, const Tile& outer)
      : b_(b),
        nest_(nest),
        body_(nest.body),
        stashes_(stashes),
        outer_(outer),
        results_(points_of(b, body_, nest.arrangement, outer)) {}

  void sweep(const Pass& pass, const std::vector<Span>& spans) {
    evaluate(results_, pass.invariant);
    Accumulators sums(b_, nest_, pass, outer_);
    nest_.may_stop_early(pass) ? sweep_until_found(pass, spans[0], sums) : sweep_in_blocks(pass, spans, sums);
    for (const ExprId id : pass.anchors) {
      if (body_[id].kind != Kind::reduce) continue;
      for (int i = 0; i < std::ssize(results_); ++i) results_[i].define(id, sums.finish(id, i));
    }
  }

  void finish(const Pass& last) {
    if (body_.reduced.empty()) prefetch(last, results_);
    evaluate(results_, last.varying);
    for (const Store& store : last.stores) store_tile(body_, nest_.arrangement, results_, store, streams(store));
  }

  // The tasks of a split reduction hand their shares on through scratch memory.
  void save_share(const Pass& pass) {
    for (const ExprId id : pass.anchors) {
      const Stash mine = share_of(id, b_.task());
      for (Point& point : results_) mine.store(b_, outer_, point.row(), point.vector(), point.value(id));
    }
  }

  void clear_share(const Pass& pass) {
    for (const ExprId id : pass.anchors) {
      for (Point& point : results_) point.define(id, Combination(b_, body_[id]).identity(nest_.arrangement.lanes));
    }
    save_share(pass);
  }

  // For a turned nest: `tile` is one step of a sweep.
  void add_to_share(const Pass& pass, const Tile& tile) {
    evaluate(results_, pass.invariant);
    Accumulators sums(b_, nest_, pass, outer_);
    step(pass, tile, sums);
    for (const ExprId id : pass.anchors) {
      const Combination combine(b_, body_[id]);
      for (const auto& [i, point] : results_ | std::views::enumerate) {
        const ir::Value earlier =
            share_of(id, b_.task()).load(b_, outer_, point.row(), point.vector(), nest_.arrangement.lanes);
        point.define(id, combine(earlier, sums.finish(id, static_cast<int>(i))));
      }
    }
    save_share(pass);
  }

  void join_shares(const Pass& pass) {
    const int lanes = nest_.is_reduced(nest_.arrangement.vector_axis) ? 1 : nest_.arrangement.lanes;
    for (const ExprId id : pass.anchors) {
      const Combination combine(b_, body_[id]);
      const auto add_share = [&](ir::Value task, ir::Values sums) {
        const Stash share = share_of(id, task);
        for (std::size_t i = 0; i < sums.size(); ++i) {
          sums[i] = combine(sums[i], share.load(b_, outer_, results_[i].row(), results_[i].vector(), lanes));
        }
        return sums;
      };
      const ir::Values joined =
          b_.fold(0, nest_.partition.tasks(), 1, ir::Values(results_.size(), combine.identity(lanes)), add_share);
      for (std::size_t i = 0; i < joined.size(); ++i) results_[i].define(id, joined[i]);
    }
  }

 private:
  void sweep_tiles(const Pass& pass, std::span<const Span> loops, const Tile& start, Accumulators& sums) {
    sums.parts() = fold_tiles(b_, body_, loops, nest_.tiling, start, sums.parts(), [&](const Tile& tile, auto parts) {
      sums.parts() = std::move(parts);
      step(pass, tile, sums);
      return sums.parts();
    });
  }

  // The last of the carried values says whether any position is still missing.
  void sweep_until_found(const Pass& pass, const Span& span, Accumulators& sums) {
    const std::int64_t size =
        round_up(std::max<std::int64_t>(512, body_.extent(span.axis) / 64), nest_.tiling[span.axis]);
    const auto state = [&] {
      ir::Values all = sums.parts();
      ir::Value least = sums.finish(pass.anchors[0], 0);
      for (int i = 1; i < std::ssize(results_); ++i) least = b_.min(least, sums.finish(pass.anchors[0], i));
      all.push_back(least < 1);
      return all;
    };
    const auto resume = [&](const ir::Values& all) { sums.parts().assign(all.begin(), all.end() - 1); };
    resume(fold_blocks(b_, body_, span, size, state(), [&](const Span& block, const ir::Values& before) {
      const auto search = [&] {
        resume(before);
        sweep_tiles(pass, {&block, 1}, outer_, sums);
        return state();
      };
      return b_.branch(before.back(), search, [&] { return before; });
    }));
  }

  // Flushes happen between blocks of the outermost loop whose inner loops are short enough.
  void sweep_in_blocks(const Pass& pass, const std::vector<Span>& spans, Accumulators& sums) {
    if (!sums.tiles_between_flushes()) return sweep_tiles(pass, spans, outer_, sums);

    std::int64_t tiles = *sums.tiles_between_flushes();
    auto blocked = spans.end() - 1;
    const auto tiles_along = [&](int axis) { return ceil_div(body_.extent(axis), nest_.tiling[axis]); };
    for (; blocked != spans.begin() && tiles_along(blocked->axis) <= tiles; --blocked)
      tiles /= tiles_along(blocked->axis);

    const auto over_blocks = [&](const Tile& tile, const ir::Values& outer_state) {
      const std::int64_t size = tiles * nest_.tiling[blocked->axis];
      return fold_blocks(b_, body_, *blocked, size, outer_state, [&](const Span& block, const ir::Values& state) {
        std::vector<Span> loops(blocked, spans.end());
        loops[0] = block;
        sums.restore(state);
        sweep_tiles(pass, loops, tile, sums);
        sums.flush();
        return sums.state();
      });
    };
    sums.restore(fold_tiles(b_, body_, {spans.begin(), blocked}, nest_.tiling, outer_, sums.state(), over_blocks));
  }

  void step(const Pass& pass, const Tile& tile, Accumulators& sums) {
    std::vector<Point> points = points_of(b_, body_, nest_.arrangement, tile);
    for (Point& point : points) {
      point.inherit(results_[sums.result_of(point)]);
      for (const ExprId id : pass.restored) {
        const int lanes = body_[id].varies_along(nest_.arrangement.vector_axis) ? nest_.arrangement.lanes : 1;
        point.define(id, kept(id).load(b_, tile, point.row(), point.vector(), lanes));
      }
    }
    prefetch(pass, points);

    const auto is_scan = [&](ExprId id) { return body_[id].kind == Kind::scan; };
    if (std::ranges::none_of(pass.anchors, is_scan)) evaluate(points, pass.varying);
    for (const bool scans : {true, false}) {
      for (const ExprId id : pass.anchors) {
        if (is_scan(id) == scans) sums.add(id, points);
      }
    }
    for (const ExprId id : pass.saved) {
      // A value can come out as a scalar though it may vary, and the later pass loads a whole vector.
      const bool varies = body_[id].varies_along(nest_.arrangement.vector_axis);
      for (Point& point : points) {
        kept(id).store(b_, tile, point.row(), point.vector(), varies ? point.vector_value(id) : point.value(id));
      }
    }
    for (const Store& store : pass.stores) store_tile(body_, nest_.arrangement, points, store, streams(store));
  }

  Stash share_of(ExprId id, ir::Value task) const { return stashes_.at(id).placed(task, Tile(b_, body_)); }
  Stash kept(ExprId id) const { return stashes_.at(id).placed(b_.task(), outer_); }

  bool streams(const Store& store) const { return nest_.schedule.stream != 0 && body_.is_everywhere(store.axes); }

  // Of several sweeps only the first reads memory, so the second fetches for the next tile. A lone one looks ahead.
  // At level 2, the lines that will be written are fetched too.
  void prefetch(const Pass& pass, std::vector<Point>& points) {
    constexpr std::int64_t bytes_ahead = 1024;
    constexpr std::int64_t tiles_ahead = 4;
    const bool several = nest_.passes.size() > 2 && !body_.parallel.empty();
    if (nest_.schedule.prefetch == 0 || (several && &pass != &nest_.passes[1])) return;
    const auto [row_axis, vector_axis, lanes] = nest_.arrangement;
    const int axis = (several || body_.reduced.empty() || nest_.is_turned() ? body_.parallel : body_.reduced).back();

    for (const Reference& reference : body_.references()) {
      if (reference.is_store && (nest_.schedule.prefetch < 2 || nest_.schedule.stream != 0)) continue;
      const bool is_plain = std::ranges::all_of(reference.index->terms,
                                                [&](const auto& term) { return body_[term.expr].kind == Kind::axis; });
      if (!is_plain || !body_.is_everywhere(reference.axes) || reference.index->coefficient(vector_axis) != 1) continue;
      const int bytes = size_of(body_.arguments[reference.argument].dtype);
      std::int64_t steps = several ? (reference.is_store ? 0 : nest_.tiling[axis]) : tiles_ahead * nest_.tiling[axis];
      if (!several && axis == vector_axis) steps = bytes_ahead / bytes;
      for (Point& point : points) {
        if (point.vector() * lanes * bytes % cache_line_bytes == 0) point.prefetch(reference, axis, steps);
      }
    }
  }

  ir::Builder& b_;
  const Nest& nest_;
  const Body& body_;
  const Stashes& stashes_;
  const Tile& outer_;
  std::vector<Point> results_;
};

// Each task takes some tiles of the parallel axes through all passes.
ir::Module emit_whole(const Nest& nest, const Target& target) {
  ir::Module module;
  Stashes stashes;
  for (const Pass& pass : nest.passes) {
    for (const ExprId id : pass.saved)
      stashes.emplace(id, nest.stash_for(id).in_scratch(module, nest.partition.tasks()));
  }
  ir::Builder b(target, nest.partition.tasks());
  for_each_tile(b, nest.body, nest.partition.spans(b), nest.tiling, Tile(b, nest.body), [&](const Tile& outer) {
    TileWriter writer(b, nest, stashes, outer);
    for (const Pass& pass : std::span(nest.passes).first(nest.passes.size() - 1)) {
      writer.sweep(pass, whole_spans(b, nest.body, nest.body.reduced));
    }
    writer.finish(nest.passes.back());
  });
  module.steps.push_back(b.finish());
  return module;
}

// Takes a few rows at a time across all columns, and so reads memory in order.
void sweep_turned(ir::Builder& b, const Nest& nest, const Stashes& shares) {
  const Body& body = nest.body;
  std::vector<Span> spans = nest.partition.spans(b);
  spans.append_range(whole_spans(b, body, body.parallel));
  for_each_tile(b, body, spans, nest.tiling, Tile(b, body), [&](const Tile& tile) {
    Tile outer = tile;
    for (const int axis : body.reduced) std::tie(outer.origin[axis], outer.counts[axis]) = std::pair{b.index(0), 1};
    TileWriter(b, nest, shares, outer).add_to_share(nest.passes[0], tile);
  });
}

// Each pass is a step of its own, in which each task sweeps a part of the reduced axes.
ir::Module emit_split(const Nest& nest, const Target& target) {
  const Body& body = nest.body;
  ir::Module module;
  Stashes shares;
  for (const Pass& pass : nest.passes) {
    const bool last = &pass == &nest.passes.back();
    if (last && pass.stores.empty()) break;
    for (const ExprId id : pass.anchors) {
      Stash share(body[id].dtype, box_over(body, set_of(body.parallel)), nest.arrangement);
      shares.emplace(id, share.in_scratch(module, nest.partition.tasks()));
    }
    ir::Builder b(target, last ? 1 : nest.partition.tasks());
    for_each_tile(b, body, whole_spans(b, body, body.parallel), nest.tiling, Tile(b, body), [&](const Tile& outer) {
      TileWriter writer(b, nest, shares, outer);
      for (const Pass& earlier : std::span(nest.passes.data(), &pass)) writer.join_shares(earlier);
      if (last) return writer.finish(pass);
      if (nest.is_turned()) return writer.clear_share(pass);
      writer.sweep(pass, nest.partition.spans(b));
      writer.save_share(pass);
    });
    if (nest.is_turned() && !last) sweep_turned(b, nest, shares);
    module.steps.push_back(b.finish());
  }
  return module;
}

}  // namespace

ir::Module emit(const Nest& nest, const Target& target) {
  ir::Module module = nest.schedule.split != 0 ? emit_split(nest, target) : emit_whole(nest, target);
  module.keeps_order = nest.schedule.wide > 1;
  return module;
}

}  // namespace tensmith::codegen::map_reduce
