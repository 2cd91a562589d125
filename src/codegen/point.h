#pragma once

#include "codegen/body.h"
#include "codegen/tiling.h"
#include "ir/builder.h"

namespace tensmith::codegen {

// How a vector of elements is fetched or stored.
enum class Access : std::uint8_t {
  uniform,     // one scalar serves all lanes
  contiguous,  // one vector
  transposed,  // the tile's rows are neighbours in memory: a block is loaded and turned in registers
  strided,     // a few vectors and shuffles
  gathered,    // lane by lane
};
Access access_of(const Body& body, const Expr& load, const Arrangement& arrangement, int rows);
Access access_of(const Body& body, const Store& store, const Arrangement& arrangement, int rows);

// As many lanes as a register has for the widest type that varies along `axis`, but no more than the axis can fill.
int lanes_along(const Body& body, int axis, const Target& target);

// One vector's worth of a tile. It writes the code for any expression there, on demand and once: this is how both
// producers and consumers are fused into every generator. A value that is the same in all lanes stays a scalar.
class Point {
 public:
  Point(ir::Builder& b, const Body& body, const Arrangement& arrangement, const Tile& tile, int row, int vector);

  int row() const { return row_; }
  int vector() const { return vector_; }
  // Of the first lane.
  ir::Value coordinate(int axis) const { return coordinates_[axis]; }
  // The lanes that lie inside the nest.
  ir::Value mask() const;
  // Whether only the run can tell which those are.
  bool is_ragged() const { return static_cast<bool>(lanes_inside_); }

  ir::Value value(ExprId id);
  ir::Value vector_value(ExprId id) { return b_.broadcast(value(id), arrangement_.lanes); }
  // Supplies a value that the generator computes itself: a reduction, or something it has kept.
  void define(ExprId id, ir::Value known) { values_[id] = known; }
  // Starts from the values of a point of an enclosing tile, which has computed only what the two have in common.
  void inherit(const Point& outer) { values_ = outer.values_; }

  void store(const Store& store, bool streaming);
  // The one or two parts that a store writes, as they lie in memory.
  ir::Values stored_parts(const Store& store);
  // Stores `rows`, which are the stored parts of this point and of those below it, and lie next to each other in
  // memory.
  void store_transposed(const Store& store, const ir::Values& rows);
  // Asks the cache for what `reference` touches `steps` further along `axis`.
  void prefetch(const Reference& reference, int axis, std::int64_t steps);

 private:
  // An index in each lane: first + stride * lane + scattered.
  struct Address {
    ir::Value first;
    std::int64_t stride = 0;
    ir::Value scattered;
  };

  bool is_full() const { return active_ == arrangement_.lanes && !is_ragged(); }
  ir::Buffer buffer(std::int64_t argument, bool reads) const;
  // Counts in parts, of which each element has `parts`.
  Address address(const Index& elements, int parts = 1);
  int parts_in(std::int64_t argument) const { return parts_of(body_.arguments[argument].dtype); }
  // A GPU moves both parts of a lone complex element in one access.
  bool moves_whole_elements(std::int64_t argument) const { return b_.target().is_gpu() && parts_in(argument) == 2; }
  ir::Value spread(const Address& at);
  bool is_guarded(const Expr& expr) const;
  ir::Value wanted_lanes(const Expr& expr);

  ir::Value compute(const Expr& expr);
  ir::Value load(const Expr& expr);
  ir::Value load_contiguous(const Expr& expr, const Address& at);
  ir::Value load_transposed(const Expr& expr, const Address& at);
  ir::Value check(const Expr& expr);
  ir::Value choose(const Expr& expr);
  bool loads_strided(const Expr& choice) const;

  ir::Builder& b_;
  const Body& body_;
  Arrangement arrangement_;
  int row_;
  int rows_;
  int vector_;
  int active_;
  ir::Value lanes_inside_;
  ir::Values coordinates_;
  std::vector<int> outermost_first_;
  ir::Values values_;
  bool lanes_differ_ = false;  // inside a choice whose lanes fall on both sides
};

// A tile's points, row by row.
std::vector<Point> points_of(ir::Builder& b, const Body& body, const Arrangement& arrangement, const Tile& tile);

// Computes `exprs` for a few points at a time, so that long chains of dependent instructions overlap.
void evaluate(std::vector<Point>& points, const std::vector<ExprId>& exprs);

// Carries out a store for all of a tile's points.
void store_tile(const Body& body, const Arrangement& arrangement, std::vector<Point>& points, const Store& store,
                bool streaming = false);

}  // namespace tensmith::codegen
