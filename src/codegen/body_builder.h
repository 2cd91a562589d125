#pragma once

#include <map>
#include <optional>

#include "codegen/body.h"

namespace tensmith::codegen {

// Collects a Body's expressions, shares equal ones, and does the arithmetic on indices that needs their ranges.
class BodyBuilder {
 public:
  struct Range {
    std::int64_t least = 0;
    std::int64_t most = 0;
  };

  // Replacing `axis` by two, the inner one of extent `factor`, would remove a division.
  struct Split {
    int axis;
    std::int64_t factor;
  };

  // `splittable` are the axes for which a Split may be suggested.
  BodyBuilder(std::vector<Axis> axes, AxisSet splittable, std::int64_t length);

  ExprId add(Expr expr);
  std::size_t size() const { return body_.exprs.size(); }

  Range range(const Index& index) const;

  // Rounds down. A remainder is written as index - divisor * quotient, so a reshape that is undone cancels out.
  Index divide(const Index& index, std::int64_t divisor);
  std::optional<Split> suggested_split() const;
  // A division that has cancelled out needs no split, which might stand in the way of another.
  void forget_idle_splits(const std::vector<Store>& stores);

  // Drops unused expressions, joins axes that every index walks as one, and orders the loops.
  Body finish(std::vector<Argument> arguments, std::vector<Store> stores) &&;

 private:
  std::vector<ExprId> needed_by(const std::vector<Store>& stores) const;
  void drop_unused();
  void join_axes();
  void order_loops();

  Body body_;
  AxisSet splittable_;
  std::map<Expr, ExprId> shared_;
  std::map<ExprId, Split> splits_;  // by the quotients that they remove
};

}  // namespace tensmith::codegen
