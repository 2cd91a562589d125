#include <cmath>
#include <limits>

#include "base/error.h"
#include "graph/layers/sliding.h"
#include "graph/layers/table.h"
#include "graph/primitives.h"
#include "graph/promotion.h"
#include "tensmith/nn.h"

namespace tensmith {
namespace {

// Large scores are computed in blocks of queries, whose kernel can learn where it is only from a table.
Traced query_positions(const Traced& q, const Shape& square) {
  constexpr std::int64_t most_counted = 1 << 20;
  Traced counted = graph::iota(q.graph(), i32, square, 0);
  if (counted.size() <= most_counted) return counted;
  return graph::table_along(counted, 0, i32, graph::axes_from(0, static_cast<int>(square[0])));
}

}  // namespace

Traced attention(const Traced& q, const Traced& k, const Traced& v, const std::optional<Traced>& mask, bool causal,
                 std::optional<double> scale) {
  constexpr double hidden = -std::numeric_limits<double>::infinity();
  if (q.ndim() < 2 || k.ndim() < 2 || v.ndim() < 2 || q.shape().back() != k.shape().back() ||
      k.shape().end()[-2] != v.shape().end()[-2]) {
    reject("attention: {}, {} and {} must be [..., queries, d], [..., keys, d] and [..., keys, e]", graph::describe(q),
           graph::describe(k), graph::describe(v));
  }
  const DType common = graph::common_dtype(std::vector<Operand>{q, k, v});
  const DType dtype = is_float(common) ? common : f64;
  const DType working = graph::working_dtype(dtype);
  Traced scores = matmul(astype(q, working), matrix_transpose(astype(k, working))) *
                  scale.value_or(1 / std::sqrt(static_cast<double>(q.shape().back())));
  if (mask) scores = mask->dtype() == boolean ? where(*mask, scores, hidden) : scores + astype(*mask, working);
  if (causal) {
    const Shape square(scores.shape().end() - 2, scores.shape().end());
    scores = where(graph::iota(q.graph(), i32, square, 1) <= query_positions(q, square), scores, hidden);
  }
  return astype(matmul(softmax(scores), astype(v, working)), dtype);
}

}  // namespace tensmith
