#pragma once

#include <vector>

#include "codegen/term.h"

// Toom and Cook's way to slide a window along one axis with fewer products: both the inputs and the window are
// evaluated at a few points, and the results are interpolated from the products there.
namespace tensmith::codegen::winograd {

// More points would lose too much accuracy.
constexpr int most_points = 6;

struct Matrix {
  ir::Values operator()(const ir::Values& column) const;
  int inputs() const { return static_cast<int>(groups.size()); }

  std::vector<std::vector<Factor>> rows;
  // Inputs of one group are summed first. Opposite points then share those sums.
  std::vector<int> groups;
};

// results = output(input(values) * filter(window)), element by element.
struct Transforms {
  Transforms(int results, int window);

  Matrix input;
  Matrix filter;
  Matrix output;
};

}  // namespace tensmith::codegen::winograd
