#pragma once

#include <functional>

#include "ir/builder.h"

// Moving data between the lanes of vectors. Lane counts are powers of two.
namespace tensmith::ir {

using Combine = std::function<Value(Value earlier, Value later)>;

// Combines values pairwise, so that the chain of dependent steps is short.
Value combine_all(Values values, const Combine& combine);

// Combines the lanes of a vector into a scalar.
Value combine_lanes(Builder& b, Value vector, const Combine& combine);

// Lane i of the result combines lanes 0 to i.
Value prefix_lanes(Builder& b, Value vector, Value identity, const Combine& combine);

// The vector of two scalars.
Value pair_of(Builder& b, Value first, Value second);

// The even (0) or odd (1) lanes of two vectors that lie end to end.
Value every_other(Builder& b, Value first, Value second, int parity);

// Lane j of result i is lane i of `rows[j]`. There are at least as many rows as each has lanes.
Values transpose(Builder& b, Values rows);

// For any number of rows: result i holds lane i of every row, then padding.
Values columns_of(Builder& b, Values rows);

// AVX2's quick shuffles stay within each half of a vector. They can part or join pairs only if the vector's middle
// quarters change places before or after, which a caller that does not mind the order of the lanes can save.
bool pairs_cross_halves(const Target& target, Type type);
template <typename Lane>
Lane with_middle_swapped(Lane lane, int lanes) {
  const int quarter = lanes / 4;
  return (lane / quarter % 2 * 2 + lane / (2 * quarter)) * quarter + lane % quarter;
}
Value swap_middle(Builder& b, Value vector);

// Lane 0 of every row, then lane 1 of every row, and so on, in as many vectors as there are rows.
Values interleave(Builder& b, const Values& rows);

// Loads elements `stride` apart with whole-vector loads and shuffles. It reads nothing beyond the outermost two.
Value load_strided(Builder& b, const Buffer& buffer, Value first, int lanes, std::int64_t stride);

}  // namespace tensmith::ir
