#include "codegen/cost.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "codegen/elementwise.h"

namespace tensmith::codegen {
namespace {

double access_instructions(const Body& body, Access access, const Index& index, const TileShape& tile) {
  const int lanes = tile.arrangement.lanes;
  const std::int64_t stride = std::abs(index.coefficient(tile.arrangement.vector_axis));
  switch (access) {
    case Access::uniform: return 1;
    // A vector that is never full is moved in pieces.
    case Access::contiguous: return body.extent(tile.arrangement.vector_axis) < lanes ? 2 : 1;
    case Access::strided: return 2 * static_cast<double>(stride);
    case Access::transposed: {
      const int rows = std::min(tile.rows, lanes);
      if (stride == rows && rows <= lanes / 2) return rows;
      const auto width = static_cast<double>(std::bit_ceil(static_cast<unsigned>(rows)));
      return (2 * lanes + width * (std::log2(width) - 1)) / rows;
    }
    default: return (body.is_affine(index, tile.arrangement.vector_axis) ? 2.5 : 4) * lanes;
  }
}

// A choice along the vectors is settled as the code is written only if one tile spans the axis. Otherwise each vector
// tests its lanes, and the one on the seam takes a mask, which few CPUs have for narrow elements.
double guard_instructions(const Body& body, const Expr& load, const TileShape& tile) {
  const auto [row_axis, vector_axis, lanes] = tile.arrangement;
  const std::int64_t vectors = ceil_div(body.extent(vector_axis), lanes);
  if (load.guard == no_expr || !body[load.guard].varies_along(vector_axis) || vectors <= tile.vectors) return 0;
  return 2 + (size_of(load.dtype) < 4 ? 4.0 * lanes : 2) / real(vectors);
}

double copies_in_tile(AxisSet axes, const TileShape& tile) {
  const auto along = [&](int axis, int count) { return (axes & axis_bit(axis)) != 0 ? count : 1; };
  return along(tile.arrangement.row_axis, tile.rows) * along(tile.arrangement.vector_axis, tile.vectors);
}

}  // namespace

double instructions_for(const Body& body, const Expr& expr) {
  switch (expr.kind) {
    case Expr::Kind::axis:
    case Expr::Kind::literal:
    case Expr::Kind::pair:
    case Expr::Kind::after: return 0;
    case Expr::Kind::quotient:
    case Expr::Kind::checked: return 6;
    case Expr::Kind::coordinate:
    case Expr::Kind::negative: return 2;
    case Expr::Kind::apply: return instruction_count(expr.op, body[expr.operands.back()].dtype);
    default: return 1;
  }
}

double instructions_for(const Body& body, const std::vector<ExprId>& exprs, const TileShape& tile) {
  double total = 0;
  for (const ExprId id : exprs) {
    const Expr& expr = body[id];
    const double each =
        expr.kind == Expr::Kind::load
            ? access_instructions(body, access_of(body, expr, tile.arrangement, tile.rows), expr.index, tile) +
                  guard_instructions(body, expr, tile)
            : instructions_for(body, expr);
    total += each * copies_in_tile(expr.axes, tile);
  }
  return total;
}

double instructions_for(const Body& body, const Store& store, const TileShape& tile) {
  const Access access = access_of(body, store, tile.arrangement, tile.rows);
  const int parts = parts_of(body.arguments[store.argument].dtype);
  return (1 + access_instructions(body, access, store.index, tile)) * parts * copies_in_tile(store.axes, tile);
}

double transfer_cycles(double bytes, double working_set, const Target& target) {
  const auto fits = [&](std::int64_t cache) { return working_set <= static_cast<double>(cache); };
  return bytes / (fits(target.l1_bytes) ? 128 : fits(target.l2_bytes) ? 56 : fits(target.l3_bytes) ? 28 : 10);
}

double bytes_touched(const Body& body) {
  std::vector<std::int64_t> elements(body.arguments.size());
  for (const Reference& reference : body.references()) elements[reference.argument] += body.volume(reference.axes);
  double bytes = 0;
  for (std::size_t i = 0; i < elements.size(); ++i) {
    const Argument& argument = body.arguments[i];
    bytes += static_cast<double>(std::min(elements[i], argument.footprint.size()) * size_of(argument.dtype));
  }
  return bytes;
}

double threaded_cycles(double cycles, std::int64_t tasks, double largest_share, int threads) {
  constexpr double dispatch_cycles = 3000;
  constexpr double task_cycles = 200;
  if (tasks == 1) return cycles;
  return dispatch_cycles + static_cast<double>(ceil_div(tasks, threads)) * (task_cycles + cycles * largest_share);
}

}  // namespace tensmith::codegen
