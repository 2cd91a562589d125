#include "codegen/winograd/transforms.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace tensmith::codegen::winograd {
namespace {

// Infinity is the last point. Magnitudes on both sides of 1 round several times less than 1 and 2 would.
std::vector<Factor> finite_points(int count) {
  if (count == 5) return {0, 0.625, -0.625, 1.5, -1.5};
  std::vector<Factor> points{0, 1, -1, 2};
  points.resize(count);
  return points;
}

// The coefficients, lowest first, of the polynomial of leading coefficient 1 that has these roots.
std::vector<Factor> with_roots(const std::vector<Factor>& roots) {
  std::vector<Factor> coefficients{1};
  for (const Factor root : roots) {
    coefficients.insert(coefficients.begin(), 0);
    for (std::size_t i = 0; i + 1 < coefficients.size(); ++i) coefficients[i] -= root * coefficients[i + 1];
  }
  return coefficients;
}

std::vector<Factor> unit_row(int length, int one) {
  std::vector<Factor> row(length);
  row[one] = 1;
  return row;
}

}  // namespace

ir::Values Matrix::operator()(const ir::Values& column) const {
  ir::Values results;
  for (const std::vector<Factor>& row : rows) {
    std::array<Term, most_points> sums;
    for (std::size_t i = 0; i < row.size(); ++i) sums[groups[i]] = sums[groups[i]] + Term{column[i]} * row[i];
    results.push_back(std::accumulate(sums.begin(), sums.end(), Term{}).product());
  }
  return results;
}

Transforms::Transforms(int results, int window) {
  const int count = results + window - 1;
  for (int i = 0; i < count; ++i) {
    input.groups.push_back(i % 2);
    if (i < window) filter.groups.push_back(i % 2);
    output.groups.push_back((i + 1) / 2);
  }
  if (results == 1) {
    for (int i = 0; i < count; ++i) input.rows.push_back(unit_row(count, i));
    filter.rows = input.rows;
    output.rows = {std::vector<Factor>(count, 1)};
    return;
  }

  const std::vector<Factor> points = finite_points(count - 1);
  output.rows.resize(results);
  for (const Factor point : points) {
    std::vector<Factor> others = points;
    std::erase(others, point);
    input.rows.push_back(with_roots(others));
    Factor divisor = 1;
    for (const Factor other : others) divisor *= point - other;
    filter.rows.emplace_back();
    for (int power = 0; power < window; ++power) filter.rows.back().push_back(std::pow(point, power) / divisor);
    for (int power = 0; power < results; ++power) output.rows[power].push_back(std::pow(point, power));
  }
  input.rows.push_back(with_roots(points));
  filter.rows.push_back(unit_row(window, window - 1));
  output.rows.back().push_back(1);
}

}  // namespace tensmith::codegen::winograd
