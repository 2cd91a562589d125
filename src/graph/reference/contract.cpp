#include <Eigen/Core>
#include <algorithm>
#include <numeric>

#include "base/memory.h"
#include "graph/reference/accumulate.h"
#include "graph/reference/arithmetic.h"

// Both operands are read as lines of k elements: the rows of the left one, and the columns of the right.
namespace tensmith::graph::reference {
namespace {

using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

// Of the finite elements. Scaled, so that no square overflows or vanishes.
double finite_norm(std::span<const double> line) {
  double most = 0;
  for (const double x : line) most = std::isfinite(x) ? std::max(most, std::abs(x)) : most;
  if (most == 0) return 0;
  double squares = 0;
  for (const double x : line) squares += std::isfinite(x) ? (x / most) * (x / most) : 0;
  return most * std::sqrt(squares);
}

// Each interval as a middle and a radius. By Cauchy and Schwarz, the lines' norms bound every sum of |a| * |b|, so
// the error bounds cost no second product.
struct RealLines {
  struct Summary {
    double norm = 0;
    double radius = 0;  // the norm of the radii
    double quantum = infinity;
  };

  RealLines(Reals x, std::int64_t k) : middles(std::move(x.low)), summaries(middles.size() / k) {
    std::vector<double> radii(x.high.empty() ? 0 : k);
    for (std::size_t line = 0; line < summaries.size(); ++line) {
      const std::span<double> middle(&middles[line * k], k);
      Summary& summary = summaries[line];
      for (std::size_t i = 0; i < radii.size(); ++i) {
        const double low = middle[i];
        const double high = x.high[line * k + i];
        radii[i] = 0;
        if (!(low < high)) continue;
        middle[i] = low / 2 + high / 2;
        radii[i] = std::max(high - middle[i], middle[i] - low);
        if (!std::isfinite(radii[i])) summary.radius = infinity;
      }
      summary.norm = finite_norm(middle);
      summary.radius += finite_norm(radii);
      for (const double value : middle) {
        if (std::isfinite(value)) summary.quantum = std::min(summary.quantum, quantum_of(value));
      }
    }
  }

  std::vector<double> middles;
  std::vector<Summary> summaries;
};

Interval<double> enclose_dot(double dot, RealLines::Summary a, RealLines::Summary b, std::int64_t k, DType dtype,
                             const Precision& precision, double spread) {
  constexpr double margin = 1.001;  // for the roundings in the bound itself
  const bool exact_terms = a.radius == 0 && b.radius == 0;
  const double magnitude = (a.norm + a.radius) * (b.norm + b.radius) * margin;
  if (!(magnitude + spread < precision.largest / 2)) return anything;
  if (!std::isfinite(dot)) return exact_terms ? Interval<double>{dot, dot} : anything;
  const double quantum = a.quantum * b.quantum;
  if (exact_terms && quantum >= precision.smallest && magnitude * precision.unit < quantum) {
    return with_either_zero({round_to(dtype, dot - spread), round_to(dtype, dot + spread)});
  }
  // In f64 the reference rounds as much as the kernel does.
  const double roundings = (dtype == f64 ? 2 : 1) * (k + 1);
  const double error = (a.norm * b.radius + a.radius * b.norm + a.radius * b.radius) * margin + spread +
                       roundings * (precision.unit * magnitude + precision.smallest);
  return with_either_zero({round_to(dtype, dot - error), round_to(dtype, dot + error)});
}

// Winograd's transforms mix the windows of a patch, so each result feels the roundings of the largest.
double winograd_error(double largest_row, RealLines::Summary column, std::int64_t k, const Precision& precision) {
  const double least = precision.smallest / precision.unit;
  return 16 * std::sqrt(k) *
         (precision.unit * (largest_row + least) * (column.norm + column.radius + least) + precision.smallest);
}

// `largest_row` is 0 unless the rows may be mixed.
Chunk multiply_lines(const RealLines& rows, const RealLines& columns, std::int64_t k, DType dtype, double largest_row) {
  const auto m = std::ssize(rows.summaries);
  const auto n = std::ssize(columns.summaries);
  Matrix dots(m, n);
  dots.noalias() = Matrix::Map(rows.middles.data(), m, k) * Matrix::Map(columns.middles.data(), n, k).transpose();
  const Precision precision(dtype);
  std::vector<double> spreads(n);
  for (int i = 0; i < n && largest_row > 0; ++i)
    spreads[i] = winograd_error(largest_row, columns.summaries[i], k, precision);
  return Reals::of(m * n, [&](std::int64_t i) {
    return enclose_dot(dots.data()[i], rows.summaries[i / n], columns.summaries[i % n], k, dtype, precision,
                       spreads[i % n]);
  });
}

double largest_row_of(const Expected& rows) {
  const std::int64_t k = rows.low.shape().back();
  double largest = 0;
  for (std::int64_t first = 0; first < rows.low.size(); first += k) {
    const RealLines::Summary row = RealLines(std::get<Reals>(load(rows, first, k)), k).summaries[0];
    largest = std::max(largest, row.norm + row.radius);
  }
  return largest;
}

struct IntegerLines {
  IntegerLines(const Integers& x, std::int64_t k) : bits(x.low.begin(), x.low.end()), unsure(x.size() / k) {
    for (std::size_t i = 0; i < x.high.size(); ++i) {
      if (x.low[i] != x.high[i]) unsure[i / k] = true;
    }
  }

  std::vector<std::uint64_t> bits;
  std::vector<bool> unsure;
};

Chunk multiply_lines(const IntegerLines& rows, const IntegerLines& columns, std::int64_t k, DType dtype) {
  const std::size_t n = columns.unsure.size();
  return Integers::of(rows.unsure.size() * n, [&](std::size_t i) {
    if (rows.unsure[i / n] || columns.unsure[i % n]) return whole_range(dtype);
    const std::uint64_t* row = &rows.bits[i / n * k];
    const Integer dot = std::inner_product(row, row + k, &columns.bits[i % n * k], std::uint64_t{0});
    return wrap_to(dtype, {dot, dot});
  });
}

template <typename Lines, typename Values>
Expected contract_lines(const Node& node, const Expected& rows, const Expected& columns, auto... more) {
  const std::int64_t m = node.shape.end()[-2];
  const std::int64_t n = node.shape.back();
  const std::int64_t k = rows.low.shape().back();
  const std::int64_t block = std::max<std::int64_t>((1 << 18) / std::max(n, k), 16);
  const auto lines = [&](const Expected& values, std::int64_t first, std::int64_t count) {
    return Lines(std::get<Values>(load(values, first * k, count * k)), k);
  };
  Expected result{uninitialized(node.dtype, node.shape)};
  for (std::int64_t batch = 0; batch < result.low.size() / (m * n); ++batch) {
    const Lines right = lines(columns, batch * n, n);
    for (std::int64_t row = 0; row < m; row += block) {
      const Lines left = lines(rows, batch * m + row, std::min(block, m - row));
      store(result, (batch * m + row) * n, multiply_lines(left, right, k, node.dtype, more...));
    }
  }
  return result;
}

}  // namespace

Expected contract(const Node& node, const Expected& lhs, const Expected& rhs) {
  std::vector<int> order(node.shape.size());
  std::iota(order.begin(), order.end(), 0);
  std::swap(order.back(), order.end()[-2]);
  const Expected columns = permute(rhs, order);
  return is_float(node.dtype)
             ? contract_lines<RealLines, Reals>(node, lhs, columns, node.bits == by_patches ? largest_row_of(lhs) : 0)
             : contract_lines<IntegerLines, Integers>(node, lhs, columns);
}

}  // namespace tensmith::graph::reference
