#include "codegen/lower.h"

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>

#include "codegen/body_builder.h"

namespace tensmith::codegen {
namespace {

using graph::Node;
using graph::NodeId;
using graph::Op;
using Coordinates = std::vector<Index>;

// An axis of the shape that the nest walks. It becomes one loop axis for each factor, outermost first.
struct Dimension {
  std::int64_t extent;
  bool reduced;
  bool transformed = false;
  std::vector<std::int64_t> factors = {extent};

  bool operator==(const Dimension&) const = default;
};

struct Domain {
  std::vector<Dimension> dimensions;  // none has extent 1
  bool contracts = false;             // the last dimension is the operands' alone, in a contraction or a transform
  bool scans = false;                 // or scatters: the reduced dimension is walked in order
};

std::vector<Dimension> dimensions_of(const Shape& shape, const std::vector<int>& reduced) {
  std::vector<Dimension> dimensions;
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] > 1) dimensions.push_back({shape[axis], std::ranges::contains(reduced, axis)});
  }
  return dimensions;
}

std::optional<Domain> find_domain(const graph::Graph& kernel) {
  std::optional<Domain> domain;
  for (const Node& node : kernel.nodes) {
    if (node.op == Op::custom) return {};
    if (node.op == Op::scatter) {
      if (domain || kernel.outputs.size() > 1 || &node != &kernel[kernel.outputs[0].node]) return {};
      domain = {dimensions_of(kernel[node.operands[2]].shape, node.axes), false, true};
    } else if (node.op == Op::contract) {
      if (domain) return {};
      domain = {dimensions_of(node.shape, {}), true};
      domain->dimensions.push_back({kernel[node.operands[0]].shape.back(), true});
    } else if (is_transform(node.op)) {
      if (domain) return {};
      domain = {dimensions_of(node.shape, node.axes), true};
      for (Dimension& dimension : domain->dimensions) dimension.transformed = std::exchange(dimension.reduced, false);
      domain->dimensions.push_back({kernel[node.operands[0]].shape[node.axes[0]], true, true});
    } else if (node.op == Op::reduce || node.op == Op::scan) {
      const auto dimensions = dimensions_of(kernel[node.operands[0]].shape, node.axes);
      if (!domain) domain = {dimensions};
      if (domain->contracts || domain->dimensions != dimensions) return {};
      domain->scans |= node.op == Op::scan;
    }
  }
  return domain ? domain : Domain{dimensions_of(kernel[kernel.outputs[0].node].shape, {})};
}

Index dot(const Coordinates& coordinates, const Strides& strides) {
  Index index;
  for (std::size_t axis = 0; axis < coordinates.size(); ++axis) index.add(coordinates[axis], strides[axis]);
  return index;
}

// Whether a view reaches every element of its operand.
bool covers(const Node& view, const Node& operand) {
  std::vector<int> uses(view.shape.size());
  for (std::size_t axis = 0; axis < operand.shape.size(); ++axis) {
    bool whole = operand.shape[axis] == 1;
    for (std::size_t from = 0; from < view.shape.size(); ++from) {
      if (view.shape[from] == 1 || view.coordinates[axis].steps[from] == 0) continue;
      whole |= view.shape[from] == operand.shape[axis];
      if (++uses[from] > 1) return false;
    }
    if (!whole) return false;
  }
  return true;
}

// For each node that holds a contraction's results in other places: the distance, along each of its axes, in the
// row-major order of the contraction. An output that is walked in that order can be the contraction's epilogue.
std::vector<std::optional<Strides>> follow_contraction(const graph::Graph& kernel) {
  std::vector<std::optional<Strides>> found;
  for (const Node& node : kernel.nodes) {
    const auto source = std::ranges::find_if(node.operands, [&](NodeId id) { return found[id].has_value(); });
    std::optional<Strides> strides = source != node.operands.end() ? found[*source] : std::nullopt;
    if (node.op == Op::contract || (strides && node.op == Op::reshape)) {
      strides = dense_strides(node.shape);
    } else if (strides && node.op == Op::view) {
      strides = graph::strides_through(node, *strides);
    } else if (!is_elementwise(node.op)) {
      strides.reset();
    }
    found.push_back(std::move(strides));
  }
  return found;
}

// Which element of a node is wanted, for each point of the nest.
struct Place {
  Coordinates coordinates;
  ExprId guard = no_expr;
  bool partial = false;  // some elements are never wanted
  int part = 0;          // of a complex element

  auto operator<=>(const Place&) const = default;
};

class Lowering {
 public:
  Lowering(const graph::Graph& kernel, const Domain& domain, BodyBuilder& builder, std::size_t limit)
      : kernel_(kernel), domain_(domain), builder_(builder), limit_(limit) {
    int axis = 0;
    for (const Dimension& dimension : domain.dimensions) {
      Index coordinate;
      for (const std::int64_t factor : dimension.factors) {
        coordinate = Index{0, {{axis, 1}}}.add(coordinate, factor);
        for (Walk* walk : {&everywhere_, &rows_}) {
          if (walk == &rows_ && dimension.reduced) continue;
          walk->position = Index{0, {{axis, 1}}}.add(walk->position, factor);
          walk->shape.push_back(factor);
          walk->axes |= axis_bit(axis);
        }
        ++axis;
      }
      nest_.push_back(coordinate);
    }
    for (const graph::Input& input : kernel.inputs) argument_of_.emplace(input.node, argument_of_.size());
  }

  std::optional<Body> run() {
    std::vector<Argument> arguments;
    for (const graph::Input& input : kernel_.inputs) {
      const Node& node = kernel_[input.node];
      arguments.push_back({node.dtype, footprint(node.shape, input.strides), input.constant});
    }
    const std::vector<std::optional<Strides>> orders = follow_contraction(kernel_);
    std::vector<Store> stores;
    for (const graph::Output& output : kernel_.outputs) {
      const Node& node = kernel_[output.node];
      const Argument argument{node.dtype, footprint(node.shape, output.strides)};
      if (node.op == Op::scatter) {
        stores.push_back(scatter(node, output.strides));
        arguments.push_back(argument);
        continue;
      }
      const auto fills = [&](const Walk& walk) {
        return reshapes_at_any_length(walk.shape, node.shape, kernel_.length);
      };
      const Walk& walk = !domain_.contracts && fills(everywhere_) ? everywhere_ : rows_;
      if (!fills(walk)) return {};
      const Coordinates coordinates = orders[output.node] && kernel_.length == 0
                                          ? unravel_like(*orders[output.node], walk.position, node.shape)
                                          : unravel(walk.position, node.shape);
      stores.push_back({static_cast<int>(arguments.size()), dot(coordinates, output.strides),
                        all_parts(output.node, coordinates), walk.axes});
      arguments.push_back(argument);
    }
    if (!fits_) return {};
    builder_.forget_idle_splits(stores);
    if (builder_.suggested_split()) return {};
    return std::move(builder_).finish(std::move(arguments), std::move(stores));
  }

 private:
  // A row-major walk over some of the loop axes.
  struct Walk {
    Index position;
    Shape shape;
    AxisSet axes = 0;
  };

  Coordinates unravel(const Index& position, const Shape& shape) {
    const Strides strides = dense_strides(shape);
    Coordinates coordinates;
    Index above;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      Index quotient = shape[axis] == 1 ? above : builder_.divide(position, strides[axis]);
      coordinates.push_back(Index(quotient).add(above, -shape[axis]));
      above = std::move(quotient);
    }
    return coordinates;
  }

  // The same, with the axes in the order of `strides`.
  Coordinates unravel_like(const Strides& strides, const Index& position, const Shape& shape) {
    std::vector<int> order(shape.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](int axis) { return std::pair{-strides[axis], axis}; });
    Shape ordered;
    for (const int axis : order) ordered.push_back(shape[axis]);
    Coordinates coordinates(shape.size());
    for (auto axis = order.begin(); const Index& coordinate : unravel(position, ordered))
      coordinates[*axis++] = coordinate;
    return coordinates;
  }

  // The nest's own coordinates, for a shape that differs from its first dimensions only by axes of extent 1.
  Coordinates nest_coordinates(const Shape& shape) const {
    Coordinates coordinates;
    auto next = nest_.begin();
    for (const std::int64_t extent : shape) coordinates.push_back(extent == 1 ? Index{} : *next++);
    return coordinates;
  }

  ExprId misfit() {
    fits_ = false;
    return 0;
  }

  ExprId value(NodeId id, const Place& place) {
    if (!fits_ || builder_.size() > limit_) return misfit();
    std::map<NodeId, ExprId>& known = values_[place];
    if (!known.contains(id)) known[id] = compute(id, place);
    return known[id];
  }

  std::vector<ExprId> parts(NodeId id, const Coordinates& coordinates) {
    std::vector<ExprId> all(parts_of(kernel_[id].dtype));
    for (int part = 0; part < std::ssize(all); ++part)
      all[part] = value(id, {.coordinates = coordinates, .part = part});
    return all;
  }

  ExprId all_parts(NodeId id, const Coordinates& coordinates) {
    const std::vector<ExprId> all = parts(id, coordinates);
    return all.size() == 1 ? all[0] : builder_.add({Kind::pair, part_of(kernel_[id].dtype), all});
  }

  ExprId compute(NodeId id, Place place) {
    const Node& node = kernel_[id];
    const DType dtype = part_of(node.dtype);
    switch (node.op) {
      case Op::input: {
        const std::size_t argument = argument_of_.at(id);
        return builder_.add({.kind = Kind::load,
                             .dtype = dtype,
                             .index = dot(place.coordinates, kernel_.inputs[argument].strides),
                             .number = static_cast<std::int64_t>(argument),
                             .part = place.part,
                             .guard = place.guard});
      }
      case Op::literal: return builder_.add({.dtype = dtype, .number = static_cast<std::int64_t>(node.bits)});
      case Op::iota:
        return builder_.add({.kind = Kind::coordinate, .dtype = node.dtype, .index = place.coordinates[node.axes[0]]});
      case Op::view: {
        Coordinates inner;
        for (const auto& [offset, steps] : node.coordinates)
          inner.push_back(dot(place.coordinates, steps).add({offset}));
        place.coordinates = std::move(inner);
        place.partial |= !covers(node, kernel_[node.operands[0]]);
        return value(node.operands[0], place);
      }
      case Op::reshape:
        place.coordinates = unravel(dot(place.coordinates, dense_strides(node.shape)), kernel_[node.operands[0]].shape);
        return value(node.operands[0], place);
      case Op::concatenate: return piece(node.operands, node.axes[0], place);
      case Op::gather: return gather(node, place);
      case Op::reduce:
      case Op::scan:
      case Op::contract:
      case Op::fft:
      case Op::ifft: return anchor(node, place);
      case Op::real:
      case Op::imag: place.part = node.op == Op::real ? 0 : 1; return value(node.operands[0], place);
      case Op::complex: {
        const int part = std::exchange(place.part, 0);
        return value(node.operands[part], place);
      }
      default: {
        if (is_complex(node.dtype)) return value(node.operands[0], place);  // a cast that only copies
        Expr expr{.kind = Kind::apply, .dtype = node.dtype, .op = node.op};
        for (const NodeId operand : node.operands) expr.operands.push_back(value(operand, place));
        return builder_.add(std::move(expr));
      }
    }
  }

  // Finds the piece that holds the place, by bisection.
  ExprId piece(std::span<const NodeId> pieces, int axis, Place place) {
    Index& position = place.coordinates[axis];
    if (pieces.size() == 1) {
      if (kernel_[pieces[0]].shape[axis] == 1) position = {};
      return value(pieces[0], place);
    }
    const auto first = pieces.first(pieces.size() / 2);
    const auto second = pieces.subspan(first.size());
    Place beyond = place;
    Index& overshoot = beyond.coordinates[axis];
    for (const NodeId id : first) overshoot.offset -= kernel_[id].shape[axis];
    if (builder_.range(overshoot).most < 0) return piece(first, axis, place);
    if (builder_.range(overshoot).least >= 0) return piece(second, axis, beyond);

    const auto narrow = [&](Place& side, const Index& negative_there) {
      const ExprId condition = builder_.add({.kind = Kind::negative, .dtype = boolean, .index = negative_there});
      side.guard = side.guard == no_expr
                       ? condition
                       : builder_.add({Kind::apply, boolean, {side.guard, condition}, {}, 0, Op::bitwise_and});
      return condition;
    };
    const ExprId in_first = narrow(place, overshoot);
    narrow(beyond, Index{-1}.add(overshoot, -1));
    return builder_.add({Kind::choose,
                         part_of(kernel_[pieces[0]].dtype),
                         {in_first, piece(first, axis, place), piece(second, axis, beyond)}});
  }

  ExprId gather(const Node& node, Place place) {
    // Every index must be checked, so a gather cannot be computed only in part.
    if (place.partial) return misfit();
    const ExprId position = builder_.add({.kind = Kind::checked,
                                          .operands = {value(node.operands[1], {place.coordinates, place.guard})},
                                          .number = kernel_[node.operands[0]].shape[node.axes[0]],
                                          .guard = place.guard});
    place.coordinates[node.axes[0]] = {0, {{position, 1}}};
    place.partial = true;
    // An element of a broadcast does not depend on its position, which must be checked all the same.
    return builder_.add({Kind::after, part_of(node.dtype), {position, value(node.operands[0], place)}});
  }

  // The one output already holds what is to be updated.
  Store scatter(const Node& node, const Strides& strides) {
    const auto output = static_cast<int>(kernel_.inputs.size());
    const Place here{nest_coordinates(kernel_[node.operands[2]].shape)};
    const ExprId position = builder_.add(
        {.kind = Kind::checked, .operands = {value(node.operands[1], here)}, .number = node.shape[node.axes[0]]});
    Coordinates there = here.coordinates;
    there[node.axes[0]] = {0, {{position, 1}}};
    const Index index = dot(there, strides);
    ExprId update = value(node.operands[2], here);
    if (const auto op = static_cast<Op>(node.bits); op != Op::cast) {
      const ExprId earlier = builder_.add({.kind = Kind::load, .dtype = node.dtype, .index = index, .number = output});
      update = builder_.add({.kind = Kind::apply, .dtype = node.dtype, .operands = {earlier, update}, .op = op});
    }
    return {output, index, builder_.add({Kind::after, node.dtype, {position, update}}), everywhere_.axes};
  }

  ExprId anchor(const Node& node, const Place& place) {
    const Walk& walk = node.op == Op::scan ? everywhere_ : rows_;
    if (dot(place.coordinates, dense_strides(node.shape)) != walk.position) return misfit();
    if (is_transform(node.op)) {
      Coordinates along = nest_coordinates(node.shape);
      along[node.axes[0]] = nest_.back();
      return builder_.add({.kind = Kind::transform,
                           .dtype = part_of(node.dtype),
                           .operands = parts(node.operands[0], along),
                           .number = parts_of(node.dtype),
                           .op = node.op,
                           .part = place.part});
    }
    Expr expr{.kind = node.op == Op::scan ? Kind::scan : Kind::reduce, .dtype = node.dtype, .combiner = node.combiner};
    expr.number = static_cast<std::int64_t>(node.bits);
    if (node.op == Op::contract) {
      Coordinates lhs = nest_coordinates(node.shape);
      Coordinates rhs = lhs;
      lhs.back() = rhs[rhs.size() - 2] = nest_.back();
      expr.operands = {value(node.operands[0], {lhs}), value(node.operands[1], {rhs})};
    } else {
      expr.operands = {value(node.operands[0], {nest_coordinates(kernel_[node.operands[0]].shape)})};
    }
    return builder_.add(std::move(expr));
  }

  const graph::Graph& kernel_;
  const Domain& domain_;
  BodyBuilder& builder_;
  std::size_t limit_;

  Coordinates nest_;  // for each dimension
  Walk everywhere_;
  Walk rows_;  // the parallel axes alone
  std::map<NodeId, std::size_t> argument_of_;
  std::map<Place, std::map<NodeId, ExprId>> values_;
  bool fits_ = true;
};

}  // namespace

std::optional<graph::Graph> before_scatter(const graph::Graph& kernel) {
  const NodeId id = kernel.outputs[0].node;
  if (kernel[id].op != Op::scatter) return {};
  graph::Graph copy = kernel;
  copy.nodes[id] = {Op::cast, kernel[id].dtype, kernel[id].shape, {kernel[id].operands[0]}};
  return copy;
}

std::optional<Body> lower(const graph::Graph& kernel, std::size_t limit) {
  std::optional<Domain> domain = find_domain(kernel);
  if (!domain) return {};
  if (const auto copy = before_scatter(kernel); copy && !lower(*copy, limit)) return {};
  while (true) {
    std::vector<Axis> axes;
    std::vector<std::pair<Dimension*, std::ptrdiff_t>> origins;
    AxisSet splittable = 0;
    for (Dimension& dimension : domain->dimensions) {
      // A scan and a transform each run along a single axis.
      const bool whole = dimension.transformed || (dimension.reduced && domain->scans);
      for (std::ptrdiff_t i = 0; i < std::ssize(dimension.factors); ++i) {
        if (!whole) splittable |= axis_bit(static_cast<int>(axes.size()));
        axes.push_back({dimension.factors[i], dimension.reduced, dimension.transformed});
        origins.emplace_back(&dimension, i);
      }
    }
    const bool has_room = axes.size() + 2 < std::numeric_limits<AxisSet>::digits;
    BodyBuilder builder(std::move(axes), has_room ? splittable : 0, kernel.length);
    if (auto body = Lowering(kernel, *domain, builder, limit).run()) return body;
    if (!builder.suggested_split()) return {};

    const auto [axis, factor] = *builder.suggested_split();
    const auto [dimension, position] = origins[axis];
    dimension->factors[position] /= factor;
    dimension->factors.insert(dimension->factors.begin() + position + 1, factor);
  }
}

}  // namespace tensmith::codegen
