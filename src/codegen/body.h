#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "base/shape.h"
#include "graph/op.h"
#include "tensmith/dtype.h"

// A kernel as the generators see it: loop axes, and scalar expressions of those axes. Views are gone; all that is left
// of them is the index of each load.
namespace tensmith::codegen {

using ExprId = std::int32_t;
constexpr ExprId no_expr = -1;

// Axis a is also expression a.
using AxisSet = std::uint64_t;
constexpr AxisSet axis_bit(int axis) { return AxisSet{1} << axis; }

// offset + the sum of coefficient * expression.
struct Index {
  struct Term {
    ExprId expr;
    std::int64_t coefficient;

    auto operator<=>(const Term&) const = default;
  };

  std::int64_t offset = 0;
  std::vector<Term> terms;  // sorted, and none is zero

  std::int64_t coefficient(ExprId expr) const;
  // Adds scale * other.
  Index& add(const Index& other, std::int64_t scale = 1);

  auto operator<=>(const Index&) const = default;
};

struct Expr {
  enum class Kind : std::uint8_t {
    // Terms of an Index.
    axis,
    quotient,  // index / number; the index is never negative
    checked,   // operands[0] as a position among `number`: negative counts from the end, out of range fails the run

    literal,     // `number` holds the bits
    coordinate,  // index, as a value
    negative,    // whether index < 0
    load,        // argument `number` at index; `part` of it, if it is complex
    apply,       // `op` on the operands
    after,       // operands[1], once operands[0] has been checked
    choose,      // operands[1] where operands[0] holds, else operands[2]; the other one must not be touched
    reduce,      // operands[0], or its product with operands[1], combined over all reduced axes; `number` as Node::bits
    scan,        // operands[0], combined up to here along the one reduced axis
    transform,   // `part` of what `op` makes of the parts in the operands; the result has `number` parts
    pair,        // the two parts that a complex store writes
  };

  Kind kind = Kind::literal;
  DType dtype = i64;
  std::vector<ExprId> operands;
  Index index;
  std::int64_t number = 0;
  graph::Op op = graph::Op::cast;
  graph::Combiner combiner = graph::Combiner::sum;
  int part = 0;
  ExprId guard = no_expr;  // inside a choice, where this value is wanted
  AxisSet axes = 0;        // those that it varies along

  bool varies_along(int axis) const { return (axes & axis_bit(axis)) != 0; }
  // Everything that must be computed first.
  std::vector<ExprId> inputs() const;

  auto operator<=>(const Expr&) const = default;
};

using Kind = Expr::Kind;

struct Store {
  int argument = 0;
  Index index;
  ExprId value = no_expr;
  AxisSet axes = 0;
};

// A load or a store.
struct Reference {
  std::int64_t argument;
  const Index* index;
  AxisSet axes;
  bool is_store;
};

struct Axis {
  std::int64_t extent = 1;
  bool reduced = false;
  bool transformed = false;  // a Fourier transform reads along such a reduced axis, and writes along a parallel one
};

struct Argument {
  DType dtype = f32;
  Footprint footprint;
  bool constant = false;
};

struct Body {
  std::vector<Axis> axes;
  std::vector<Expr> exprs;  // each after its inputs, and all in use
  std::vector<Store> stores;
  std::vector<Argument> arguments;  // inputs, then outputs

  // The axes that need a loop, from the one that strides furthest through memory to the one that strides least.
  std::vector<int> parallel;
  std::vector<int> reduced;

  // As in graph::Graph. Extents here are the longest that they can be.
  std::int64_t length = 0;

  // Whether 32 bits hold every index.
  bool narrow_indices = true;

  const Expr& operator[](ExprId id) const { return exprs[static_cast<std::size_t>(id)]; }

  // The last axis has extent 1 and nothing varies along it. It stands in where a schedule wants an axis and has none.
  int unit_axis() const { return static_cast<int>(axes.size()) - 1; }

  std::int64_t extent(int axis) const { return axes[static_cast<std::size_t>(axis)].extent; }
  bool is_varying(int axis) const { return varies_with(extent(axis), length); }
  // The number of points that these axes span.
  std::int64_t volume(AxisSet set) const;

  // Whether these are all the axes that have a loop.
  bool is_everywhere(AxisSet set) const { return volume(set) == volume(~AxisSet{0}); }

  bool allows_winograd() const;

  // Parallel loops, then reduced ones.
  Shape loop_extents() const;

  // The stores, then the loads.
  std::vector<Reference> references() const;

  // An axis along which the index moves by one element, forward or back; failing that, by as few as it can up
  // to `widest`.
  std::optional<int> unit_stride_axis(const Index& index, std::int64_t widest = 1) const;
  // Whether the index moves by a fixed stride along the axis.
  bool is_affine(const Index& index, int axis) const;

  // The expressions that `roots` need, in order, themselves included. The search goes no further where `stop` holds.
  std::vector<ExprId> cone(const std::vector<ExprId>& roots, const std::function<bool(ExprId)>& stop = {}) const;
};

AxisSet set_of(const std::vector<int>& axes);

}  // namespace tensmith::codegen
