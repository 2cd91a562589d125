#include "codegen/contraction/generator.h"

#include <fmt/format.h>

#include <map>

#include "codegen/contraction/nest.h"
#include "codegen/knob_table.h"
#include "codegen/winograd/nest.h"

namespace tensmith::codegen::contraction {
namespace {

class ContractionGenerator final : public Generator {
 public:
  ContractionGenerator(Body body, Target target, int threads)
      : body_(std::move(body)),
        target_(std::move(target)),
        threads_(threads),
        convolution_(winograd::Convolution::find(body_, target_)) {
    std::vector<std::int64_t> axes;
    std::int64_t most_vectors = 1;
    std::int64_t most_rows = 1;
    for (auto axis = body_.parallel.rbegin(); axis != body_.parallel.rend(); ++axis) {
      const std::optional<Roles> roles = Roles::find(body_, *axis, target_);
      if (!roles) continue;
      axes.push_back(*axis);
      roles_.emplace(*axis, *roles);
      most_vectors = std::max(most_vectors, ceil_div(body_.extent(*axis), roles->arrangement.lanes));
      most_rows = std::max(most_rows, body_.extent(roles->arrangement.row_axis));
    }
    if (convolution_) most_rows = body_.volume(set_of(convolution_->roles.row_axes));
    const std::int64_t depth = body_.extent(depth_axis_of(body_));
    const int registers = target_.vector_registers;

    table_.offer("axis", &Schedule::axis, axes);
    table_.leave_to_starts(&Schedule::axis);
    table_.offer("vectors", &Schedule::vectors, up_to(most_vectors, {1, 2, 3, 4, 5, 6, 8, 12}));
    table_.offer(
        "rows", &Schedule::rows,
        up_to(std::min<std::int64_t>(most_rows, registers - 2), {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 14, 16, 24}));
    table_.offer("unroll", &Schedule::unroll, up_to(depth, {1, 2, 4, 8}));
    table_.offer("panels", &Schedule::panels,
                 up_to(convolution_ ? std::max(most_vectors, most_rows / 16) : most_vectors,
                       {1, 2, 3, 4, 6, 8, 12, 16, 32, 64, 256}));
    table_.offer("depth", &Schedule::depth, block_depths(depth));
    table_.offer("pack_rhs", &Schedule::pack_rhs, switch_if(true));
    table_.offer("pack_lhs", &Schedule::pack_lhs, switch_if(true));
    table_.offer("tasks", &Schedule::tasks, task_counts(threads));
    table_.offer("rows_first", &Schedule::rows_first, switch_if(threads > 1 && most_rows > 1));
    if (!convolution_) return;
    patches_ = convolution_->patches(body_);
    std::vector<std::string> names{"off"};
    for (const winograd::Patch& patch : patches_) names.push_back(fmt::format("{}x{}", patch[0], patch[1]));
    table_.offer_by_name("winograd", &Schedule::winograd, std::move(names));
  }

  std::string_view name() const override { return "contraction"; }
  const std::vector<Knob>& knobs() const override { return table_.knobs(); }
  Shape extents() const override { return body_.loop_extents(); }

  std::vector<Settings> starts() const override {
    constexpr std::int64_t usual_depth = 256;
    std::vector<Settings> all;
    Schedule plainest = table_.read(Generator::starts()[0]);
    for (const auto& entry : roles_) {
      plainest.axis = entry.first;
      // Register tiles are ranked first, and short blocks of unpacked operands would rank them wrongly.
      Schedule usual = plainest;
      usual.pack_rhs = 1;
      for (const std::int64_t depth : block_depths(body_.extent(entry.second.depth_axis)))
        usual.depth = depth <= usual_depth ? depth : usual.depth;
      all.push_back(table_.write(estimate(table_.write(usual)) ? usual : plainest));
    }
    if (patches_.empty()) return all;
    const Roles& roles = convolution_->roles;
    const std::int64_t depth = block_depths(body_.extent(roles.depth_axis)).back();
    all.push_back(table_.write({.axis = roles.arrangement.vector_axis, .depth = depth, .pack_rhs = 1, .winograd = 1}));
    return all;
  }

  std::optional<double> estimate(const Settings& settings) const override {
    const Schedule schedule = table_.read(settings);
    return schedule.winograd == 0 ? contraction::estimate(nest(schedule), threads_)
                                  : winograd::estimate(patched(schedule), threads_);
  }
  ir::Module emit(const Settings& settings) const override {
    const Schedule schedule = table_.read(settings);
    return schedule.winograd == 0 ? contraction::emit(nest(schedule)) : winograd::emit(patched(schedule));
  }

 private:
  Nest nest(const Schedule& schedule) const { return {body_, roles_.at(schedule.axis), schedule, target_}; }
  winograd::Nest patched(const Schedule& schedule) const {
    return {body_, *convolution_, patches_.at(schedule.winograd - 1), schedule, target_};
  }

  Body body_;
  Target target_;
  int threads_;
  std::optional<winograd::Convolution> convolution_;
  std::vector<winograd::Patch> patches_;
  std::map<std::int64_t, Roles> roles_;
  KnobTable<Schedule> table_;
};

}  // namespace

bool suits(const Body& body) {
  constexpr std::int64_t fewest_columns = 4;
  constexpr std::int64_t fewest_rows = 3;
  return std::ranges::any_of(body.parallel, [&](int axis) {
    const std::optional<Roles> roles = Roles::find(body, axis, {});
    if (!roles || body.extent(axis) < fewest_columns) return false;
    const auto runs_along_depth = [&](ExprId id) {
      const std::int64_t step = std::abs(body[id].index.coefficient(roles->depth_axis));
      return body[id].kind == Kind::load && step != 0 &&
             (step == 1 || step < std::abs(body[id].index.coefficient(axis)));
    };
    // One row times a matrix is a sum over columns, unless the matrix can be packed ahead.
    const std::int64_t rows = body.volume(set_of(roles->row_axes));
    return rows >= fewest_rows ||
           ((rows > 1 || roles->rhs_is_constant) && std::ranges::none_of(roles->rhs_work, runs_along_depth));
  });
}

std::unique_ptr<Generator> make_generator(Body body, const Target& target, int threads) {
  return std::make_unique<ContractionGenerator>(std::move(body), target, threads);
}

}  // namespace tensmith::codegen::contraction
