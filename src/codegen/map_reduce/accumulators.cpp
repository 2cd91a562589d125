#include "codegen/map_reduce/accumulators.h"

#include <algorithm>

#include "ir/lanes.h"

namespace tensmith::codegen::map_reduce {

int chains_for(std::int64_t results, std::int64_t points_per_result) {
  constexpr int enough = 8;
  return static_cast<int>(std::min(points_per_result, ceil_div(enough, results)));
}

Accumulators::Accumulators(ir::Builder& b, const Nest& nest, const Pass& pass, const Tile& outer)
    : b_(b),
      nest_(nest),
      pass_(pass),
      rows_reduced_(nest.is_reduced(nest.arrangement.row_axis)),
      vectors_reduced_(nest.is_reduced(nest.arrangement.vector_axis)),
      outer_vectors_(outer.vectors(nest.arrangement)),
      results_(outer.rows(nest.arrangement) * outer_vectors_) {
  constexpr std::int64_t longest_chain = 32;
  const Body& body = nest.body;
  const std::int64_t points = (rows_reduced_ ? nest.schedule.rows : 1) * (vectors_reduced_ ? nest.schedule.unroll : 1);
  chains_ = nest.is_turned() ? 1 : chains_for(results_ * nest.schedule.wide, points);
  for (const ExprId anchor : pass.anchors) {
    parts_.insert(parts_.end(), std::size_t{1} * results_ * chains_,
                  Combination(b, body[anchor]).identity(nest.arrangement.lanes));
  }

  std::int64_t tiles = 1;
  for (const int axis : body.reduced) tiles *= ceil_div(body.extent(axis), nest.tiling[axis]);
  const std::int64_t between = ceil_div(longest_chain * chains_, points);
  if (!nest.is_turned() && tiles > 2 * between &&
      std::ranges::any_of(pass.anchors, [&](ExprId id) { return is_float_sum(body[id]); })) {
    tiles_between_flushes_ = between;
    totals_ = parts_;
  }
}

int Accumulators::result_of(const Point& point) const {
  return (rows_reduced_ ? 0 : point.row()) * outer_vectors_ + (vectors_reduced_ ? 0 : point.vector());
}

ir::Values Accumulators::state() const {
  ir::Values all = parts_;
  all.append_range(totals_);
  return all;
}

void Accumulators::restore(const ir::Values& state) {
  const auto boundary = state.begin() + std::ssize(parts_);
  parts_.assign(state.begin(), boundary);
  totals_.assign(boundary, state.end());
}

std::size_t Accumulators::first_slot(ExprId anchor, int result) const {
  return ((std::ranges::find(pass_.anchors, anchor) - pass_.anchors.begin()) * results_ + result) * chains_;
}

void Accumulators::add(ExprId anchor, std::vector<Point>& points) {
  const Expr& expr = nest_.body[anchor];
  const Combination combine(b_, expr);
  std::vector<int> seen(results_);
  for (Point& point : points) {
    if (expr.kind == Expr::Kind::scan) {
      add_to_scan(combine, anchor, point);
      continue;
    }
    const int result = result_of(point);
    ir::Value& part = parts_[first_slot(anchor, result) + seen[result]++ % chains_];
    const ir::Value x = point.vector_value(expr.operands[0]);
    const ir::Value next =
        expr.operands.size() == 2 ? combine.add_product(part, x, point.value(expr.operands[1])) : combine(part, x);
    part = vectors_reduced_ ? b_.select(point.mask(), next, part) : next;
  }
}

// Along the vectors, the running value is the same in all lanes. Lanes past the end come last, and so do no harm.
void Accumulators::add_to_scan(const Combination& combine, ExprId anchor, Point& point) {
  const int lanes = nest_.arrangement.lanes;
  const std::size_t slot = first_slot(anchor, result_of(point));
  ir::Value local = point.vector_value(nest_.body[anchor].operands[0]);
  if (vectors_reduced_) local = ir::prefix_lanes(b_, local, combine.identity(lanes), combine);
  const ir::Value here = combine(parts_[slot], local);
  parts_[slot] =
      vectors_reduced_ ? combine(parts_[slot], b_.shuffle(local, local, lanes, [&](int) { return lanes - 1; })) : here;
  point.define(anchor, totals_.empty() ? here : combine(totals_[slot], here));
}

void Accumulators::flush() {
  for (const ExprId anchor : pass_.anchors) {
    const Combination combine(b_, nest_.body[anchor]);
    for (std::size_t slot = first_slot(anchor, 0); slot < first_slot(anchor, results_); ++slot) {
      combine.flush(totals_[slot], parts_[slot]);
    }
  }
}

ir::Value Accumulators::finish(ExprId anchor, int result) const {
  const Combination combine(b_, nest_.body[anchor]);
  ir::Values chains;
  for (std::size_t slot = first_slot(anchor, result); slot < first_slot(anchor, result + 1); ++slot) {
    chains.push_back(totals_.empty() ? parts_[slot] : combine(totals_[slot], parts_[slot]));
  }
  const ir::Value vector = ir::combine_all(std::move(chains), combine);
  return vectors_reduced_ ? ir::combine_lanes(b_, vector, combine) : vector;
}

}  // namespace tensmith::codegen::map_reduce
