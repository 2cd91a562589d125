#include "codegen/fft/model.h"

#include <algorithm>
#include <cmath>

#include "codegen/cost.h"
#include "codegen/fft/large_prime.h"
#include "codegen/fft/terminals.h"

namespace tensmith::codegen::fft {
namespace {

// Butterflies keep adders, multipliers and shufflers busy at once.
constexpr double operations_per_cycle = 3;
// Loading and storing both parts of a vector.
constexpr double visit_cycles = 0.6;
constexpr double product_operations = 4;
constexpr double most_workspace = 2;

bool stays_in_registers(const Plan& plan) { return plan.outer.size() == 1 && !is_large_prime(plan.outer[0]); }

// The more values a butterfly spills, the more often it spills each one.
double butterfly_cycles(int radix, const Target& target) {
  if (is_large_prime(radix)) {
    const Pieces blocks = LargePrime::blocks_for(radix, target);
    return real(blocks.count() * (2 * blocks.size * blocks.length + 10) + 3 * radix);
  }
  const double excess = std::max(0, 2 * radix + 2 - target.vector_registers);
  return butterfly_operations(radix) / operations_per_cycle + excess * (0.8 + excess / 10);
}

// The instructions of the passes, which is what compiling takes time for.
double code_size(const Plan& plan) {
  double size = 0;
  for (const Radices* radices : {&plan.outer, &plan.inner}) {
    for (const int radix : *radices) size += (is_large_prime(radix) ? 200 : butterfly_operations(radix)) + 10 * radix;
  }
  // A transpose takes as long to compile as several butterflies.
  if (plan.shares_lanes()) size += 20 * (stays_in_registers(plan) ? plan.outer[0] : 16);
  return size * plan.registers * (plan.method == Plan::Method::direct ? 1 : 2.3);
}

}  // namespace

Model::Model(const Lines& lines, int threads)
    : lines_(lines), threads_(threads), tensor_bytes_(bytes_touched(lines.body)), collides_(lines.collides()) {
  for (const bool shares_lanes : {false, true}) {
    for (const bool reads : {false, true}) {
      for (const bool copies : {false, true}) {
        terminal_instructions_[{shares_lanes, reads, copies}] = terminal_instructions(shares_lanes, reads, copies);
      }
    }
  }
}

double Model::pass_cycles(int radix, std::int64_t length, int lanes, bool is_first) const {
  constexpr double loop_cycles = 3;

  const Target& target = lines_.target;
  const double twiddles = is_first ? 0 : (product_operations + 1) * (radix - 1) / operations_per_cycle;
  const double bytes = 2.0 * lanes * size_of(lines_.dtype);
  const double block = bytes * real(length);
  const double misses = block > real(target.l1_bytes) ? transfer_cycles(bytes, block, target) : 0;
  return (twiddles + butterfly_cycles(radix, target) + loop_cycles) / radix + visit_cycles + misses;
}

double Model::passes_cycles(const Radices& radices, int lanes) const {
  const std::int64_t length = length_of(radices);
  std::int64_t rest = length;
  double cycles = 0;
  for (const int radix : radices) {
    cycles += pass_cycles(radix, rest, lanes, rest == length);
    rest /= radix;
  }
  return cycles * real(length);
}

double Model::core_cycles(const Plan& plan, bool derives_twiddles) const {
  if (!plan.shares_lanes()) return passes_cycles(plan.inner, lines_at_once(lines_, plan) / plan.registers);
  const std::int64_t rows = length_of(plan.outer);
  const std::int64_t columns = length_of(plan.inner);
  const int row_lanes = lines_.lanes_for(rows);
  const int column_lanes = lines_.lanes_for(columns);
  const double row_groups = real(ceil_div(rows, row_lanes));
  const double column_groups = real(ceil_div(columns, column_lanes));
  const double shuffles = 2 * std::max(row_lanes, column_lanes) * std::log2(std::min(row_lanes, column_lanes)) +
                          2 * std::abs(row_lanes - column_lanes);
  // The columns are held twice, between the passes and then in order, in half of a cache.
  const double vector_bytes = 2.0 * column_lanes * size_of(lines_.dtype);
  const double held = 4 * vector_bytes * real(rows);
  const double misses = held > real(lines_.target.l2_bytes) ? transfer_cycles(vector_bytes, held, lines_.target) : 0;
  const double transpose =
      shuffles / operations_per_cycle + (stays_in_registers(plan) ? 0 : 2 * (visit_cycles + misses) * row_lanes);
  const double twiddles = real(columns) * (product_operations + 1) * (derives_twiddles ? 2 : 1) / operations_per_cycle;
  return column_groups * (passes_cycles(plan.outer, column_lanes) + row_groups * transpose) +
         row_groups * (twiddles + passes_cycles(plan.inner, row_lanes));
}

double Model::sweep_cycles(const Plan& plan, std::int64_t length, double instructions) const {
  const std::int64_t pieces = plan.shares_lanes() ? ceil_div(length, lines_.lanes_for(length)) : length;
  return real(pieces) * (instructions / operations_per_cycle + 3 * visit_cycles);
}

// For one vector of complex elements.
double Model::terminal_instructions(bool shares_lanes, bool reads, bool copies) const {
  const Terminals terminals(lines_, {.outer = Radices(shares_lanes ? 1 : 0)}, {});
  const int axis = reads ? lines_.input_axis : lines_.result_axis;
  const int scale = (reads ? lines_.reads_halved() : lines_.writes_halved()) ? 2 : 1;
  const int count = copies && !shares_lanes ? terminals.block(axis) : 1;
  const TileShape tile = shares_lanes ? TileShape{terminals.arrangement(axis, lines_.lanes_for(lines_.n)), 1, scale}
                                      : TileShape{terminals.arrangement(axis, terminals.lanes()), scale * count, 1};
  double instructions = instructions_for(lines_.body, reads ? lines_.prologue : lines_.epilogue, tile);
  for (const Store& store : lines_.body.stores)
    instructions += reads ? 0 : instructions_for(lines_.body, store, tile) / 2;
  return instructions / count;
}

// Nothing if that way makes no sense, or too much code.
std::optional<double> Model::terminal_cycles(const Plan& plan, bool reads, bool copies) const {
  constexpr double most_fused_instructions = 2500;
  const double instructions = terminal_instructions_.at({plan.shares_lanes(), reads, copies});
  // An end that a sweep serves has one copy of its code, and runs through memory in order.
  const bool is_swept =
      plan.method == Plan::Method::bluestein || lines_.kind == (reads ? Lines::Kind::to_real : Lines::Kind::from_real);
  const int radix = !reads ? plan.inner.back() : plan.shares_lanes() ? plan.outer[0] : plan.inner[0];
  if (copies ? is_swept && plan.shares_lanes() : !is_swept && radix * instructions > most_fused_instructions) return {};
  const std::int64_t length = reads ? lines_.elements_read() : lines_.elements_written();
  return sweep_cycles(plan, length, instructions) - (copies ? 0 : sweep_cycles(plan, length, 0));
}

// For one line, or for the lines that fill the lanes.
double Model::line_cycles(const Plan& plan, bool derives_twiddles) const {
  const std::int64_t n = lines_.complex_length();
  const bool is_direct = plan.method == Plan::Method::direct;
  double cycles = core_cycles(plan, derives_twiddles) * (is_direct ? 1 : 2);
  if (!is_direct) cycles += sweep_cycles(plan, plan.length(), 0);
  // A sweep's vectors straddle those that a pass stores or loads, and so wait for the cache.
  constexpr double waiting = 60;
  if (plan.method == Plan::Method::bluestein) cycles += 2 * (waiting + sweep_cycles(plan, n, product_operations));
  if (lines_.kind != Lines::Kind::complex) cycles += sweep_cycles(plan, n / 2 + 1, 20);
  return cycles;
}

// What a line's arrays and tables cost once they no longer fit the first cache, and the kernel's own tensors.
double Model::memory_cycles(const Plan& plan, const Schedule& schedule) const {
  const Target& target = lines_.target;
  const double tensors = tensor_bytes_;
  const double lines = real(lines_.body.volume(set_of(lines_.batch_axes)));
  const double line = 2 * real(plan.length()) * size_of(lines_.dtype);
  const double arrays =
      (plan.shares_lanes() ? 2 - real(schedule.derive) : 1) + real(schedule.copy_in + schedule.copy_out);
  const double held = line * arrays * lines_at_once(lines_, plan);
  const double own = held > real(target.l1_bytes) ? transfer_cycles(lines * line * arrays, held, target) : 0;
  const bool is_far = tensors > real(target.l2_bytes);
  const double waiting = schedule.prefetch == 0 ? 1 : is_far ? 0.9 : 1.1;
  const double streaming = schedule.stream == 0 ? 1 : 2 * tensors >= real(target.l3_bytes) ? 0.8 : 1.2;
  const double colliding = !collides_ || tensors < real(target.l1_bytes) ? 1 : plan.registers > 1 ? 2 : 4;
  return own + transfer_cycles(tensors, tensors, target) * waiting * streaming * colliding;
}

// The scratch memory, as a multiple of the data. A convolution's padding does not count, nor does what fits a cache.
double Model::workspace(const Plan& plan, const Schedule& schedule) const {
  const double length = real(plan.length());
  const bool is_real = lines_.kind != Lines::Kind::complex;

  double arrays = is_real || schedule.copy_in != 0 || schedule.copy_out != 0 ? 1 : 0;
  if (is_real && (lines_.inverse ? schedule.copy_in : schedule.copy_out) != 0) ++arrays;
  const std::int64_t rows = length_of(plan.outer);
  const double matrix = plan.shares_lanes() ? real(round_up(rows, lines_.lanes_for(rows))) / real(rows) : 1;
  const double columns = plan.outer.size() > 1 ? 2 * real(rows * lines_.lanes_for(length_of(plan.inner))) / length : 0;

  const double lines = real(lines_.body.volume(set_of(lines_.batch_axes)));
  const double tasks = real(schedule.tasks);
  const double held = schedule.split != 0 ? lines : std::min(tasks, lines) * lines_at_once(lines_, plan);
  const double line_bytes = 2 * real(lines_.complex_length()) * size_of(lines_.dtype);
  return (held * (arrays + matrix) + tasks * columns - real(lines_.target.l2_bytes) / line_bytes) / lines;
}

// Code costs compile time, and past some size the default would not be ready in a tenth of a second.
std::optional<double> Model::estimate(const Plan& plan, const Schedule& schedule) const {
  if (workspace(plan, schedule) > std::max(most_workspace, workspace(plan, plain_schedule(plan)))) return {};
  const double size = code_size(plan);
  const std::optional<double> cycles = run_cycles(plan, schedule);
  return cycles ? *cycles * (1 + size / 40000 + std::max(size - 2000, 0.0) / 3000) : cycles;
}

std::optional<double> Model::run_cycles(const Plan& plan, const Schedule& schedule) const {
  if (schedule.derive != 0 && (!plan.shares_lanes() || plan.inner.size() == 1)) return {};
  if (schedule.split != 0 && (!plan.shares_lanes() || schedule.tasks == 1)) return {};
  if (schedule.stream != 0 && schedule.prefetch > 1) return {};
  const std::optional<double> reading = terminal_cycles(plan, true, schedule.copy_in != 0);
  const std::optional<double> writing = terminal_cycles(plan, false, schedule.copy_out != 0);
  if (!reading || !writing) return {};
  const Tiling tiling = tiling_of(lines_, plan);
  double groups = 1;
  for (const int axis : lines_.batch_axes) groups *= real(ceil_div(lines_.body.extent(axis), tiling[axis]));
  const double work = plan.registers * (*reading + line_cycles(plan, schedule.derive != 0) + *writing);
  const double cycles = (groups * work + memory_cycles(plan, schedule)) * (schedule.reorder != 0 ? 1.01 : 1);
  if (schedule.split == 0) {
    const Partition partition(lines_.body, lines_.batch_axes, tiling, schedule.tasks);
    if (schedule.tasks > 1 && partition.tasks() == 1) return {};
    return threaded_cycles(cycles, partition, threads_);
  }
  // Each phase waits for all its tasks, and then reads what other cores wrote.
  constexpr double sharing = 1.3;
  const double phases = plan.method == Plan::Method::direct ? 2 : 6;
  const std::int64_t narrower = std::min(length_of(plan.outer), length_of(plan.inner));
  const std::int64_t tasks = std::min(schedule.tasks, ceil_div(narrower, lines_.lanes_for(narrower)));
  return phases * threaded_cycles(sharing * cycles / phases, tasks, 1 / real(tasks), threads_);
}

Schedule Model::plain_schedule(const Plan& plan) const {
  const auto copies = [&](bool reads) {
    return terminal_cycles(plan, reads, true).value_or(INFINITY) <
                   terminal_cycles(plan, reads, false).value_or(INFINITY)
               ? 1
               : 0;
  };
  return {.copy_in = copies(true), .copy_out = copies(false)};
}

double Model::promise(const Plan& plan) const {
  Schedule schedule = plain_schedule(plan);
  double least = run_cycles(plan, schedule).value_or(INFINITY);
  const double greed = workspace(plan, schedule) > most_workspace ? 10 : 1;
  schedule.tasks = threads_;
  for (schedule.split = 0; threads_ > 1 && schedule.split <= 1; ++schedule.split) {
    least = std::min(least, run_cycles(plan, schedule).value_or(INFINITY));
  }
  return least * greed;
}

}  // namespace tensmith::codegen::fft
