#pragma once

#include <functional>

#include "codegen/combination.h"

// The sums of a contraction that stay in registers: rows of vectors.
namespace tensmith::codegen::contraction {

// One step along the depth: adds scale(row) * column(vector) to each sum. The shorter side is held in registers.
inline void add_outer_product(const Combination& combine, int rows, const std::function<ir::Value(int)>& scale,
                              const std::function<ir::Value(int)>& column, ir::Values& sums) {
  const int vectors = static_cast<int>(sums.size()) / rows;
  ir::Values scales(rows);
  ir::Values columns(vectors);
  for (int i = 0; i < rows * vectors; ++i) {
    const int row = rows >= vectors ? i / vectors : i % rows;
    const int vector = rows >= vectors ? i % vectors : i / rows;
    if (!scales[row]) scales[row] = scale(row);
    if (!columns[vector]) columns[vector] = column(vector);
    ir::Value& sum = sums[row * vectors + vector];
    sum = combine.add_product(sum, scales[row], columns[vector]);
  }
}

inline bool fits_registers(std::int64_t rows, std::int64_t vectors, const Target& target, int spare = 0) {
  const std::int64_t passing = !target.has_fma() ? 2 : rows == 1 ? 0 : 1;
  return rows * vectors + std::min(rows, vectors) + passing + spare <= target.vector_registers;
}

}  // namespace tensmith::codegen::contraction
