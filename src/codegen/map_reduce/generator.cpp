#include "codegen/map_reduce/generator.h"

#include <array>
#include <bit>
#include <map>

#include "codegen/cost.h"
#include "codegen/knob_table.h"
#include "codegen/map_reduce/traffic.h"

namespace tensmith::codegen::map_reduce {
namespace {

// The innermost loops, and each axis along which a tensor is contiguous. Beside a short one, the next is worth a try.
std::vector<std::int64_t> vector_axes(const Body& body) {
  constexpr std::int64_t short_axis = 64;
  std::vector<std::int64_t> axes;
  for (const std::vector<int>* loops : {&body.parallel, &body.reduced}) {
    for (auto axis = loops->rbegin(); axis != loops->rend(); ++axis) {
      axes.push_back(*axis);
      if (body.extent(*axis) >= short_axis) break;
    }
  }
  for (const Reference& reference : body.references()) {
    const std::optional<int> along = body.unit_stride_axis(*reference.index);
    if (along && body.volume(reference.axes) > body.extent(*along)) axes.push_back(*along);
  }
  if (axes.empty()) axes.push_back(body.unit_axis());
  return axes;
}

bool has_long_chains(const Body& body) {
  return std::ranges::any_of(body.exprs, [&](const Expr& expr) { return instructions_for(body, expr) >= long_chain; });
}

// Whether tiles would walk down the columns of a matrix that no core's own cache holds.
bool walks_columns(const Body& body, const Target& target) {
  return outgrows_own_caches(body, target) && std::ranges::any_of(body.references(), [&](const Reference& reference) {
           const std::optional<int> along = body.unit_stride_axis(*reference.index, widest_dense_step);
           return along && !body.axes[*along].reduced && body.is_everywhere(reference.axes);
         });
}

// So many tasks keep short the sums that run in their shares.
std::int64_t tasks_for_short_sums(const Body& body) {
  constexpr std::uint64_t most = 256;
  const auto blocks =
      static_cast<std::uint64_t>(ceil_div(body.volume(set_of(body.reduced)), 2 * longest_sum_in_a_share));
  return static_cast<std::int64_t>(std::min(most, std::bit_ceil(blocks)));
}

class MapReduceGenerator final : public Generator {
 public:
  MapReduceGenerator(Body body, Target target, int threads)
      : body_(std::move(body)),
        target_(std::move(target)),
        threads_(threads),
        passes_{passes_of(body_, false), passes_of(body_, true)} {
    const std::vector<std::int64_t> axes = vector_axes(body_);
    constexpr std::int64_t most_unrolled = 16;
    std::int64_t most_vectors = 1;
    std::vector<std::int64_t> unrolls;
    std::vector<std::int64_t> rows = {1};
    for (const std::int64_t axis : axes) {
      const Arrangement& arrangement = arrangements_[axis] = arrange(body_, static_cast<int>(axis), target_);
      const std::int64_t vectors = ceil_div(body_.extent(arrangement.vector_axis), arrangement.lanes);
      most_vectors = std::max(most_vectors, vectors);
      // A tile that spans a parallel axis sweeps memory once, where one just short of that sweeps it twice.
      for (const std::int64_t spanning : {vectors, ceil_div(vectors, 2)}) {
        if (!body_.reduced.empty() && !body_.axes[axis].reduced && spanning <= most_unrolled)
          unrolls.push_back(spanning);
      }
      for (const std::int64_t count : up_to(body_.extent(arrangement.row_axis), {2, 3, 4, 8, 16}))
        rows.push_back(count);
    }
    std::ranges::sort(rows);
    unrolls.append_range(up_to(most_vectors, {1, 2, 3, 4, 6, 8, 12, most_unrolled}));
    std::ranges::sort(unrolls);
    const bool can_keep = std::ranges::any_of(passes_[1], [](const Pass& pass) { return !pass.saved.empty(); });
    const bool stores_everywhere =
        std::ranges::any_of(body_.stores, [&](const Store& store) { return body_.is_everywhere(store.axes); });

    table_.offer("axis", &Schedule::axis, axes);
    table_.offer("wide", &Schedule::wide,
                 up_to(has_long_chains(body_) ? std::bit_floor<std::uint64_t>(most_vectors) : 1, {1, 2, 4}));
    table_.offer("unroll", &Schedule::unroll, unrolls);
    table_.offer("rows", &Schedule::rows, rows);
    table_.offer("keep", &Schedule::keep, switch_if(can_keep));
    table_.offer("prefetch", &Schedule::prefetch,
                 up_to(bytes_touched(body_) > real(target_.l1_bytes) ? 2 : 0, {0, 1, 2}));
    table_.offer("stream", &Schedule::stream,
                 switch_if(stores_everywhere && may_stream(bytes_touched(body_), target_)));
    offer_tasks(axes[0], rows.back());
  }

  std::string_view name() const override { return "map_reduce"; }
  const std::vector<Knob>& knobs() const override { return table_.knobs(); }
  Shape extents() const override { return body_.loop_extents(); }

  // Turning the nest may take other tasks, rows and vectors all at once.
  std::vector<Settings> starts() const override {
    std::vector<Settings> all = Generator::starts();
    if (turned_ && estimate(table_.write(*turned_))) all.push_back(table_.write(*turned_));
    return all;
  }

  std::optional<double> estimate(const Settings& settings) const override {
    return map_reduce::estimate(nest(settings), target_, threads_);
  }
  ir::Module emit(const Settings& settings) const override { return map_reduce::emit(nest(settings), target_); }

 private:
  void offer_tasks(std::int64_t axis, std::int64_t most_rows) {
    std::vector<std::int64_t> tasks = task_counts(threads_);
    const bool can_split = !body_.reduced.empty() && !std::ranges::contains(body_.exprs, Expr::Kind::scan, &Expr::kind);
    const bool can_turn = can_split && passes_[0].size() == 2 && walks_columns(body_, target_);
    if (can_turn) tasks.push_back(std::max(tasks.back(), tasks_for_short_sums(body_)));
    table_.offer("tasks", &Schedule::tasks, tasks);
    table_.offer("split", &Schedule::split, {0, can_split && threads_ > 1 ? 1 : 0, can_turn ? 2 : 0});
    if (can_turn) turned_ = {.axis = axis, .rows = up_to(most_rows, {8}).back(), .tasks = tasks.back(), .split = 2};
  }

  Nest nest(const Settings& settings) const {
    const Schedule schedule = table_.read(settings);
    Arrangement arrangement = arrangements_.at(schedule.axis);
    arrangement.lanes *= static_cast<int>(schedule.wide);
    return {body_, passes_.at(schedule.keep), arrangement, schedule};
  }

  Body body_;
  Target target_;
  int threads_;
  std::array<std::vector<Pass>, 2> passes_;  // without and with `keep`
  std::map<std::int64_t, Arrangement> arrangements_;
  KnobTable<Schedule> table_;
  std::optional<Schedule> turned_;  // a start for the default
};

}  // namespace

std::unique_ptr<Generator> make_generator(Body body, const Target& target, int threads) {
  return std::make_unique<MapReduceGenerator>(std::move(body), target, threads);
}

}  // namespace tensmith::codegen::map_reduce
