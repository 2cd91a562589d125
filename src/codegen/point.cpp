#include "codegen/point.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/error.h"
#include "base/memory.h"
#include "codegen/elementwise.h"
#include "ir/lanes.h"

namespace tensmith::codegen {
namespace {

// As in `image / 255`.
bool scales_bytes(const Body& body, const Expr& expr) {
  if (expr.op != graph::Op::divide || expr.dtype != f32 || body[expr.operands[1]].kind != Kind::literal) return false;
  const Expr& dividend = body[expr.operands[0]];
  return dividend.kind == Kind::apply && dividend.op == graph::Op::cast &&
         size_of(body[dividend.operands[0]].dtype) == 1;
}

}  // namespace

Access access_of(const Body& body, const Expr& load, const Arrangement& arrangement, int rows) {
  constexpr std::int64_t widest_shuffled_stride = 8;
  const auto [row_axis, vector_axis, lanes] = arrangement;
  if (!load.varies_along(vector_axis)) return Access::uniform;
  if (!body.is_affine(load.index, vector_axis)) return Access::gathered;
  const std::int64_t stride = load.index.coefficient(vector_axis);
  if (stride == 1) return Access::contiguous;
  if (std::abs(stride) <= std::min<std::int64_t>(widest_shuffled_stride, lanes / 2 + 1)) return Access::strided;
  // A transposed block is read for all lanes and rows.
  const AxisSet guarded = load.guard == no_expr ? 0 : body[load.guard].axes;
  if ((guarded & axis_bit(vector_axis)) != 0) return Access::gathered;
  const bool rows_adjoin = load.index.coefficient(row_axis) == 1 && body.is_affine(load.index, row_axis);
  return rows_adjoin && rows > 1 && (guarded & axis_bit(row_axis)) == 0 ? Access::transposed : Access::gathered;
}

Access access_of(const Body& body, const Store& store, const Arrangement& arrangement, int rows) {
  const auto [row_axis, vector_axis, lanes] = arrangement;
  if ((store.axes & axis_bit(vector_axis)) == 0) return Access::uniform;
  if (!body.is_affine(store.index, vector_axis)) return Access::gathered;
  if (store.index.coefficient(vector_axis) == 1) return Access::contiguous;
  const bool rows_adjoin = store.index.coefficient(row_axis) == 1 && body.is_affine(store.index, row_axis);
  return rows_adjoin && rows > 1 ? Access::transposed : Access::gathered;
}

int lanes_along(const Body& body, int axis, const Target& target) {
  // Where one tile spans the axis, its choices are constants.
  constexpr std::int64_t longest_spanned = 64;
  int widest = 1;
  for (const Expr& expr : body.exprs) {
    if (!expr.varies_along(axis) || expr.kind == Kind::axis) continue;
    if (expr.kind == Kind::negative && body.extent(axis) <= longest_spanned) continue;
    const bool is_index = expr.kind == Kind::quotient || expr.kind == Kind::checked || expr.kind == Kind::negative;
    widest = std::max(widest, is_index ? 4 : size_of(register_type(expr.dtype)));
  }
  for (const Store& store : body.stores) {
    if ((store.axes & axis_bit(axis)) != 0) widest = std::max(widest, size_of(body[store.value].dtype));
  }
  const auto extent = static_cast<std::uint64_t>(std::max<std::int64_t>(body.extent(axis), 2));
  return static_cast<int>(std::min<std::uint64_t>(target.vector_bytes / widest, std::bit_ceil(extent)));
}

Point::Point(ir::Builder& b, const Body& body, const Arrangement& arrangement, const Tile& tile, int row, int vector)
    : b_(b),
      body_(body),
      arrangement_(arrangement),
      row_(row),
      rows_(tile.rows(arrangement)),
      vector_(vector),
      lanes_inside_(tile.lanes_inside),
      coordinates_(tile.origin),
      outermost_first_(tile.outermost_first()),
      values_(body.exprs.size()) {
  const std::int64_t skipped = std::int64_t{vector} * arrangement.lanes;
  active_ = static_cast<int>(std::min<std::int64_t>(arrangement.lanes, tile.counts[arrangement.vector_axis] - skipped));
  coordinates_[arrangement.row_axis] = coordinates_[arrangement.row_axis] + row;
  coordinates_[arrangement.vector_axis] = coordinates_[arrangement.vector_axis] + skipped;
}

ir::Value Point::mask() const {
  if (is_ragged()) return b_.ramp({i32, arrangement_.lanes}) < b_.convert(lanes_inside_, i32);
  return b_.first_lanes(active_, arrangement_.lanes);
}

ir::Value Point::value(ExprId id) {
  if (!values_[id]) values_[id] = compute(body_[id]);
  return values_[id];
}

// A scatter reads its own output.
ir::Buffer Point::buffer(std::int64_t argument, bool reads) const {
  const bool read_only = reads && argument < body_.stores[0].argument;
  return {ir::Buffer::Space::argument, argument, memory_type(part_of(body_.arguments[argument].dtype)), read_only};
}

Point::Address Point::address(const Index& elements, int parts) {
  const Index index = Index{}.add(elements, parts);
  Address at{b_.index(index.offset), index.coefficient(arrangement_.vector_axis)};
  for (const int axis : outermost_first_) at.first = at.first + coordinates_[axis] * index.coefficient(axis);
  for (const auto& [id, coefficient] : index.terms) {
    if (body_[id].kind == Kind::axis) continue;
    const ir::Value term = value(id);
    if (term.type.lanes == 1) {
      at.first = at.first + b_.convert(term, i64) * coefficient;
    } else {
      const ir::Value scaled = b_.convert(term, body_.narrow_indices ? i32 : i64) * coefficient;
      at.scattered = at.scattered ? at.scattered + scaled : scaled;
    }
  }
  return at;
}

// The index in each lane, or as a scalar if it is the same in all.
ir::Value Point::spread(const Address& at) {
  if (at.stride == 0 && !at.scattered) return at.first;
  const ir::Type type{body_.narrow_indices ? i32 : i64, arrangement_.lanes};
  const ir::Value affine = b_.convert(at.first, type.element) + b_.ramp(type, at.stride);
  return at.scattered ? affine + at.scattered : affine;
}

// A guard that is the same in all lanes has become a branch around this code.
bool Point::is_guarded(const Expr& expr) const {
  return lanes_differ_ && expr.guard != no_expr && body_[expr.guard].varies_along(arrangement_.vector_axis);
}

ir::Value Point::wanted_lanes(const Expr& expr) { return is_guarded(expr) ? mask() & value(expr.guard) : mask(); }

ir::Value Point::compute(const Expr& expr) {
  switch (expr.kind) {
    case Kind::quotient: {
      const ir::Value dividend = spread(address(expr.index));
      return b_.convert(dividend, dividend.type.element == i32 ? u32 : u64) / expr.number;
    }
    case Kind::checked: return check(expr);
    case Kind::literal: {
      const auto bits = static_cast<std::uint64_t>(expr.number);
      return from_memory(b_, b_.constant_bits({memory_type(expr.dtype)}, {bits}), expr.dtype);
    }
    case Kind::coordinate: {
      const Address at = address(expr.index);
      if (at.stride == 0 || at.scattered) return b_.convert(spread(at), expr.dtype);
      // The vectors of a row share one broadcast.
      const std::int64_t skipped = at.stride * vector_ * arrangement_.lanes;
      const ir::Type type{expr.dtype, arrangement_.lanes};
      return b_.convert(at.first - skipped, expr.dtype) + (b_.ramp(type, at.stride) + skipped);
    }
    case Kind::negative: return spread(address(expr.index)) < 0;
    case Kind::load: return from_memory(b_, load(expr), expr.dtype);
    case Kind::apply: {
      if (scales_bytes(body_, expr)) {
        const auto bits = static_cast<std::uint32_t>(body_[expr.operands[1]].number);
        return divide_byte(b_, value(expr.operands[0]), std::bit_cast<float>(bits));
      }
      ir::Values operands;
      for (const ExprId operand : expr.operands) operands.push_back(value(operand));
      return apply_elementwise(b_, expr.op, body_[expr.operands.back()].dtype, expr.dtype, operands);
    }
    case Kind::pair:
    case Kind::after: value(expr.operands[0]); return value(expr.operands[1]);
    case Kind::choose: return choose(expr);
    default: bug("a generator has not defined a value that it must supply");
  }
}

ir::Value Point::load(const Expr& expr) {
  const ir::Buffer from = buffer(expr.number, true);
  Address at = address(expr.index, parts_in(expr.number));
  const Access access = access_of(body_, expr, arrangement_, rows_);
  if (access == Access::contiguous) return load_contiguous(expr, at);
  if (access == Access::transposed && !is_ragged()) return load_transposed(expr, at);
  if (access == Access::uniform) {
    // A scalar load takes no mask, so it is skipped where no lane wants it.
    const auto element = [&] {
      const bool whole = moves_whole_elements(expr.number);
      return ir::Values{whole ? b_.extract(b_.load(from, at.first, 2), expr.part)
                              : b_.load(from, at.first + expr.part)};
    };
    const auto nothing = [&] { return ir::Values{b_.constant_bits({from.element}, {0})}; };
    return (is_guarded(expr) ? b_.branch(b_.any(wanted_lanes(expr)), element, nothing) : element())[0];
  }
  at.first = at.first + expr.part;
  if (access == Access::strided && is_full() && !is_guarded(expr))
    return ir::load_strided(b_, from, at.first, arrangement_.lanes, at.stride);
  if (at.scattered) return b_.gather(from, 0, spread(at), wanted_lanes(expr));
  return b_.gather(from, at.first, spread({b_.index(0), at.stride}), wanted_lanes(expr));
}

// Both parts of a complex element write the same loads, and the builder keeps one copy.
ir::Value Point::load_contiguous(const Expr& expr, const Address& at) {
  const int lanes = arrangement_.lanes;
  ir::Values loaded;
  for (const ir::Value& wanted : ir::interleave(b_, ir::Values(at.stride, wanted_lanes(expr)))) {
    loaded.push_back(b_.load(buffer(expr.number, true), at.first + std::ssize(loaded) * lanes, lanes, wanted));
  }
  return loaded.size() == 1 ? loaded[0] : ir::every_other(b_, loaded[0], loaded[1], expr.part);
}

// So does each row of a block.
ir::Value Point::load_transposed(const Expr& expr, const Address& at) {
  const ir::Buffer from = buffer(expr.number, true);
  const int lanes = arrangement_.lanes;
  const int parts = parts_in(expr.number);
  const int row = row_ * parts % lanes;
  const int rows = std::min(lanes, (rows_ - row_) * parts + row);
  const int width = static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::max(rows, 2))));
  ir::Values block(lanes, b_.constant_bits({from.element, width}, {0}));
  for (int lane = 0; lane < active_; ++lane) {
    block[lane] = b_.load(from, at.first + (lane * at.stride - row), width, b_.first_lanes(rows, width));
  }
  return ir::transpose(b_, block)[row + expr.part];
}

ir::Value Point::check(const Expr& expr) {
  const DType dtype = body_[expr.operands[0]].dtype;
  const bool narrow = size_of(dtype) <= 4 && std::in_range<std::int32_t>(expr.number);
  ir::Value position = b_.convert(value(expr.operands[0]), narrow ? i32 : i64);
  if (is_signed(dtype)) position = b_.select(position < 0, position + expr.number, position);
  const ir::Value outside = b_.bitcast(position, narrow ? u32 : u64) >= expr.number;
  b_.when(b_.any(outside & wanted_lanes(expr)), [&] { b_.fail(); }, ir::Builder::Odds::rarely);
  return b_.select(outside, 0, position);
}

ir::Value Point::choose(const Expr& expr) {
  const ir::Type type{register_type(expr.dtype), expr.varies_along(arrangement_.vector_axis) ? arrangement_.lanes : 1};
  const auto arm = [&](int which) -> ir::Builder::Arm {
    return [&, which] {
      const ir::Values outside = values_;
      const ir::Value result = b_.broadcast(value(expr.operands[which]), type.lanes);
      values_ = outside;
      return ir::Values{result};
    };
  };
  const ir::Value condition = value(expr.operands[0]);
  if (condition.type.lanes == 1) return b_.branch(condition, arm(1), arm(2))[0];

  // Lanes may fall on both sides. Of many pieces, though, most have no lane, and are skipped.
  const auto side = [&](int which, ir::Value lanes) {
    if (body_[expr.operands[which]].kind != Kind::choose) return value(expr.operands[which]);
    return b_.branch(b_.any(lanes), arm(which), [&] { return ir::Values{b_.constant_bits(type, {0})}; })[0];
  };
  const auto mixed = [&] {
    const bool differed = std::exchange(lanes_differ_, true);
    const ir::Value first = side(1, condition);
    const ir::Value either = b_.select(condition, first, side(2, ~condition));
    lanes_differ_ = differed;
    return either;
  };
  if (lanes_differ_ || !is_full() || !loads_strided(expr)) return mixed();
  // Strided loads take no mask, so the vectors that lie on one side get code of their own.
  const auto both = [&] {
    const ir::Values outside = values_;
    const ir::Value result = mixed();
    values_ = outside;
    return ir::Values{result};
  };
  return b_.branch(b_.any(~condition), [&] { return b_.branch(b_.any(condition), both, arm(2)); }, arm(1))[0];
}

bool Point::loads_strided(const Expr& choice) const {
  return std::ranges::any_of(body_.cone(choice.operands), [&](ExprId id) {
    return body_[id].kind == Kind::load && access_of(body_, body_[id], arrangement_, rows_) == Access::strided;
  });
}

ir::Values Point::stored_parts(const Store& store) {
  const Expr& expr = body_[store.value];
  const int lanes = (store.axes & axis_bit(arrangement_.vector_axis)) != 0 ? arrangement_.lanes : 1;
  ir::Values parts;
  for (const ExprId id : expr.kind == Kind::pair ? expr.operands : std::vector{store.value}) {
    parts.push_back(b_.broadcast(to_memory(b_, value(id), part_of(body_.arguments[store.argument].dtype)), lanes));
  }
  return parts;
}

void Point::store(const Store& store, bool streaming) {
  const ir::Buffer into = buffer(store.argument, false);
  const int count = parts_in(store.argument);
  const Address at = address(store.index, count);
  ir::Values parts = stored_parts(store);
  const int lanes = parts[0].type.lanes;
  if (lanes == 1 && moves_whole_elements(store.argument))
    return b_.store(into, at.first, ir::pair_of(b_, parts[0], parts[1]));
  const bool is_dense = lanes > 1 && at.stride == count && !at.scattered;
  if (is_dense) parts = ir::interleave(b_, parts);
  for (int i = 0; i < count; ++i) {
    if (lanes == 1) {
      b_.store(into, at.first + i, parts[i]);
    } else if (at.scattered) {
      b_.scatter(into, i, spread(at), parts[i], mask());
    } else if (!is_dense) {
      b_.scatter(into, at.first + i, spread({b_.index(0), at.stride}), parts[i], mask());
    } else if (streaming && is_full()) {
      b_.stream(into, at.first + i * lanes, parts[i]);
    } else {
      b_.store(into, at.first + i * lanes, parts[i], ir::interleave(b_, ir::Values(count, mask()))[i]);
    }
  }
}

void Point::store_transposed(const Store& store, const ir::Values& rows) {
  constexpr int most_interleaved = 8;
  const ir::Buffer into = buffer(store.argument, false);
  const Address at = address(store.index, parts_in(store.argument));
  const auto count = static_cast<int>(rows.size());
  const int lanes = arrangement_.lanes;
  if (at.stride == count && count <= most_interleaved) {
    const ir::Values dense = ir::interleave(b_, rows);
    for (int done = 0; done < active_ * count; done += lanes) {
      b_.store(into, at.first + done, dense[done / lanes], b_.first_lanes(active_ * count - done, lanes));
    }
    return;
  }
  const ir::Values columns = ir::columns_of(b_, rows);
  for (int lane = 0; lane < active_; ++lane) {
    b_.store(into, at.first + lane * at.stride, columns[lane], b_.first_lanes(count, columns[lane].type.lanes));
  }
}

void Point::prefetch(const Reference& reference, int axis, std::int64_t steps) {
  const Index& index = *reference.index;
  const int parts = parts_in(reference.argument);
  const ir::Value ahead = address(index, parts).first + steps * index.coefficient(axis) * parts;
  const ir::Buffer from = buffer(reference.argument, false);
  for (int i = 0; i < parts * arrangement_.lanes; i += cache_line_bytes / size_of(from.element))
    b_.prefetch(from, ahead + i);
}

std::vector<Point> points_of(ir::Builder& b, const Body& body, const Arrangement& arrangement, const Tile& tile) {
  std::vector<Point> points;
  for (int row = 0; row < tile.rows(arrangement); ++row) {
    for (int vector = 0; vector < tile.vectors(arrangement); ++vector) {
      points.emplace_back(b, body, arrangement, tile, row, vector);
    }
  }
  return points;
}

void evaluate(std::vector<Point>& points, const std::vector<ExprId>& exprs) {
  constexpr std::size_t together = 4;
  for (std::size_t first = 0; first < points.size(); first += together) {
    for (const ExprId id : exprs) {
      for (std::size_t i = first; i < std::min(first + together, points.size()); ++i) points[i].value(id);
    }
  }
}

void store_tile(const Body& body, const Arrangement& arrangement, std::vector<Point>& points, const Store& store,
                bool streaming) {
  const int rows = points.back().row() + 1;
  const int vectors = points.back().vector() + 1;
  const bool transposed = access_of(body, store, arrangement, rows) == Access::transposed && !points[0].is_ragged();
  const int block_rows = arrangement.lanes / parts_of(body.arguments[store.argument].dtype);
  for (Point& point : points) {
    if (!transposed) {
      point.store(store, streaming);
    } else if (point.row() % block_rows == 0) {
      ir::Values block;
      for (int row = point.row(); row < std::min(rows, point.row() + block_rows); ++row) {
        block.append_range(points[row * vectors + point.vector()].stored_parts(store));
      }
      point.store_transposed(store, block);
    }
  }
}

}  // namespace tensmith::codegen
