#include <algorithm>

#include "codegen/contraction/register_tile.h"
#include "codegen/cost.h"
#include "codegen/winograd/nest.h"

namespace tensmith::codegen::winograd {
namespace {

// Two passes of loads, additions and stores, for one vector at one point.
constexpr double cycles_per_point = 2.5;

class WinogradModel {
 public:
  explicit WinogradModel(const Nest& nest)
      : nest_(nest),
        body_(nest.body),
        roles_(nest.convolution.roles),
        s_(nest.schedule),
        lanes_(roles_.arrangement.lanes),
        patches_(nest.matmul.extent(nest.row_axis)),
        vectors_(ceil_div(body_.extent(nest.column_axis), lanes_)),
        task_patches_(nest.partition.longest(nest.row_axis)),
        points_(nest.points()),
        element_(size_of(nest.dtype)) {}

  bool is_valid() const {
    if (s_.axis != nest_.column_axis || s_.depth != contraction::block_depths(nest_.depth()).back() ||
        s_.pack_rhs == 0 || s_.pack_lhs != 0)
      return false;
    if (!contraction::fits_registers(s_.rows, s_.vectors, nest_.target)) return false;
    if (s_.rows > patches_ || s_.vectors > vectors_ || 2 * (nest_.block() - s_.rows) >= 3 * task_patches_) return false;
    return s_.tasks > 1 ? nest_.partition.tasks() > 1 : s_.rows_first == 0;
  }

  double cycles() const {
    const double products =
        sum_over_tiles(patches_, s_.rows, vectors_, s_.vectors,
                       [&](std::int64_t rows, std::int64_t vectors) { return tile_cycles(rows, vectors); });
    return overlapped(points_ * products, filter_traffic()) + overlapped(transform_cycles(), patch_traffic());
  }

 private:
  double tile_cycles(std::int64_t rows, std::int64_t vectors) const {
    constexpr double cycles_to_enter = 8;
    const double products = real(rows * vectors) * (nest_.target.has_fma() ? 1 : 2);
    const double loads = real(rows + vectors);
    const double fetch = transfer_cycles(real(vectors * lanes_) * element_, real(nest_.target.l2_bytes), nest_.target);
    const double step = std::max({products / 2, arithmetic_latency, loads / 2, 2 * fetch}) +
                        0.08 * (loads / 2 + fetch + 1 / real(s_.unroll));
    return real(nest_.depth()) * step + cycles_to_enter + real(rows * vectors);
  }

  double per_vector(const std::vector<ExprId>& work, int axis) const {
    return instructions_for(body_, work, {{body_.unit_axis(), axis, lanes_}, 1, 1}) / instructions_per_cycle;
  }

  // Tasks that share patches each transform them.
  double input_passes() const {
    return real(ceil_div(body_.extent(nest_.column_axis), nest_.partition.longest(nest_.column_axis)));
  }

  double transform_cycles() const {
    constexpr double cycles_per_patch_and_panel = 60;
    const double input = real(ceil_div(nest_.depth(), lanes_)) * points_ *
                         (cycles_per_point + per_vector(roles_.lhs_work, nest_.depth_axis) / 2);
    const TileShape line{nest_.tiling.arrangement, nest_.patch[1], 1};
    double epilogue = instructions_for(body_, roles_.epilogue, line);
    for (const Store& store : body_.stores) epilogue += instructions_for(body_, store, line);
    const double output =
        real(vectors_) * (points_ * cycles_per_point / 2 + nest_.patch[0] * epilogue / instructions_per_cycle) +
        real(ceil_div(vectors_, s_.vectors)) * cycles_per_patch_and_panel;
    const double filter =
        points_ * cycles_per_point + nest_.window(0) * nest_.window(1) * per_vector(roles_.rhs_work, nest_.column_axis);
    return real(patches_) * (input_passes() * input + output) +
           (roles_.rhs_is_constant ? 0 : real(vectors_ * nest_.depth()) * filter);
  }

  double filter_bytes() const { return real(nest_.filter_elements()) * element_; }
  double block_bytes() const {
    return points_ * real(std::min(nest_.block(), task_patches_) * (nest_.depth() + nest_.width())) * element_;
  }

  // Every block of patches reads all filters. In a model, the first finds them in no cache.
  double filter_traffic() const {
    const double blocks = real(ceil_div(patches_, task_patches_) * ceil_div(task_patches_, nest_.block()));
    const double working_set = 2 * (filter_bytes() + block_bytes());
    return (blocks - (roles_.rhs_is_constant ? 1 : -1)) * transfer_cycles(filter_bytes(), working_set, nest_.target) +
           (roles_.rhs_is_constant ? cold_cycles(filter_bytes(), nest_.target) : 0);
  }

  double patch_traffic() const {
    const double panels = real(ceil_div(vectors_, s_.vectors));
    const double elements = real(nest_.depth()) * (input_passes() + panels / 2) + 2 * real(vectors_ * lanes_);
    return transfer_cycles(points_ * real(patches_) * elements * element_, 2 * block_bytes(), nest_.target);
  }

  const Nest& nest_;
  const Body& body_;
  const contraction::Roles& roles_;
  const contraction::Schedule& s_;
  int lanes_;
  std::int64_t patches_;
  std::int64_t vectors_;
  std::int64_t task_patches_;
  double points_;
  double element_;
};

}  // namespace

std::optional<double> estimate(const Nest& nest, int threads) {
  const WinogradModel model(nest);
  if (!model.is_valid()) return {};
  // The transformed filters are up to four times as large, and nobody has asked to trade that much memory for speed.
  constexpr double bytes_that_double_the_cost = 128 << 20;
  const double thrift = 1 + real(nest.filter_elements() * size_of(nest.dtype)) / bytes_that_double_the_cost;
  return thrift * threaded_cycles(model.cycles(), nest.partition, threads) *
         contraction::unrolling_penalty(nest.schedule, nest.target);
}

}  // namespace tensmith::codegen::winograd
