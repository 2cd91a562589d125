#include "plan/kernel_cost.h"

#include <algorithm>

#include "codegen/cost.h"
#include "codegen/winograd/nest.h"

namespace tensmith::plan {
namespace {

using codegen::axis_bit;
using codegen::AxisSet;
using codegen::Expr;

// How often a value is computed: at each pass of the innermost loop that it varies along. A short axis is unrolled,
// so it repeats only what varies along it.
double evaluations(const codegen::Body& body, AxisSet axes) {
  constexpr std::int64_t longest_unrolled = 4;
  AxisSet enclosing = 0;
  AxisSet repeated = axes;
  for (const std::vector<int>* loops : {&body.parallel, &body.reduced}) {
    for (const int axis : *loops) {
      if (body.extent(axis) > longest_unrolled) enclosing |= axis_bit(axis);
      if ((axes & axis_bit(axis)) != 0) repeated |= enclosing;
    }
  }
  return static_cast<double>(body.volume(repeated));
}

// A contraction computes an operand anew for each block of the other one. Windows are packed along their depth, which
// may not fill a vector; Winograd's patches hold fewer pixels than the windows do.
double operand_evaluations(const codegen::Body& body, const Target& target) {
  constexpr double columns_in_a_block = 128;
  const Expr& sum = *std::ranges::find(body.exprs, Expr::Kind::reduce, &Expr::kind);
  const double columns = codegen::real(body.volume(sum.axes & ~body[sum.operands[0]].axes));
  const double blocks = std::clamp(columns / columns_in_a_block, 2.0, 16.0);
  if (body.reduced.size() < 2) return blocks;
  if (const auto convolution = codegen::winograd::Convolution::find(body, target)) {
    const codegen::contraction::Roles& roles = convolution->roles;
    const bool is_regular = std::ranges::all_of(roles.lhs_work, [&](codegen::ExprId id) {
      return body[id].kind != Expr::Kind::load || std::abs(body[id].index.coefficient(roles.depth_axis)) <= 1;
    });
    return is_regular ? 0.5 / codegen::real(body.volume(codegen::set_of(roles.window_axes))) : blocks;
  }
  const double depth = codegen::real(body.extent(codegen::contraction::depth_axis_of(body)));
  return 2 * blocks * std::max(1.0, target.vector_bytes / (4 * depth));
}

// Extra instructions for a vector of the worst kind of access: one that no choice of vector axis makes regular.
double irregularity(const codegen::Body& body, const codegen::Index& index) {
  constexpr double gather_instructions = 24;
  const std::vector<int>& loops = body.reduced.empty() ? body.parallel : body.reduced;
  return loops.empty() || body.is_affine(index, loops.back()) ? 0 : gather_instructions;
}

// Extra instructions for a choice that is the same in all lanes, and so becomes a branch.
double branching(const codegen::Body& body, const Expr& expr) {
  constexpr double branch_instructions = 2;
  if (expr.kind != Expr::Kind::choose || body.parallel.empty()) return 0;
  return body[expr.operands[0]].varies_along(body.parallel.back()) ? 0 : branch_instructions;
}

// A map is cut at the seams along its long rows, and those choices are gone.
bool is_cut_out(const codegen::Body& body, const Expr& expr) {
  constexpr std::int64_t long_row = 128;
  if (!body.reduced.empty() || body.parallel.empty() || body.extent(body.parallel.back()) < long_row) return false;
  const Expr& condition = expr.kind == Expr::Kind::choose ? body[expr.operands[0]] : expr;
  return condition.kind == Expr::Kind::negative && condition.varies_along(body.parallel.back());
}

}  // namespace

double kernel_cost(const codegen::Body& body, const Target& target) {
  // A launch costs little, but each further kernel must also be compiled and tuned.
  constexpr double launch_cycles = 1000;
  // For each byte that it moves, a GPU has about as many lanes to compute in as the widest CPU.
  if (target.is_gpu()) return kernel_cost(body, {.isa = Isa::avx512, .vector_bytes = 64});
  const bool transforms = std::ranges::contains(body.exprs, Expr::Kind::transform, &Expr::kind);
  const bool contracts = transforms || std::ranges::any_of(body.exprs, [](const Expr& expr) {
                           return expr.kind == Expr::Kind::reduce && expr.operands.size() == 2;
                         });
  const double per_element = contracts && !transforms ? operand_evaluations(body, target) : 2;
  const auto vectors = [&](AxisSet axes, DType dtype) {
    const bool is_operand = (axes & codegen::set_of(body.reduced)) != 0;
    const double count =
        contracts ? static_cast<double>(body.volume(axes)) * (is_operand ? per_element : 1) : evaluations(body, axes);
    return count * std::max(4, size_of(dtype)) / target.vector_bytes;
  };

  double instructions = 0;
  for (const Expr& expr : body.exprs) {
    if (is_cut_out(body, expr)) continue;
    const double extra = expr.kind == Expr::Kind::load ? irregularity(body, expr.index) : branching(body, expr);
    const AxisSet axes = expr.kind == Expr::Kind::reduce ? ~AxisSet{0} : expr.axes;
    instructions += (codegen::instructions_for(body, expr) + extra) * vectors(axes, expr.dtype);
  }
  for (const codegen::Store& store : body.stores) {
    instructions += (1 + irregularity(body, store.index)) * vectors(store.axes, body[store.value].dtype);
  }
  // Both sides of a comparison must meet the same bandwidth, whichever cache their own tensors would fit.
  const double memory =
      codegen::transfer_cycles(codegen::bytes_touched(body), static_cast<double>(target.l3_bytes), target);
  return launch_cycles + memory + instructions / codegen::instructions_per_cycle;
}

}  // namespace tensmith::plan
