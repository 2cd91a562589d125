#include "codegen/body_builder.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace tensmith::codegen {
namespace {

std::int64_t floor_div(std::int64_t value, std::int64_t divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}

std::vector<Index*> indices_of(Body& body) {
  std::vector<Index*> indices;
  for (Expr& expr : body.exprs) {
    if (!expr.index.terms.empty()) indices.push_back(&expr.index);
  }
  for (Store& store : body.stores) indices.push_back(&store.index);
  return indices;
}

}  // namespace

BodyBuilder::BodyBuilder(std::vector<Axis> axes, AxisSet splittable, std::int64_t length) : splittable_(splittable) {
  body_.length = length;
  body_.axes = std::move(axes);
  body_.axes.emplace_back();
  for (int axis = 0; axis <= body_.unit_axis(); ++axis) {
    body_.exprs.push_back({.kind = Expr::Kind::axis, .number = axis, .axes = axis_bit(axis)});
  }
}

ExprId BodyBuilder::add(Expr expr) {
  if (expr.kind == Expr::Kind::reduce || expr.kind == Expr::Kind::scan || expr.kind == Expr::Kind::transform) {
    for (int axis = 0; axis < body_.unit_axis(); ++axis) {
      if (expr.kind == Expr::Kind::scan || !body_.axes[axis].reduced) expr.axes |= axis_bit(axis);
    }
  } else {
    for (const ExprId operand : expr.operands) expr.axes |= body_[operand].axes;
    for (const Index::Term& term : expr.index.terms) expr.axes |= body_[term.expr].axes;
  }
  const auto [entry, is_new] = shared_.try_emplace(expr, static_cast<ExprId>(size()));
  if (is_new) body_.exprs.push_back(std::move(expr));
  return entry->second;
}

BodyBuilder::Range BodyBuilder::range(const Index& index) const {
  Range total{index.offset, index.offset};
  for (const auto& [id, coefficient] : index.terms) {
    const Expr& term = body_[id];
    const std::int64_t most = term.kind == Expr::Kind::axis      ? body_.extent(id) - 1
                              : term.kind == Expr::Kind::checked ? term.number - 1
                                                                 : range(term.index).most / term.number;
    (coefficient < 0 ? total.least : total.most) += coefficient * most;
  }
  return total;
}

Index BodyBuilder::divide(const Index& index, std::int64_t divisor) {
  Index quotient;
  Index rest{index.offset};
  for (const auto& [id, coefficient] : index.terms) {
    if (coefficient % divisor == 0) {
      quotient.terms.push_back({id, coefficient / divisor});
    } else {
      rest.terms.push_back({id, coefficient});
    }
  }
  quotient.offset = floor_div(range(rest).least, divisor);
  rest.offset -= quotient.offset * divisor;
  if (range(rest).most < divisor) return quotient;

  const ExprId division = add({.kind = Expr::Kind::quotient, .index = rest, .number = divisor});
  for (const auto& [id, coefficient] : rest.terms) {
    if (id >= body_.unit_axis() || (splittable_ & axis_bit(id)) == 0 || divisor % coefficient != 0) continue;
    const std::int64_t factor = divisor / std::abs(coefficient);
    if (factor < body_.extent(id) && body_.extent(id) % factor == 0 && !varies_with(factor, body_.length))
      splits_.try_emplace(division, id, factor);
  }
  return quotient.add({0, {{division, 1}}});
}

std::optional<BodyBuilder::Split> BodyBuilder::suggested_split() const {
  return splits_.empty() ? std::nullopt : std::optional(splits_.begin()->second);
}

void BodyBuilder::forget_idle_splits(const std::vector<Store>& stores) {
  if (splits_.empty()) return;
  const std::vector<ExprId> needed = needed_by(stores);
  std::erase_if(splits_, [&](const auto& entry) { return !std::ranges::binary_search(needed, entry.first); });
}

Body BodyBuilder::finish(std::vector<Argument> arguments, std::vector<Store> stores) && {
  body_.arguments = std::move(arguments);
  body_.stores = std::move(stores);
  drop_unused();
  for (const Index* index : indices_of(body_)) {
    const auto [least, most] = range(*index);
    body_.narrow_indices &= std::max(-least, most) < std::numeric_limits<std::int32_t>::max() / 2;
  }
  join_axes();
  order_loops();
  return std::move(body_);
}

std::vector<ExprId> BodyBuilder::needed_by(const std::vector<Store>& stores) const {
  std::vector<ExprId> roots;
  for (int axis = 0; axis <= body_.unit_axis(); ++axis) roots.push_back(axis);
  for (const Store& store : stores) {
    roots.push_back(store.value);
    for (const Index::Term& term : store.index.terms) roots.push_back(term.expr);
  }
  return body_.cone(roots);
}

void BodyBuilder::drop_unused() {
  std::vector<ExprId> new_id(size(), no_expr);
  std::vector<Expr> kept;
  for (const ExprId id : needed_by(body_.stores)) {
    new_id[id] = static_cast<ExprId>(kept.size());
    Expr& expr = kept.emplace_back(std::move(body_.exprs[id]));
    for (ExprId& operand : expr.operands) operand = new_id[operand];
    if (expr.guard != no_expr) expr.guard = new_id[expr.guard];
  }
  body_.exprs = std::move(kept);
  for (Store& store : body_.stores) store.value = new_id[store.value];
  for (Index* index : indices_of(body_)) {
    for (Index::Term& term : index->terms) term.expr = new_id[term.expr];
  }
}

// The inner axis takes over the outer one's extent, and the outer one is left with nothing to do.
void BodyBuilder::join_axes() {
  const std::vector<Index*> indices = indices_of(body_);
  const bool keeps_taps = body_.allows_winograd();
  const auto try_join = [&](int outer, int inner) {
    Axis& from = body_.axes[outer];
    Axis& into = body_.axes[inner];
    if (outer == inner || from.extent == 1 || into.extent == 1 || from.reduced != into.reduced) return false;
    if (body_.is_varying(inner) || from.transformed || into.transformed || (from.reduced && keeps_taps)) return false;
    for (const Index* index : indices) {
      if (index->coefficient(outer) != index->coefficient(inner) * into.extent) return false;
    }
    for (Index* index : indices)
      std::erase_if(index->terms, [&](const Index::Term& term) { return term.expr == outer; });
    into.extent *= std::exchange(from.extent, 1);
    return true;
  };
  for (int inner = 0; inner < body_.unit_axis(); ++inner) {
    for (int outer = 0; outer < body_.unit_axis(); ++outer) {
      if (try_join(outer, inner)) outer = -1;
    }
  }
}

// An axis is placed by its stride in the largest access that moves along it. Stores win ties.
void BodyBuilder::order_loops() {
  std::vector<std::pair<std::int64_t, std::int64_t>> volume_and_stride(body_.axes.size());
  for (const Reference& reference : body_.references()) {
    const std::int64_t volume = body_.volume(reference.axes);
    for (int axis = 0; axis < body_.unit_axis(); ++axis) {
      const std::int64_t stride = std::abs(reference.index->coefficient(axis));
      if (stride != 0 && volume > volume_and_stride[axis].first) volume_and_stride[axis] = {volume, stride};
    }
  }
  for (int axis = 0; axis < body_.unit_axis(); ++axis) {
    if (body_.extent(axis) > 1) (body_.axes[axis].reduced ? body_.reduced : body_.parallel).push_back(axis);
  }
  for (std::vector<int>* loops : {&body_.parallel, &body_.reduced}) {
    std::ranges::sort(*loops, {}, [&](int axis) { return std::pair{-volume_and_stride[axis].second, axis}; });
  }
}

}  // namespace tensmith::codegen
