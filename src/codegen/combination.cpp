#include "codegen/combination.h"

#include <limits>

#include "codegen/elementwise.h"
#include "ir/math/bits.h"

namespace tensmith::codegen {

using graph::Combiner;

Combination::Combination(ir::Builder& b, const Expr& anchor)
    : b_(&b), combiner_(anchor.combiner), dtype_(register_type(anchor.dtype)) {}

ir::Value Combination::identity(int lanes) const {
  const ir::Type type{dtype_, lanes};
  if (combiner_ == Combiner::sum) return is_float(dtype_) ? b_->constant(type, -0.0) : b_->constant(type, 0);
  if (combiner_ == Combiner::product) return b_->constant(type, 1);
  const bool highest = combiner_ == Combiner::min;
  if (is_float(dtype_)) return b_->constant(type, (highest ? 1 : -1) * std::numeric_limits<double>::infinity());
  const std::uint64_t lowest = is_signed(dtype_) ? std::uint64_t{1} << (8 * size_of(dtype_) - 1) : 0;
  return b_->constant_bits(type, {highest ? ~lowest : lowest});
}

ir::Value Combination::operator()(ir::Value earlier, ir::Value later) const {
  const auto apply = [&](graph::Op op) { return apply_elementwise(*b_, op, dtype_, dtype_, {earlier, later}); };
  // `min` and `max` pass on an earlier NaN. One whose bits are all set takes an OR to bring in, and no blend.
  const auto keeping_nans = [&](ir::Value extreme) {
    return b_->select(ir::math::is_nan(later), b_->constant_bits(extreme.type, {~std::uint64_t{0}}), extreme);
  };
  switch (combiner_) {
    case Combiner::sum: return apply(graph::Op::add);
    case Combiner::product: return apply(graph::Op::multiply);
    case Combiner::min: return is_float(dtype_) ? keeping_nans(b_->min(later, earlier)) : apply(graph::Op::minimum);
    case Combiner::max: return is_float(dtype_) ? keeping_nans(b_->max(later, earlier)) : apply(graph::Op::maximum);
    default: return b_->max(later, earlier);
  }
}

ir::Value Combination::add_product(ir::Value sum, ir::Value x, ir::Value y) const {
  return is_float(dtype_) ? b_->fma(x, y, sum) : sum + x * y;
}

// Knuth's two-sum. Once the total has overflowed, its error term is NaN and must be dropped.
void Combination::flush(ir::Value& total, ir::Value& part) const {
  const ir::Value joined = (*this)(total, part);
  ir::Value rest = identity(part.type.lanes);
  if (combiner_ == Combiner::sum && is_float(dtype_)) {
    const ir::Value absorbed = joined - total;
    const ir::Value error = (total - (joined - absorbed)) + (part - absorbed);
    rest = b_->select(equal(error, error), error, rest);
  }
  total = joined;
  part = rest;
}

bool is_float_sum(const Expr& anchor) { return anchor.combiner == Combiner::sum && is_float(anchor.dtype); }

}  // namespace tensmith::codegen
