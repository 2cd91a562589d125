#include <algorithm>
#include <span>

#include "codegen/elementwise.h"
#include "codegen/gpu/map_reduce.h"
#include "codegen/gpu/team.h"
#include "ir/lanes.h"

namespace tensmith::codegen::gpu {
namespace {

using map_reduce::Pass;

// A thread first loads for all of its items, so that those loads are under way together.
ir::Function write_map(const MapNest& nest, const Target& target) {
  const auto [axis, lanes, rows, threads, team, unroll, split] = nest.schedule;
  const std::int64_t limit = nest.groups() * threads * unroll;
  const Pass& pass = nest.passes.back();
  ir::Builder b(target, nest.groups(), threads);
  const ir::Value first = b.convert(b.task() * (threads * unroll) + b.convert(b.thread(), i64), counter_for(limit));
  std::vector<std::vector<Point>> items;
  for (int i = 0; i < unroll; ++i) {
    items.push_back(points_of(b, nest.body, nest.tiling.arrangement,
                              nest.parallel.at(Tile(b, nest.body), first + i * threads, limit)));
  }
  for (const ExprId id : pass.varying) {
    for (std::vector<Point>& points : items) evaluate(points, {id});
  }
  for (int i = 0; i < unroll; ++i)
    store_where(nest.parallel.holds(first + i * threads, limit), nest.body, nest.tiling.arrangement, items[i],
                pass.stores);
  return b.finish();
}

// Where the parts of a split reduction leave their shares.
using Shares = std::map<ExprId, ir::Buffer>;

class TeamWriter {
 public:
  TeamWriter(const MapNest& nest, const Target& target, std::int64_t parts)
      : nest_(nest),
        body_(nest.body),
        s_(nest.schedule),
        arrangement_(nest.tiling.arrangement),
        b_(target, nest.groups() * parts, s_.threads),
        team_(b_, s_.threads, s_.team, nest.lanes_are_reduced() ? 1 : nest.teams()),
        member_(b_.convert(nest.lanes_are_reduced() ? b_.thread() % s_.team : b_.thread() / nest.teams(), i64)),
        part_(b_.task() % parts),
        lines_(nest.groups() * nest.teams()),
        line_(b_.convert(
            b_.task() / parts * nest.teams() +
                b_.convert(nest.lanes_are_reduced() ? b_.thread() / s_.team : b_.thread() % nest.teams(), i64),
            counter_for(lines_))),
        outer_(nest.parallel.at(Tile(b_, body_), line_, lines_)),
        result_(points_of(b_, body_, arrangement_, outer_)) {}

  // The state of each anchor is its total, and the part of a float sum that the total has not taken in.
  void sweep(const Pass& pass) {
    evaluate(result_, pass.invariant);
    known_.append_range(pass.invariant);
    ir::Values state;
    for (const ExprId id : pass.anchors)
      state.insert(state.end(), 2, Combination(b_, body_[id]).identity(arrangement_.lanes));
    if (nest_.holds_items()) {
      if (held_.empty()) held_ = items_from(b_.index(0), nest_.steps());
      state = take(pass, held_, state);
    } else {
      state = b_.fold(0, nest_.steps(), s_.unroll, state, [&](ir::Value step, const ir::Values& carried) {
        std::vector<Item> items = items_from(step, s_.unroll);
        return take(pass, items, carried);
      });
    }
    for (std::size_t i = 0; i < pass.anchors.size(); ++i) {
      if (body_[pass.anchors[i]].kind != Kind::reduce) continue;
      const Combination combine(b_, body_[pass.anchors[i]]);
      const ir::Value mine = combine(state[2 * i], state[2 * i + 1]);
      settle(pass.anchors[i], nest_.lanes_are_reduced() ? ir::combine_lanes(b_, mine, combine) : mine);
    }
  }

  void finish(const Pass& last) { store_where(leads(), body_, arrangement_, result_, last.stores); }

  void save_shares(const Pass& pass, const Shares& shares) {
    b_.when(leads(), [&] {
      for (const ExprId id : pass.anchors)
        b_.store(shares.at(id), share_index(part_),
                 to_memory(b_, result_[0].value(id), register_type(body_[id].dtype)));
    });
  }

  // In a fixed order, so each run gives the same bits.
  void join_shares(const Pass& pass, const Shares& shares) {
    for (const ExprId id : pass.anchors) {
      const Combination combine(b_, body_[id]);
      const ir::Value identity = combine.identity(result_lanes());
      const auto add_share = [&](ir::Value first, const ir::Values& sum) {
        const ir::Value part = first + member_;
        const ir::Value stored = b_.load(shares.at(id), share_index(b_.min(part, s_.split - 1)), result_lanes());
        return ir::Values{
            combine(sum[0], b_.select(part < s_.split, from_memory(b_, stored, identity.type.element), identity))};
      };
      settle(id, b_.fold(0, s_.split, s_.team, {identity}, add_share)[0]);
    }
  }

  ir::Function function() { return b_.finish(); }

 private:
  struct Item {
    std::vector<Point> points;
    ir::Value is_inside;
  };

  int result_lanes() const { return nest_.lanes_are_reduced() ? 1 : arrangement_.lanes; }
  ir::Value leads() { return nest_.parallel.holds(line_, lines_) & equal(member_, 0); }
  ir::Value share_index(ir::Value part) {
    return (part * nest_.parallel.count() + b_.min(b_.convert(line_, i64), nest_.parallel.count() - 1)) *
           result_lanes();
  }

  void settle(ExprId anchor, ir::Value mine) {
    result_[0].define(anchor, team_.reduce(Combination(b_, body_[anchor]), mine));
    known_.push_back(anchor);
  }

  std::vector<Item> items_from(ir::Value step, std::int64_t count) {
    const std::int64_t steps = round_up(nest_.steps(), count);
    const std::int64_t limit = s_.split * steps * s_.team;
    const ir::Value first = b_.convert((part_ * steps + step) * s_.team + member_, counter_for(limit));
    std::vector<Item> items;
    for (std::int64_t i = 0; i < count; ++i) {
      const ir::Value item = first + i * s_.team;
      const std::int64_t its_limit = limit - (count - 1 - i) * s_.team;
      items.push_back({points_of(b_, body_, arrangement_, nest_.reduced.at(outer_, item, its_limit)),
                       nest_.reduced.holds(item, its_limit)});
    }
    return items;
  }

  ir::Values take(const Pass& pass, std::vector<Item>& items, ir::Values state) {
    for (Item& item : items) {
      for (const ExprId id : known_) item.points[0].define(id, result_[0].value(id));
    }
    for (const ExprId id : pass.varying) {
      const auto is_axis = [&](ExprId input) { return body_[input].kind == Kind::axis; };
      if (body_[id].kind != Kind::load || !std::ranges::all_of(body_[id].inputs(), is_axis)) continue;
      for (Item& item : items) item.points[0].value(id);
    }
    for (const Kind kind : {Kind::scan, Kind::reduce}) {
      for (std::size_t i = 0; i < pass.anchors.size(); ++i) {
        if (body_[pass.anchors[i]].kind != kind) continue;
        for (Item& item : items) add(pass.anchors[i], item, state[2 * i], state[2 * i + 1]);
        if (!nest_.holds_items()) Combination(b_, body_[pass.anchors[i]]).flush(state[2 * i], state[2 * i + 1]);
      }
    }
    for (Item& item : items)
      store_where(item.is_inside & nest_.parallel.holds(line_, lines_), body_, arrangement_, item.points, pass.stores);
    return state;
  }

  void add(ExprId anchor, Item& item, ir::Value total, ir::Value& part) {
    const Expr& expr = body_[anchor];
    const Combination combine(b_, expr);
    Point& point = item.points[0];
    const int lanes = arrangement_.lanes;
    const ir::Value x = point.vector_value(expr.operands[0]);
    if (expr.kind == Kind::reduce) {
      const ir::Value next =
          expr.operands.size() == 2 ? combine.add_product(part, x, point.value(expr.operands[1])) : combine(part, x);
      part = b_.select(item.is_inside, next, part);
      return;
    }
    const ir::Value local = nest_.lanes_are_reduced() ? ir::prefix_lanes(b_, x, combine.identity(lanes), combine) : x;
    const auto [before, all] = team_.scan(combine, nest_.lanes_are_reduced() ? b_.extract(local, lanes - 1) : local);
    point.define(anchor, combine(total, combine(combine(part, before), local)));
    part = combine(part, all);
  }

  const MapNest& nest_;
  const Body& body_;
  const MapSchedule& s_;
  Arrangement arrangement_;
  ir::Builder b_;
  Team team_;
  ir::Value member_;
  ir::Value part_;
  std::int64_t lines_;
  ir::Value line_;
  Tile outer_;
  std::vector<Point> result_;
  std::vector<ExprId> known_;  // the values of `result_` that items may need
  std::vector<Item> held_;
};

}  // namespace

MapNest::MapNest(const Body& nest_body, const std::vector<Pass>& nest_passes, int row_axis,
                 const MapSchedule& nest_schedule)
    : body(nest_body),
      passes(nest_passes),
      schedule(nest_schedule),
      tiling(
          body,
          {schedule.rows > 1 ? row_axis : body.unit_axis(),
           schedule.lanes > 1 ? static_cast<int>(schedule.axis) : body.unit_axis(), static_cast<int>(schedule.lanes)},
          schedule.rows, 1),
      parallel(body, ending_in(body.parallel, static_cast<int>(schedule.axis)), tiling),
      reduced(body, ending_in(body.reduced, static_cast<int>(schedule.axis)), tiling) {}

ir::Module emit(const MapNest& nest, const Target& target) {
  if (!nest.reduces()) return {.steps = {write_map(nest, target)}};
  const std::span sweeps = std::span(nest.passes).first(nest.passes.size() - 1);
  ir::Module module;
  if (nest.schedule.split == 1) {
    TeamWriter writer(nest, target, 1);
    for (const Pass& pass : sweeps) writer.sweep(pass);
    writer.finish(nest.passes.back());
    module.steps.push_back(writer.function());
    return module;
  }
  Shares shares;
  for (const Pass& pass : nest.passes) {
    const bool last = &pass == &nest.passes.back();
    if (last && pass.stores.empty()) break;
    for (const ExprId id : pass.anchors) {
      shares[id] = module.add_scratch(memory_type(register_type(nest.body[id].dtype)),
                                      nest.schedule.split * nest.parallel.count() * nest.schedule.lanes);
    }
    TeamWriter writer(nest, target, last ? 1 : nest.schedule.split);
    for (const Pass& earlier : std::span(nest.passes.data(), &pass)) writer.join_shares(earlier, shares);
    if (last) {
      writer.finish(pass);
    } else {
      writer.sweep(pass);
      writer.save_shares(pass, shares);
    }
    module.steps.push_back(writer.function());
  }
  return module;
}

}  // namespace tensmith::codegen::gpu
