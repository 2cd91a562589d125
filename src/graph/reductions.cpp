#include <algorithm>
#include <limits>

#include "base/error.h"
#include "graph/complex.h"
#include "graph/primitives.h"
#include "graph/promotion.h"
#include "graph/tracer.h"

namespace tensmith {
namespace {

using graph::Combiner;
using graph::reduce;

Traced with_keepdims(const Traced& reduced, const std::vector<int>& axes, bool keepdims) {
  return keepdims ? reduced : squeeze(reduced, axes);
}

// Calls `combine` on x as NumPy's sums and products see it: small integers widen, unless a dtype is asked for.
Traced accumulate(const Traced& x, Combiner combiner, std::optional<DType> requested, const auto& combine) {
  const DType dtype = requested.value_or(graph::is_inexact(x.dtype()) ? x.dtype() : is_unsigned(x.dtype()) ? u64 : i64);
  if (dtype == boolean) combiner = combiner == Combiner::sum ? Combiner::max : Combiner::min;
  const Traced terms = astype(astype(x, dtype), graph::working_dtype(dtype));
  if (!is_complex(dtype) || combiner != Combiner::sum) return astype(combine(terms, combiner), dtype);
  return graph::on_each_part(terms, [&](const Traced& part) { return combine(part, combiner); });
}

Traced total(std::string_view name, const Traced& x, Combiner combiner, const Axes& axis, bool keepdims,
             std::optional<DType> dtype) {
  const auto axes = graph::sorted_axes(name, x, axis);
  const auto combine = [&](const Traced& terms, Combiner how) { return reduce(terms, how, axes); };
  return with_keepdims(accumulate(x, combiner, dtype, combine), axes, keepdims);
}

Traced running_total(std::string_view name, const Traced& x, Combiner combiner, std::optional<int> given_axis,
                     std::optional<DType> dtype) {
  const Traced source = given_axis && x.ndim() > 0 ? x : ravel(x);
  const int axis = graph::resolve_axis(name, x, given_axis.value_or(0), source.ndim());
  return accumulate(source, combiner, dtype, [&](const Traced& terms, Combiner how) {
    if (terms.shape()[axis] == 1) return terms;
    graph::Node node{
        .op = graph::Op::scan, .dtype = terms.dtype(), .shape = terms.shape(), .axes = {axis}, .combiner = how};
    return graph::Tracer::add(x.graph(), std::move(node), {terms});
  });
}

std::vector<int> occupied_axes(std::string_view name, const Traced& x, const Axes& axis) {
  auto axes = graph::sorted_axes(name, x, axis);
  if (graph::count_along(x, axes) == 0) reject("{}: {} has no elements along the axis", name, graph::describe(x));
  return axes;
}

Traced extreme(std::string_view name, const Traced& x, Combiner combiner, const Axes& axis, bool keepdims) {
  const auto axes = occupied_axes(name, x, axis);
  return with_keepdims(reduce(x, combiner, axes), axes, keepdims);
}

// Where x falls short of its extreme, in one comparison. If there is a NaN, that is the extreme.
Traced falls_short(const Traced& x, Combiner combiner, const std::vector<int>& axes) {
  const Traced best = reduce(x, combiner, axes);
  if (!is_float(x.dtype())) return x != best;
  const double worst = (combiner == Combiner::max ? -1 : 1) * std::numeric_limits<double>::infinity();
  const Traced bound = where(isnan(best), -worst, nextafter(best, worst));
  return combiner == Combiner::max ? x <= bound : x >= bound;
}

// The first position that holds the extreme is the one furthest from the end.
Traced position_of_extreme(std::string_view name, const Traced& x, Combiner combiner, const Axes& axis, bool keepdims) {
  static constexpr std::array position_dtypes = {u8, u16, i32, i64};
  const auto axes = occupied_axes(name, x, axis);
  const std::int64_t count = graph::count_along(x, axes);
  // Positions that are no wider than the values leave them all their lanes.
  const DType dtype = *std::ranges::find_if(position_dtypes, [&](DType candidate) {
    return graph::fits(count, candidate) && size_of(candidate) >= std::min(size_of(x.dtype()), 4);
  });
  Shape searched(x.shape().size(), 1);
  for (const int next : axes) searched[next] = x.shape()[next];
  const Traced remaining =
      count - broadcast_to(reshape(graph::iota(x.graph(), dtype, {count}, 0), searched), x.shape());
  const Traced most = reduce(where(falls_short(x, combiner, axes), 0, remaining), Combiner::max, axes, graph::falling);
  // In a row of the worst infinity, all fall short.
  return with_keepdims(astype(where(most == 0, 0, count - most), i64), axes, keepdims);
}

// Calls `statistic` with x in the dtype to compute in, and with the resolved axes.
Traced in_floats(std::string_view name, const Traced& x, const Axes& axis, bool keepdims, const auto& statistic) {
  const auto axes = graph::sorted_axes(name, x, axis);
  const DType dtype = graph::is_inexact(x.dtype()) ? x.dtype() : f64;
  const Traced result = statistic(astype(x, graph::working_dtype(dtype)), axes);
  return with_keepdims(is_complex(dtype) ? result : astype(result, dtype), axes, keepdims);
}

Traced average(const Traced& x, const std::vector<int>& axes) {
  return reduce(x, Combiner::sum, axes) / graph::count_along(x, axes);
}

Traced variance(const Traced& x, const std::vector<int>& axes, double correction) {
  const double freedom = std::max(static_cast<double>(graph::count_along(x, axes)) - correction, 0.0);
  return reduce(graph::squared_magnitude(x - average(x, axes)), Combiner::sum, axes) / freedom;
}

}  // namespace

Traced sum(const Traced& x, const Axes& axis, bool keepdims, std::optional<DType> dtype) {
  return total("sum", x, Combiner::sum, axis, keepdims, dtype);
}

Traced prod(const Traced& x, const Axes& axis, bool keepdims, std::optional<DType> dtype) {
  return total("prod", x, Combiner::product, axis, keepdims, dtype);
}

Traced any(const Traced& x, const Axes& axis, bool keepdims) {
  return total("any", x, Combiner::sum, axis, keepdims, boolean);
}

Traced all(const Traced& x, const Axes& axis, bool keepdims) {
  return total("all", x, Combiner::product, axis, keepdims, boolean);
}

Traced cumsum(const Traced& x, std::optional<int> axis, std::optional<DType> dtype) {
  return running_total("cumsum", x, Combiner::sum, axis, dtype);
}

Traced cumprod(const Traced& x, std::optional<int> axis, std::optional<DType> dtype) {
  return running_total("cumprod", x, Combiner::product, axis, dtype);
}

Traced min(const Traced& x, const Axes& axis, bool keepdims) {
  return extreme("min", x, Combiner::min, axis, keepdims);
}

Traced max(const Traced& x, const Axes& axis, bool keepdims) {
  return extreme("max", x, Combiner::max, axis, keepdims);
}

Traced argmin(const Traced& x, const Axes& axis, bool keepdims) {
  return position_of_extreme("argmin", x, Combiner::min, axis, keepdims);
}

Traced argmax(const Traced& x, const Axes& axis, bool keepdims) {
  return position_of_extreme("argmax", x, Combiner::max, axis, keepdims);
}

Traced mean(const Traced& x, const Axes& axis, bool keepdims) { return in_floats("mean", x, axis, keepdims, average); }

Traced var(const Traced& x, const Axes& axis, bool keepdims, double correction) {
  return in_floats("var", x, axis, keepdims,
                   [&](const Traced& t, const auto& axes) { return variance(t, axes, correction); });
}

Traced std(const Traced& x, const Axes& axis, bool keepdims, double correction) {
  return in_floats("std", x, axis, keepdims,
                   [&](const Traced& t, const auto& axes) { return sqrt(variance(t, axes, correction)); });
}

Traced logsumexp(const Traced& x, const Axes& axis, bool keepdims) {
  return in_floats("logsumexp", x, axis, keepdims, [](const Traced& t, const auto& axes) {
    // Shifting by an infinite maximum would give inf - inf. Unshifted, the infinity comes through by itself.
    const Traced peak = reduce(t, Combiner::max_number, axes);
    const Traced shift = where(isfinite(peak), peak, 0);
    return log(reduce(exp(t - shift), Combiner::sum, axes)) + shift;
  });
}

}  // namespace tensmith
