#include "codegen/map_reduce/passes.h"

#include <algorithm>

#include "codegen/cost.h"

namespace tensmith::codegen::map_reduce {
namespace {

// Puts each reduction and store into the first pass in which all that it needs is known.
std::vector<Pass> assign_passes(const Body& body) {
  std::vector<Pass> passes;
  const auto pass = [&](std::size_t number) -> Pass& {
    passes.resize(std::max(passes.size(), number + 1));
    return passes[number];
  };
  std::vector<std::size_t> ready(body.exprs.size());
  for (ExprId id = 0; id < std::ssize(body.exprs); ++id) {
    for (const ExprId input : body[id].inputs()) ready[id] = std::max(ready[id], ready[input]);
    if (body[id].kind == Kind::reduce) pass(ready[id]++).anchors.push_back(id);
  }
  Pass last;
  for (const Store& store : body.stores) {
    ((store.axes & set_of(body.reduced)) != 0 ? pass(ready[store.value]) : last).stores.push_back(store);
  }
  passes.push_back(std::move(last));
  return passes;
}

std::vector<ExprId> roots_of(const Body& body, const Pass& pass) {
  std::vector<ExprId> roots;
  for (const ExprId id : pass.anchors) roots.append_range(body[id].operands);
  for (const Store& store : pass.stores) roots.push_back(store.value);
  return roots;
}

// Whether a value takes longer to compute again than to store and load. Shared inputs count twice, which is near
// enough.
std::vector<bool> find_costly(const Body& body, AxisSet swept) {
  constexpr double store_and_load = 2.5;
  std::vector<double> cost(body.exprs.size());
  std::vector<bool> costly(body.exprs.size());
  for (ExprId id = 0; id < std::ssize(body.exprs); ++id) {
    const Expr& expr = body[id];
    if ((expr.axes & swept) == 0) continue;
    cost[id] = instructions_for(body, expr);
    for (const ExprId input : expr.inputs()) cost[id] += cost[input];
    const bool is_value = expr.kind == Kind::apply || expr.kind == Kind::choose || expr.kind == Kind::after;
    costly[id] = is_value && cost[id] > store_and_load;
  }
  return costly;
}

}  // namespace

std::vector<Pass> passes_of(const Body& body, bool keep) {
  std::vector<Pass> passes = assign_passes(body);
  const AxisSet swept = set_of(body.reduced);
  const std::vector<bool> costly = find_costly(body, swept);
  std::vector<Pass*> computed_by(body.exprs.size());

  for (Pass& pass : passes) {
    const bool sweeps = &pass != &passes.back();
    const auto is_invariant = [&](ExprId id) { return sweeps && (body[id].axes & swept) == 0; };
    const auto is_kept = [&](ExprId id) { return keep && costly[id] && computed_by[id] != nullptr; };
    const auto is_given = [&](ExprId id) { return body[id].kind == Kind::reduce || is_invariant(id) || is_kept(id); };

    std::vector<ExprId> roots = roots_of(body, pass);
    for (const ExprId id : body.cone(roots, is_given)) {
      if (is_kept(id)) {
        pass.restored.push_back(id);
        if (!std::ranges::contains(computed_by[id]->saved, id)) computed_by[id]->saved.push_back(id);
      } else if (!is_given(id)) {
        pass.work.push_back(id);
        if (body[id].kind != Kind::scan) continue;
        pass.anchors.push_back(id);
        roots.push_back(id);
      }
    }
    for (const ExprId id : body.cone(roots, [&](ExprId at) { return is_given(at) || body[at].kind == Kind::choose; })) {
      if (body[id].kind == Kind::axis || body[id].kind == Kind::reduce || is_kept(id)) continue;
      (is_invariant(id) ? pass.invariant : pass.varying).push_back(id);
    }
    for (const ExprId id : pass.varying) computed_by[id] = &pass;
  }
  return passes;
}

}  // namespace tensmith::codegen::map_reduce
