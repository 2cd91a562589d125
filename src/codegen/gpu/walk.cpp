#include "codegen/gpu/walk.h"

#include <algorithm>
#include <ranges>

#include "codegen/gpu/generators.h"

namespace tensmith::codegen::gpu {

Walk::Walk(const Body& body, std::vector<int> axes, const Tiling& tiling)
    : body_(&body), axes_(std::move(axes)), sizes_(tiling.sizes) {
  for (const int axis : axes_) count_ *= body.extent(axis) / sizes_[axis];
}

Walk::Walk(const Body& body, std::vector<int> axes) : Walk(body, std::move(axes), Tiling(body, scalars(body), 1, 1)) {}

Tile Walk::at(Tile tile, ir::Value item, std::int64_t limit) const {
  ir::Builder& b = *item.builder;
  if (limit > count_) item = b.min(item, count_ - 1);
  for (const int axis : std::views::reverse(axes_)) {
    const std::int64_t tiles = body_->extent(axis) / sizes_[axis];
    tile.origin[axis] = b.convert(axis == axes_[0] ? item : item % tiles, i64) * sizes_[axis];
    tile.counts[axis] = sizes_[axis];
    if (axis != axes_[0]) item = item / tiles;
  }
  return tile;
}

ir::Value Walk::holds(ir::Value item, std::int64_t limit) const {
  return limit > count_ ? item < count_ : item.builder->constant({boolean}, 1);
}

std::vector<int> ending_in(std::vector<int> axes, int last) {
  if (std::erase(axes, last) > 0) axes.push_back(last);
  return axes;
}

void store_where(ir::Value wanted, const Body& body, const Arrangement& arrangement, std::vector<Point>& points,
                 const std::vector<Store>& stores) {
  for (Point& point : points) {
    for (const Store& store : stores) point.value(store.value);
  }
  wanted.builder->when(wanted, [&] {
    std::vector<Point> inside = points;
    for (const Store& store : stores) store_tile(body, arrangement, inside, store);
  });
}

Body from_lowest_addresses(Body body) {
  for (Expr& expr : body.exprs) {
    if (expr.kind == Kind::load) expr.index.offset -= body.arguments[expr.number].footprint.begin;
  }
  for (Store& store : body.stores) store.index.offset -= body.arguments[store.argument].footprint.begin;
  return body;
}

ir::Function write_updates(const Body& body, const Target& target) {
  constexpr std::int64_t threads = 64;
  const Walk lines(body, body.parallel);
  const std::int64_t limit = round_up(lines.count(), threads);
  ir::Builder b(target, limit / threads, threads);
  const ir::Value line = b.convert(b.task() * threads + b.convert(b.thread(), i64), counter_for(limit));
  b.when(lines.holds(line, limit), [&] {
    for_each_tile(b, body, whole_spans(b, body, body.reduced), Tiling(body, scalars(body), 1, 1),
                  lines.at(Tile(b, body), line, limit),
                  [&](const Tile& tile) { Point(b, body, scalars(body), tile, 0, 0).store(body.stores[0], false); });
  });
  return b.finish();
}

}  // namespace tensmith::codegen::gpu
