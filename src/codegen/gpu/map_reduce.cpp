#include "codegen/gpu/map_reduce.h"

#include <bit>

#include "codegen/gpu/cost.h"
#include "codegen/gpu/generators.h"
#include "codegen/knob_table.h"
#include "codegen/map_reduce/nest.h"

namespace tensmith::codegen::gpu {
namespace {

class MapGenerator final : public Generator {
 public:
  MapGenerator(Body body, Target target)
      : body_(std::move(body)), target_(std::move(target)), passes_(map_reduce::passes_of(body_, false)) {
    std::vector<std::int64_t> axes;
    for (const std::vector<int>* loops : {&body_.parallel, &body_.reduced}) {
      if (!loops->empty()) axes.push_back(loops->back());
    }
    for (const Reference& reference : body_.references()) {
      const std::optional<int> along = body_.unit_stride_axis(*reference.index);
      if (along && body_.is_everywhere(reference.axes)) axes.push_back(*along);
    }
    if (axes.empty()) axes.push_back(body_.unit_axis());
    const std::int64_t terms = body_.volume(set_of(body_.reduced));
    const std::int64_t most_threads =
        std::min<std::int64_t>(std::bit_floor<std::uint64_t>(target_.gpu.group_threads), 1024);
    const bool scans = std::ranges::contains(body_.exprs, Kind::scan, &Expr::kind);

    table_.offer("axis", &MapSchedule::axis, axes);
    table_.offer("lanes", &MapSchedule::lanes, {1, 2, 4, 8, 16});
    table_.offer("rows", &MapSchedule::rows, up_to(terms == 1 && body_.parallel.size() > 1 ? 8 : 1, {1, 2, 4, 8}));
    table_.offer("threads", &MapSchedule::threads, up_to(most_threads, {64, 128, 256, 512, 1024}));
    table_.offer("team", &MapSchedule::team,
                 powers_of_two(std::min<std::int64_t>(std::bit_ceil<std::uint64_t>(terms), most_threads)));
    table_.offer("unroll", &MapSchedule::unroll, {1, 2, 4, 8, 16, 32});
    table_.offer("split", &MapSchedule::split, powers_of_two(scans ? 1 : std::min<std::int64_t>(terms / 256, 2048)));
  }

  std::string_view name() const override { return "map_reduce"; }
  const std::vector<Knob>& knobs() const override { return table_.knobs(); }
  Shape extents() const override { return body_.loop_extents(); }

  ir::Module emit(const Settings& settings) const override { return gpu::emit(nest(table_.read(settings)), target_); }

  std::optional<double> estimate(const Settings& settings) const override {
    const MapSchedule schedule = table_.read(settings);
    if (!divides(schedule)) return {};
    const MapNest cut = nest(schedule);
    const std::int64_t items = cut.reduces() ? cut.steps() : ceil_div(cut.parallel.count(), schedule.threads);
    if (schedule.unroll >= 2 * items || (schedule.team > 1 && schedule.team >= 2 * cut.reduced.count())) return {};
    if (schedule.split > 1 &&
        (schedule.split - 1) * round_up(items, std::min(items, schedule.unroll)) * schedule.team >= cut.reduced.count())
      return {};
    const Demand demand = demand_of(cut);
    const bool is_plainest = schedule.lanes * schedule.rows * schedule.unroll == 1;
    if (!is_plainest && (demand.registers * demand.threads > 60e3 || demand.registers > most_registers ||
                         code_size(cut) > longest_code))
      return {};
    if (demand.shared_bytes > real(target_.gpu.shared_bytes)) return {};
    const double launches = schedule.split > 1 ? real(std::ssize(passes_)) : 1;
    return (cycles_for(demand, target_.gpu) + (launches - 1) * cycles_for({}, target_.gpu)) *
           (1 + code_size(cut) / 3e4);
  }

 private:
  static constexpr double longest_code = 4000;

  static std::vector<std::int64_t> powers_of_two(std::int64_t most) {
    std::vector<std::int64_t> values{1};
    while (2 * values.back() <= most) values.push_back(2 * values.back());
    return values;
  }

  int row_axis(const MapSchedule& schedule) const {
    return map_reduce::arrange(body_, static_cast<int>(schedule.axis), target_).row_axis;
  }
  MapNest nest(const MapSchedule& schedule) const {
    return {body_, passes_, schedule.rows > 1 ? row_axis(schedule) : 0, schedule};
  }

  bool divides(const MapSchedule& s) const {
    const auto axis = static_cast<int>(s.axis);
    // A vector longer than one access would leave gaps between those of neighbouring threads.
    int narrowest = target_.vector_bytes;
    for (const Reference& reference : body_.references()) {
      if ((reference.axes & axis_bit(axis)) != 0)
        narrowest = std::min(narrowest, size_of(body_.arguments[reference.argument].dtype));
    }
    if (s.lanes * narrowest > target_.vector_bytes || s.lanes > 2 * lanes_along(body_, axis, target_)) return false;
    if (s.team > s.threads || body_.extent(axis) % s.lanes != 0) return false;
    return s.rows == 1 || (s.lanes > 1 && body_.extent(row_axis(s)) % s.rows == 0);
  }

  // Of one element, through all passes.
  double instructions_per_element(bool held) const {
    double total = 0;
    std::vector<bool> done(body_.exprs.size());
    for (const map_reduce::Pass& pass : passes_) {
      for (const ExprId id : pass.work)
        total += held && done[id] ? 0 : body_[id].kind == Kind::load ? 0.5 : instructions_for(body_, body_[id]);
      for (const ExprId id : pass.work) done[id] = true;
      total += 2 * real(std::ssize(pass.anchors));
    }
    return total;
  }

  double code_size(const MapNest& nest) const {
    const MapSchedule& s = nest.schedule;
    const double scanning = 40 * real(std::ranges::count(body_.exprs, Kind::scan, &Expr::kind));
    return real(s.unroll) * (real(s.lanes * s.rows) * instructions_per_element(nest.holds_items()) + scanning);
  }

  // The bytes that the threads of a subgroup touch in one run.
  double run_bytes(const MapNest& nest, const Reference& reference) const {
    const MapSchedule& s = nest.schedule;
    const std::optional<int> along = body_.unit_stride_axis(*reference.index);
    const double element = size_of(body_.arguments[reference.argument].dtype);
    const std::int64_t neighbours = std::min<std::int64_t>(nest.lanes_are_reduced() ? s.team : nest.teams(), 32);
    const bool is_followed = along == s.axis || (!along && (reference.axes & axis_bit(static_cast<int>(s.axis))) == 0);
    if (is_followed)
      return element *
             real(s.lanes * (neighbours * s.lanes >= body_.extent(static_cast<int>(s.axis)) ? 32 : neighbours));
    return along == nest.tiling.arrangement.row_axis ? element * real(s.rows) : element;
  }

  Demand demand_of(const MapNest& nest) const {
    constexpr double instructions_per_item = 6;
    const MapSchedule& s = nest.schedule;
    const bool held = nest.holds_items() && s.split == 1;
    const double sweeps = real(std::max<std::ptrdiff_t>(std::ssize(passes_) - 1, 1));
    const double items = real(nest.reduces() ? nest.steps() : s.unroll);
    const double elements = real(s.lanes * s.rows);
    Demand demand{.groups = real(nest.groups() * s.split), .threads = real(s.threads)};
    double loaded_words = 0;
    double accesses = 0;
    for (const Reference& reference : body_.references()) {
      const Argument& argument = body_.arguments[reference.argument];
      const double bytes =
          real(std::min(body_.volume(reference.axes), argument.footprint.size()) * size_of(argument.dtype));
      const double run = run_bytes(nest, reference);
      demand.bytes += bytes * waste_of(run) * (reference.is_store || held ? 1 : (1 + sweeps) / 2);
      if (!reference.is_store && body_.is_everywhere(reference.axes))
        loaded_words += std::max(1, size_of(argument.dtype) / 4);
      accesses += run < sector_bytes ? 4 * elements : std::max(1.0, elements * size_of(argument.dtype) / 16);
    }
    const double meetings = sweeps * (std::ranges::contains(body_.exprs, Kind::scan, &Expr::kind) ? items : 1);
    const double anchors = real(std::ranges::count_if(
        body_.exprs, [](const Expr& expr) { return expr.kind == Kind::reduce || expr.kind == Kind::scan; }));
    const double result_lanes = nest.lanes_are_reduced() ? 1 : real(s.lanes);
    const bool uses_table = s.team > 1 && (nest.lanes_are_reduced() ? s.team : s.threads) > target_.gpu.subgroup;
    demand.registers = 24 + std::max(loaded_words, 1.0) * elements * real(s.unroll) * (held ? 1.5 : 1);
    demand.shared_bytes = uses_table ? std::min(anchors, 3.0) * demand.threads * result_lanes * 8 : 0;
    demand.barriers = uses_table ? 2 * meetings : 0;
    demand.rounds = held ? 1 : sweeps * std::ceil(items / real(s.unroll));
    demand.instructions = 20 +
                          items * (elements * instructions_per_element(held) +
                                   (held ? 1 : sweeps) * (instructions_per_item + 2 * accesses)) +
                          meetings * result_lanes * (4 * std::log2(real(s.team)) + real(s.split) / real(s.team));
    return demand;
  }

  Body body_;
  Target target_;
  std::vector<map_reduce::Pass> passes_;
  KnobTable<MapSchedule> table_;
};

}  // namespace

std::unique_ptr<Generator> make_map_reduce(Body body, const Target& target) {
  return std::make_unique<MapGenerator>(std::move(body), target);
}

}  // namespace tensmith::codegen::gpu
