#include <map>
#include <ranges>

#include "codegen/contraction/nest.h"
#include "codegen/contraction/register_tile.h"
#include "codegen/elementwise.h"
#include "codegen/gpu/cost.h"
#include "codegen/gpu/generators.h"
#include "codegen/gpu/walk.h"
#include "codegen/knob_table.h"

namespace tensmith::codegen::gpu {
namespace {

using contraction::Roles;

struct MatmulSchedule {
  std::int64_t axis = 0;
  std::int64_t rows = 1;
  std::int64_t columns = 1;
  std::int64_t down = 4;
  std::int64_t across = 8;
  std::int64_t depth = 8;
  std::int64_t buffers = 1;

  std::int64_t threads() const { return down * across; }
};

constexpr std::int64_t chunk = 4;

// How a group copies its block of one operand into shared memory, which has one row for each step of the depth.
struct Staging {
  Staging(const Body& body, ExprId its_value, const std::vector<ExprId>& work, const std::vector<int>& axes,
          std::int64_t its_width)
      : value(its_value),
        width(its_width),
        along_depth(axes.empty() || contraction::reads_along(body, work, body.reduced.back())),
        arrangement(scalars(body)),
        sides(body, axes),
        steps(body, body.reduced) {
    const int axis = along_depth ? body.reduced.back() : axes.back();
    const std::int64_t most =
        std::min<std::int64_t>({chunk, 16 / size_of(register_type(body[value].dtype)), along_depth ? chunk : width});
    const auto lanes = static_cast<int>(std::gcd(body.extent(axis), most));
    if (lanes == 1) return;
    arrangement = {body.unit_axis(), axis, lanes};
    (along_depth ? steps : sides) = Walk(body, along_depth ? body.reduced : axes, Tiling(body, arrangement, 1, 1));
  }

  std::int64_t side_lanes() const { return along_depth ? 1 : arrangement.lanes; }
  std::int64_t depth_lanes() const { return along_depth ? arrangement.lanes : 1; }
  std::int64_t pieces(std::int64_t depth) const { return width * depth / arrangement.lanes; }
  // The spare elements spread a column over the banks.
  std::int64_t pitch() const { return width + chunk; }

  ExprId value;
  std::int64_t width;
  bool along_depth;  // whether neighbouring threads and lanes go that way
  Arrangement arrangement;
  Walk sides;
  Walk steps;
};

struct MatmulNest {
  MatmulNest(const Body& nest_body, const Roles& nest_roles, const MatmulSchedule& schedule)
      : body(nest_body),
        roles(nest_roles),
        s(schedule),
        batches(body, roles.batch_axes),
        lhs(body, roles.lhs, roles.lhs_work, roles.row_axes, s.rows * s.down),
        rhs(body, roles.rhs, roles.rhs_work, {roles.arrangement.vector_axis}, s.columns * s.across),
        height(body.volume(set_of(roles.row_axes))),
        width(body.extent(roles.arrangement.vector_axis)),
        row_blocks(ceil_div(height, lhs.width)),
        column_blocks(ceil_div(width, rhs.width)),
        depth_blocks(ceil_div(body.volume(set_of(body.reduced)), s.depth)),
        dtype(register_type(body[roles.sum].dtype)) {}

  std::int64_t groups() const { return batches.count() * row_blocks * column_blocks; }
  std::int64_t shared_bytes() const { return s.buffers * s.depth * (lhs.pitch() + rhs.pitch()) * size_of(dtype) + 32; }

  const Body& body;
  const Roles& roles;
  MatmulSchedule s;
  Walk batches;
  Staging lhs;
  Staging rhs;
  std::int64_t height;
  std::int64_t width;
  std::int64_t row_blocks;
  std::int64_t column_blocks;
  std::int64_t depth_blocks;
  DType dtype;
};

// While a group multiplies one block of the depth, the next is on its way into registers. A thread's rows and columns
// lie in chunks, which alternate with those of the other threads.
class MatmulWriter {
 public:
  MatmulWriter(const MatmulNest& nest, const Target& target)
      : nest_(nest),
        body_(nest.body),
        s_(nest.s),
        b_(target, nest.groups(), s_.threads()),
        batch_(
            nest.batches.at(Tile(b_, body_), b_.convert(b_.task(), u32) / (nest.row_blocks * nest.column_blocks), 0)),
        sides_{side_for(nest.lhs, s_.rows, nest.row_blocks, nest.column_blocks),
               side_for(nest.rhs, s_.columns, nest.column_blocks, 1)} {
    // A subgroup takes 4 by 8 threads, so it reads few different elements.
    const ir::Value thread = b_.thread();
    const ir::Value subgroup = thread / 32;
    sides_[0].thread = b_.convert(thread / 8 % 4 + subgroup / (s_.across / 8) * 4, i64);
    sides_[1].thread = b_.convert(thread % 8 + subgroup % (s_.across / 8) * 8, i64);
  }

  ir::Function write() {
    const Combination combine(b_, body_[nest_.roles.sum]);
    const auto lanes = static_cast<int>(sides_[1].lanes);
    put(fetch(b_.index(0)), b_.index(0));
    b_.barrier();
    const ir::Values zeros(s_.rows * s_.columns / lanes, b_.constant({nest_.dtype, lanes}, 0));
    finish(b_.fold(0, nest_.depth_blocks, 1, zeros, [&](ir::Value block, ir::Values sums) {
      const bool has_next = nest_.depth_blocks > 1;
      const ir::Values next = has_next ? fetch(b_.min(block + 1, nest_.depth_blocks - 1)) : ir::Values{};
      for (int k = 0; k < s_.depth; ++k) multiply(combine, (block & (s_.buffers - 1)) * s_.depth + k, sums);
      if (!has_next) return sums;
      if (s_.buffers == 1) b_.barrier();
      put(next, (block + 1) & (s_.buffers - 1));
      b_.barrier();
      return sums;
    }));
    return b_.finish();
  }

 private:
  struct Side {
    const Staging* staging;
    ir::Buffer shared;
    ir::Value first;  // of the group's block
    std::int64_t limit;
    std::int64_t lanes;  // of a chunk
    std::int64_t chunk_stride;
    ir::Value thread;

    ir::Value offset_of(std::int64_t element) const {
      return thread * lanes + (element / lanes * chunk_stride + element % lanes);
    }
  };

  Side side_for(const Staging& staging, std::int64_t each, std::int64_t blocks, std::int64_t later_blocks) {
    const std::int64_t lanes = std::min(each, chunk);
    return {&staging,
            b_.add_shared(nest_.dtype, s_.buffers * s_.depth * staging.pitch()),
            b_.convert(b_.convert(b_.task(), u32) / later_blocks % blocks, i64) * staging.width,
            blocks * staging.width,
            lanes,
            staging.width / each * lanes};
  }

  // Visits this thread's pieces of both blocks, with their places along the side and the depth, in vectors.
  void for_each_piece(
      const std::function<void(const Side&, ir::Value across, ir::Value deep, ir::Value is_mine)>& visit) {
    for (const Side& side : sides_) {
      const Staging& staging = *side.staging;
      const std::int64_t pieces = staging.pieces(s_.depth);
      const std::int64_t run = (staging.along_depth ? s_.depth : staging.width) / staging.arrangement.lanes;
      for (std::int64_t first = 0; first < pieces; first += s_.threads()) {
        const ir::Value piece = b_.thread() % pieces + first;
        const ir::Value inner = b_.convert(piece % run, i64);
        const ir::Value outer = b_.convert(piece / run, i64);
        visit(side, staging.along_depth ? outer : inner, staging.along_depth ? inner : outer,
              pieces < s_.threads() ? b_.thread() < pieces : b_.constant({boolean}, 1));
      }
    }
  }

  ir::Values fetch(ir::Value block) {
    ir::Values values;
    for_each_piece([&](const Side& side, ir::Value across, ir::Value deep, ir::Value) {
      const Staging& staging = *side.staging;
      const std::int64_t steps = s_.depth / staging.depth_lanes();
      const std::int64_t limit = nest_.depth_blocks * steps;
      const ir::Value step = b_.convert(block * steps + deep, counter_for(limit));
      const ir::Value item = b_.convert(side.first / staging.side_lanes() + across, counter_for(side.limit));
      const Tile tile =
          staging.steps.at(staging.sides.at(batch_, item, side.limit / staging.side_lanes()), step, limit);
      const ir::Value value = Point(b_, body_, staging.arrangement, tile, 0, 0).vector_value(staging.value);
      values.push_back(b_.select(staging.steps.holds(step, limit), value, 0));
    });
    return values;
  }

  void put(const ir::Values& values, ir::Value buffer) {
    auto next = values.begin();
    for_each_piece([&](const Side& side, ir::Value across, ir::Value deep, ir::Value is_mine) {
      const Staging& staging = *side.staging;
      const ir::Value value = *next++;
      const ir::Value at =
          (buffer * s_.depth + deep * staging.depth_lanes()) * staging.pitch() + across * staging.side_lanes();
      b_.when(is_mine, [&] {
        if (!staging.along_depth) return b_.store(side.shared, at, value);
        for (int lane = 0; lane < value.type.lanes; ++lane)
          b_.store(side.shared, at + lane * staging.pitch(), b_.extract(value, lane));
      });
    });
  }

  void multiply(const Combination& combine, ir::Value step, ir::Values& sums) {
    const auto load = [&](const Side& side, std::int64_t element) {
      return b_.load(side.shared, step * side.staging->pitch() + side.offset_of(element), static_cast<int>(side.lanes));
    };
    ir::Values scales;
    for (std::int64_t row = 0; row < s_.rows; row += sides_[0].lanes) scales.push_back(load(sides_[0], row));
    contraction::add_outer_product(
        combine, static_cast<int>(s_.rows),
        [&](int row) { return b_.extract(scales[row / sides_[0].lanes], static_cast<int>(row % sides_[0].lanes)); },
        [&](int vector) { return load(sides_[1], vector * sides_[1].lanes); }, sums);
  }

  void finish(const ir::Values& sums) {
    const int axis = nest_.roles.arrangement.vector_axis;
    const auto& [down, across] = sides_;
    const auto lanes = static_cast<int>(nest_.width % across.lanes == 0 ? across.lanes : 1);
    const Arrangement arrangement = lanes > 1 ? Arrangement{body_.unit_axis(), axis, lanes} : scalars(body_);
    const Walk rows(body_, nest_.roles.row_axes);
    const Walk columns(body_, {axis}, Tiling(body_, arrangement, 1, 1));
    for (std::int64_t i = 0; i < s_.rows * s_.columns; i += lanes) {
      const ir::Value row = b_.convert(down.first + down.offset_of(i / s_.columns), counter_for(down.limit));
      const ir::Value column =
          b_.convert(across.first + across.offset_of(i % s_.columns), counter_for(across.limit)) / lanes;
      const Tile tile = columns.at(rows.at(batch_, row, down.limit), column, across.limit / lanes);
      std::vector<Point> points = points_of(b_, body_, arrangement, tile);
      const ir::Value sum = sums[i / across.lanes];
      points[0].define(nest_.roles.sum, lanes > 1 ? sum : b_.extract(sum, static_cast<int>(i % across.lanes)));
      store_where(rows.holds(row, down.limit) & columns.holds(column, across.limit / lanes), body_, arrangement, points,
                  body_.stores);
    }
  }

  const MatmulNest& nest_;
  const Body& body_;
  const MatmulSchedule& s_;
  ir::Builder b_;
  Tile batch_;
  std::array<Side, 2> sides_;
};

class MatmulGenerator final : public Generator {
 public:
  MatmulGenerator(Body body, Target target) : body_(std::move(body)), target_(std::move(target)) {
    std::vector<std::int64_t> axes;
    for (const int axis : std::views::reverse(body_.parallel)) {
      const std::optional<Roles> roles = Roles::find(body_, axis, target_);
      if (!roles) continue;
      axes.push_back(axis);
      roles_.emplace(axis, *roles);
    }
    table_.offer("axis", &MatmulSchedule::axis, axes);
    table_.offer("rows", &MatmulSchedule::rows, {1, 2, 4, 8, 16});
    table_.offer("columns", &MatmulSchedule::columns, {1, 2, 4, 8, 16});
    table_.offer("down", &MatmulSchedule::down, {4, 8, 16, 32});
    table_.offer("across", &MatmulSchedule::across, {8, 16, 32});
    table_.offer("depth", &MatmulSchedule::depth, {8, 16, 32});
    table_.offer("buffers", &MatmulSchedule::buffers, {1, 2});
  }

  std::string_view name() const override { return "contraction"; }
  const std::vector<Knob>& knobs() const override { return table_.knobs(); }
  Shape extents() const override { return body_.loop_extents(); }

  ir::Module emit(const Settings& settings) const override {
    return {.steps = {MatmulWriter(nest(settings), target_).write()}};
  }

  std::optional<double> estimate(const Settings& settings) const override {
    const MatmulNest cut = nest(settings);
    const MatmulSchedule& s = cut.s;
    if (s.threads() > target_.gpu.group_threads || cut.shared_bytes() > target_.gpu.shared_bytes) return {};
    if (cut.lhs.width > std::max<std::int64_t>(2 * cut.height, 4) ||
        cut.rhs.width > std::max<std::int64_t>(2 * cut.width, 8))
      return {};
    if (cut.depth_blocks == 1 && s.buffers > 1) return {};
    const Demand demand = demand_of(cut);
    if (demand.registers > most_registers || demand.registers * demand.threads > 60e3) return {};
    return cycles_for(demand, target_.gpu);
  }

 private:
  MatmulNest nest(const Settings& settings) const {
    const MatmulSchedule schedule = table_.read(settings);
    return {body_, roles_.at(schedule.axis), schedule};
  }

  double work_of(const std::vector<ExprId>& work) const {
    double total = 0;
    for (const ExprId id : work) total += body_[id].kind == Kind::load ? 0 : instructions_for(body_, body_[id]);
    return total;
  }

  Demand demand_of(const MatmulNest& nest) const {
    // The cache serves most of what groups read again, and a read of shared memory takes as long as this many products.
    constexpr double share_from_memory = 0.3;
    constexpr double shared_read = 3;
    const MatmulSchedule& s = nest.s;
    const double element = size_of(nest.dtype);
    const double sums = real(s.rows * s.columns);
    Demand demand{
        .groups = real(nest.groups()), .threads = real(s.threads()), .shared_bytes = real(nest.shared_bytes())};
    double staged = 0;
    double per_block =
        8 + real(s.depth) * (sums + shared_read * real(ceil_div(s.rows, chunk) + ceil_div(s.columns, chunk)));
    for (const auto& [side, work] :
         {std::pair{&nest.lhs, &nest.roles.lhs_work}, std::pair{&nest.rhs, &nest.roles.rhs_work}}) {
      const double pieces = real(ceil_div(side->pieces(s.depth), s.threads()));
      staged += pieces * (side->arrangement.lanes * std::max(element / 4, 1.0) + 2);
      per_block += pieces * (4 + 6 * real(std::ssize(body_.reduced)) +
                             side->arrangement.lanes * (work_of(*work) + (side->along_depth ? 2 : 0.5)));
      demand.bytes += share_from_memory * demand.groups * real(nest.depth_blocks * s.depth * side->width) * element *
                      waste_of(element * real(side->along_depth ? s.depth : side->width));
    }
    const bool stores_along = body_.stores[0].index.coefficient(nest.roles.arrangement.vector_axis) == 1;
    demand.bytes += real(body_.volume(set_of(body_.parallel))) * element * (stores_along ? 1 : 4);
    demand.registers = 28 + staged + (sums + 2 * real(s.rows + s.columns)) * std::max(element / 4, 1.0);
    demand.instructions =
        60 + real(nest.depth_blocks) * per_block + sums * ((stores_along ? 3 : 30) + work_of(nest.roles.epilogue));
    demand.barriers = real(nest.depth_blocks * (3 - s.buffers));
    demand.rounds = 1 + real(nest.depth_blocks) * std::max(0.0, 0.5 - per_block / 700);
    return demand;
  }

  Body body_;
  Target target_;
  std::map<std::int64_t, Roles> roles_;
  KnobTable<MatmulSchedule> table_;
};

}  // namespace

std::unique_ptr<Generator> make_contraction(Body body, const Target& target) {
  return std::make_unique<MatmulGenerator>(std::move(body), target);
}

}  // namespace tensmith::codegen::gpu
