#pragma once

#include <cmath>

#include "ir/builder.h"

// Linear combinations with constant coefficients, as butterflies and Winograd's transforms need them.
namespace tensmith::codegen {

using Factor = long double;

inline bool is_near(Factor a, Factor b) { return std::abs(a - b) < 1e-17; }

// factor * value, or zero if there is no value. Multiplying by a constant writes no instruction: the factor waits for
// the next addition, which becomes a multiply-add.
struct Term {
  ir::Value value;
  Factor factor = 1;

  ir::Value product() const { return is_near(factor, 1) ? value : value * static_cast<double>(factor); }
};

inline Term operator*(Term x, Factor factor) { return is_near(factor, 0) ? Term{} : Term{x.value, x.factor * factor}; }

// The sum keeps one term's factor: 1 if it can, or else the larger, so that the ratio is small.
inline Term operator+(Term x, Term y) {
  if (!x.value || !y.value) return x.value ? x : y;
  if (!is_near(x.factor, 1) && (is_near(y.factor, 1) || std::abs(y.factor) > std::abs(x.factor))) std::swap(x, y);
  const Factor ratio = y.factor / x.factor;
  if (is_near(std::abs(ratio), 1)) return {ratio > 0 ? x.value + y.value : x.value - y.value, x.factor};
  return {x.value.builder->fma(y.value, static_cast<double>(ratio), x.value), x.factor};
}

}  // namespace tensmith::codegen
