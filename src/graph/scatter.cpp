#include "tensmith/scatter.h"

#include "base/error.h"
#include "base/shape.h"
#include "graph/complex.h"
#include "graph/primitives.h"
#include "graph/promotion.h"
#include "graph/tracer.h"

namespace tensmith {
namespace {

graph::Op joining_op(std::string_view name, std::string_view combine) {
  if (combine == "set") return graph::Op::cast;
  if (combine == "add") return graph::Op::add;
  if (combine == "multiply") return graph::Op::multiply;
  if (combine == "min") return graph::Op::minimum;
  if (combine == "max") return graph::Op::maximum;
  reject(R"({}: combine must be "set", "add", "multiply", "min" or "max", not "{}")", name, combine);
}

// `indices` and `updates` have the rank of x. The first broadcasts to the second.
Traced scatter_aligned(std::string_view name, const Traced& x, const Traced& indices, const Traced& updates, int axis,
                       std::string_view combine) {
  const graph::Op op = joining_op(name, combine);
  if (updates.size() == 0) return x;
  if (x.size() == 0) reject("{}: {} has no place for an update", name, graph::describe(x));
  if (is_complex(x.dtype())) {
    if (op > graph::Op::add) graph::refuse_complex(combine, x);
    return graph::from_parts(scatter_aligned(name, real(x), indices, real(updates), axis, combine),
                             scatter_aligned(name, imag(x), indices, imag(updates), axis, combine));
  }
  const graph::Node node{.op = graph::Op::scatter,
                         .dtype = x.dtype(),
                         .shape = x.shape(),
                         .axes = {axis},
                         .bits = static_cast<std::uint64_t>(op)};
  return graph::Tracer::add(x.graph(), node, {x, broadcast_to(indices, updates.shape()), updates});
}

Traced fitted_updates(std::string_view name, const Traced& x, const Traced& indices, const Traced& updates,
                      const Shape& shape) {
  if (!is_integer(indices.dtype())) reject("{}: indices must be integers, not {}", name, graph::describe(indices));
  if (graph::broadcast_shapes(shape, updates.shape()) != shape) {
    reject("{}: cannot broadcast the updates {} to {}", name, graph::describe(updates), describe(x.dtype(), shape));
  }
  return broadcast_to(astype(updates, x.dtype()), shape);
}

}  // namespace

Traced scatter(const Traced& x, const Traced& indices, const Traced& updates, int axis, std::string_view combine) {
  const int along = graph::resolve_axis("scatter", x, axis, x.ndim());
  Shape taken = x.shape();
  taken.insert(taken.erase(taken.begin() + along), indices.shape().begin(), indices.shape().end());
  Shape flat = x.shape();
  Shape line(x.ndim(), 1);
  line[along] = flat[along] = indices.size();
  const Traced values = reshape(fitted_updates("scatter", x, indices, updates, taken), flat);
  return scatter_aligned("scatter", x, reshape(indices, line), values, along, combine);
}

Traced scatter_along_axis(const Traced& x, const Traced& indices, const Traced& updates, int axis,
                          std::string_view combine) {
  constexpr std::string_view name = "scatter_along_axis";
  const int along = graph::resolve_axis(name, x, axis, x.ndim());
  Shape taken = x.shape();
  if (indices.ndim() == x.ndim()) taken[along] = indices.shape()[along];
  if (indices.ndim() != x.ndim() || graph::broadcast_shapes(taken, indices.shape()) != taken) {
    reject("{}: the indices {} do not line up with {}", name, graph::describe(indices), graph::describe(x));
  }
  return scatter_aligned(name, x, indices, fitted_updates(name, x, indices, updates, taken), along, combine);
}

}  // namespace tensmith
