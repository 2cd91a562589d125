#include "codegen/fft/schedule.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "codegen/cost.h"

namespace tensmith::codegen::fft {
namespace {

// Full vectors count most, and then loads and stores that run along memory.
double fitness_for_lanes(const Lines& lines, int axis) {
  const Body& body = lines.body;
  if (body.is_varying(axis)) return 0;
  double fitness = static_cast<double>(std::min<std::int64_t>(body.extent(axis), lines.lanes_for(body.extent(axis))));
  for (const Reference& reference : body.references()) {
    if (reference.index->coefficient(axis) == 1) fitness *= 1.5;
  }
  return fitness;
}

}  // namespace

Lines::Lines(const Body& kernel, const Target& machine) : body(kernel), target(machine), input_axis(body.reduced[0]) {
  for (ExprId id = 0; id < std::ssize(body.exprs); ++id) {
    if (body[id].kind == Expr::Kind::transform) results.push_back(id);
  }
  const Expr& transform = body[results[0]];
  operands = transform.operands;
  kind = operands.size() == 1 ? Kind::from_real : transform.number == 1 ? Kind::to_real : Kind::complex;
  inverse = transform.op == graph::Op::ifft;
  dtype = transform.dtype;

  lane_axis = body.unit_axis();
  double fittest = 1;
  for (const int axis : body.parallel) {
    if (body.axes[axis].transformed) {
      result_axis = axis;
      continue;
    }
    batch_axes.push_back(axis);
    if (const double fitness = fitness_for_lanes(*this, axis); fitness >= fittest)
      std::tie(lane_axis, fittest) = std::pair{axis, fitness};
  }
  n = std::max(body.extent(input_axis), body.extent(result_axis));

  prologue = body.cone(operands);
  std::vector<ExprId> stored;
  for (const Store& store : body.stores) stored.push_back(store.value);
  epilogue = body.cone(stored, [&](ExprId id) { return body[id].kind == Expr::Kind::transform; });
}

Shape Lines::extents() const {
  Shape all;
  for (const int axis : batch_axes) all.push_back(body.extent(axis));
  all.push_back(n);
  return all;
}

bool Lines::runs_along_memory(int axis) const {
  return std::ranges::any_of(
      body.references(), [&](const Reference& reference) { return body.unit_stride_axis(*reference.index) == axis; });
}

int Lines::lanes_for(std::int64_t count) const {
  return static_cast<int>(
      std::min<std::uint64_t>(std::bit_ceil<std::uint64_t>(count), target.vector_bytes / size_of(dtype)));
}

bool Lines::collides() const {
  return std::ranges::any_of(body.references(), [&](const Reference& reference) {
    const std::int64_t stride = reference.index->coefficient(input_axis) + reference.index->coefficient(result_axis);
    return stride != 0 && stride * size_of(body.arguments[reference.argument].dtype) % (bytes_per_way / 2) == 0;
  });
}

bool Lines::moves_pairs(bool reads) const {
  if (kind != Kind::complex) return reads ? reads_halved() : writes_halved();
  const int axis = reads ? input_axis : result_axis;
  const auto is_plain = [&](ExprId id) {
    const Expr& expr = body[id];
    return expr.kind != Expr::Kind::apply ||
           (!reads && expr.op == graph::Op::multiply && body[expr.operands[1]].kind == Expr::Kind::literal);
  };
  const auto is_pairs = [&](const Reference& reference) {
    const std::int64_t stride = reference.index->coefficient(axis);
    return stride == 0 || (stride == 1 && is_complex(body.arguments[reference.argument].dtype));
  };
  return std::ranges::all_of(reads ? prologue : epilogue, is_plain) && std::ranges::all_of(body.references(), is_pairs);
}

std::int64_t length_of(const Radices& radices) {
  return std::accumulate(radices.begin(), radices.end(), std::int64_t{1}, std::multiplies());
}

std::string Plan::name() const {
  return fmt::format("{}{}{}{}{}", registers > 1 ? "wide:" : "",
                     std::array{"", "rader:", "bluestein:"}.at(static_cast<std::size_t>(method)), fmt::join(outer, "x"),
                     shares_lanes() ? "/" : "", fmt::join(inner, "x"));
}

int lines_at_once(const Lines& lines, const Plan& plan) {
  return plan.shares_lanes() ? 1 : plan.registers * lines.lanes_for(lines.body.extent(lines.lane_axis));
}

Tiling tiling_of(const Lines& lines, const Plan& plan) {
  const int unit = lines.body.unit_axis();
  return {lines.body, {unit, plan.shares_lanes() ? unit : lines.lane_axis, lines_at_once(lines, plan)}, 1, 1};
}

}  // namespace tensmith::codegen::fft
