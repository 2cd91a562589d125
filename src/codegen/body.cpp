#include "codegen/body.h"

#include <algorithm>

namespace tensmith::codegen {

std::int64_t Index::coefficient(ExprId expr) const {
  const auto found = std::ranges::find(terms, expr, &Term::expr);
  return found == terms.end() ? 0 : found->coefficient;
}

Index& Index::add(const Index& other, std::int64_t scale) {
  offset += scale * other.offset;
  for (const auto& [expr, factor] : other.terms) {
    auto place = std::ranges::lower_bound(terms, expr, {}, &Term::expr);
    if (place == terms.end() || place->expr != expr) place = terms.insert(place, {expr, 0});
    place->coefficient += scale * factor;
    if (place->coefficient == 0) terms.erase(place);
  }
  return *this;
}

std::vector<ExprId> Expr::inputs() const {
  std::vector<ExprId> all = operands;
  for (const Index::Term& term : index.terms) all.push_back(term.expr);
  if (guard != no_expr) all.push_back(guard);
  return all;
}

std::int64_t Body::volume(AxisSet set) const {
  std::int64_t points = 1;
  for (int axis = 0; axis < unit_axis(); ++axis) {
    if ((set & axis_bit(axis)) != 0) points *= extent(axis);
  }
  return points;
}

bool Body::allows_winograd() const {
  return std::ranges::any_of(
      exprs, [](const Expr& expr) { return expr.kind == Kind::reduce && expr.number == graph::by_patches; });
}

Shape Body::loop_extents() const {
  Shape extents;
  for (const std::vector<int>* loops : {&parallel, &reduced}) {
    for (const int axis : *loops) extents.push_back(extent(axis));
  }
  return extents;
}

std::vector<Reference> Body::references() const {
  std::vector<Reference> all;
  all.reserve(arguments.size());
  for (const Store& store : stores) all.push_back({store.argument, &store.index, store.axes, true});
  for (const Expr& expr : exprs) {
    if (expr.kind == Expr::Kind::load) all.push_back({expr.number, &expr.index, expr.axes, false});
  }
  return all;
}

std::optional<int> Body::unit_stride_axis(const Index& index, std::int64_t widest) const {
  for (std::int64_t step = 1; step <= widest; ++step) {
    for (const auto& [id, coefficient] : index.terms) {
      if (id < unit_axis() && std::abs(coefficient) == step) return id;
    }
  }
  return {};
}

bool Body::is_affine(const Index& index, int axis) const {
  return std::ranges::none_of(
      index.terms, [&](const Index::Term& term) { return term.expr != axis && (*this)[term.expr].varies_along(axis); });
}

std::vector<ExprId> Body::cone(const std::vector<ExprId>& roots, const std::function<bool(ExprId)>& stop) const {
  std::vector<bool> needed(exprs.size());
  for (const ExprId root : roots) needed[root] = true;
  std::vector<ExprId> found;
  for (auto id = static_cast<ExprId>(exprs.size()) - 1; id >= 0; --id) {
    if (!needed[id]) continue;
    found.push_back(id);
    if (stop && stop(id)) continue;
    for (const ExprId input : (*this)[id].inputs()) needed[input] = true;
  }
  std::ranges::reverse(found);
  return found;
}

AxisSet set_of(const std::vector<int>& axes) {
  AxisSet set = 0;
  for (const int axis : axes) set |= axis_bit(axis);
  return set;
}

}  // namespace tensmith::codegen
