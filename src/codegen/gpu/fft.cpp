#include "codegen/gpu/fft.h"

#include <fmt/ranges.h>

#include <bit>

#include "codegen/fft/butterfly.h"
#include "codegen/gpu/cost.h"
#include "codegen/gpu/generators.h"
#include "codegen/knob_table.h"

namespace tensmith::codegen::gpu {
namespace {

constexpr std::int64_t largest_prime_radix = 31;

// The largest first.
Shape prime_factors(std::int64_t n) {
  Shape primes;
  for (; n > 1; n /= primes.front()) primes.insert(primes.begin(), fft::least_factor(n));
  return primes;
}

// As few and as even factors as it can find, falling, of which only a prime exceeds `most`.
Shape even_factors(std::int64_t n, std::int64_t most) {
  for (std::size_t count = 1;; ++count) {
    Shape factors(count, 1);
    for (const std::int64_t prime : prime_factors(n)) *std::ranges::min_element(factors) *= prime;
    std::ranges::sort(factors, std::greater());
    if (std::ranges::all_of(factors,
                            [&](std::int64_t factor) { return factor <= most || fft::least_factor(factor) == factor; }))
      return factors;
  }
}

class FftGenerator final : public Generator {
 public:
  FftGenerator(Body body, Target target)
      : body_(std::move(body)),
        target_(std::move(target)),
        lines_(body_, target_),
        plans_(plans_for(lines_, target_.gpu)) {
    std::vector<std::string> names;
    for (const FftPlan& plan : plans_) names.push_back(plan.name());
    table_.offer_by_name("plan", &FftSchedule::plan, std::move(names));
    table_.offer("butterflies", &FftSchedule::butterflies, {1, 2, 4});
    table_.offer("lines", &FftSchedule::lines, {1, 2, 4, 8, 16, 32, 64, 128});
  }

  std::string_view name() const override { return "fft"; }
  const std::vector<Knob>& knobs() const override { return table_.knobs(); }
  Shape extents() const override { return lines_.extents(); }

  ir::Module emit(const Settings& settings) const override {
    const FftSchedule schedule = table_.read(settings);
    return gpu::emit(lines_, plans_.at(schedule.plan), schedule);
  }

  std::optional<double> estimate(const Settings& settings) const override {
    const FftSchedule schedule = table_.read(settings);
    const FftPlan& plan = plans_.at(schedule.plan);
    double cycles = 0;
    for (const fft::Radices& radices : plan.launches) {
      const FftLaunch launch(radices, schedule);
      const std::int64_t transforms = body_.volume(set_of(lines_.batch_axes)) * plan.length() / launch.length;
      if (launch.lines >= 2 * transforms || launch.shared_bytes(lines_.dtype) > target_.gpu.shared_bytes) return {};
      if (launch.threads * launch.lines > target_.gpu.group_threads ||
          (schedule.butterflies > 1 && radices.size() == 1))
        return {};
      const Demand demand = demand_of(launch, transforms, plan.launches.size() > 1);
      const bool is_crowded = demand.registers > most_registers || demand.registers * demand.threads > 60e3;
      if (is_crowded && schedule.plan + schedule.butterflies + schedule.lines > 2) return {};
      cycles += cycles_for(demand, target_.gpu) * (is_crowded ? 2 : 1);
    }
    return cycles * (plan.convolves ? 2 : 1);
  }

 private:
  Demand demand_of(const FftLaunch& launch, std::int64_t transforms, bool is_partial) const {
    constexpr double instructions_per_element_and_pass = 14;
    const double element = 2 * size_of(lines_.dtype);
    Demand demand{.groups = real(ceil_div(transforms, launch.lines)),
                  .threads = real(launch.threads * launch.lines),
                  .shared_bytes = real(launch.shared_bytes(lines_.dtype)),
                  .instructions = 40,
                  .rounds = 1 + 0.1 * real(std::ssize(launch.radices)),
                  .barriers = 2 * real(std::ssize(launch.radices) - 1)};
    for (const int radix : launch.radices) {
      const double each = real(ceil_div(launch.length / radix, launch.threads));
      demand.instructions += each * (fft::butterfly_operations(radix) + radix * instructions_per_element_and_pass);
      demand.registers =
          std::max(demand.registers, 28 + (each + (fft::least_factor(radix) == radix ? 1 : 0.4)) * radix * element / 4);
    }
    for (const int axis : {lines_.input_axis, lines_.result_axis}) {
      const bool is_dense = !is_partial && lines_.runs_along_memory(axis);
      demand.bytes += real(transforms * launch.length) * element *
                      waste_of(element * real(is_dense ? launch.threads : launch.lines));
    }
    return demand;
  }

  Body body_;
  Target target_;
  fft::Lines lines_;
  std::vector<FftPlan> plans_;
  KnobTable<FftSchedule> table_;
};

}  // namespace

std::int64_t FftPlan::length() const {
  std::int64_t product = 1;
  for (const fft::Radices& radices : launches) product *= fft::length_of(radices);
  return product;
}

std::string FftPlan::name() const {
  std::vector<std::string> names;
  for (const fft::Radices& radices : launches) names.push_back(fmt::format("{}", fmt::join(radices, "x")));
  return fmt::format("{}{}", convolves ? "bluestein:" : "", fmt::join(names, "|"));
}

std::vector<FftPlan> plans_for(const fft::Lines& lines, const Gpu& gpu) {
  const bool convolves = prime_factors(lines.n)[0] > largest_prime_radix;
  const std::int64_t length = convolves ? std::bit_ceil<std::uint64_t>(2 * lines.n - 1) : lines.n;
  const std::int64_t longest = std::min(gpu.shared_bytes * 7 / (16 * size_of(lines.dtype)), 8 * gpu.group_threads);
  std::vector<FftPlan> plans;
  // Where a line does not run along memory, a group needs room for several.
  for (const std::int64_t most : {length <= longest ? longest : longest / 4, longest / 16}) {
    for (const std::int64_t radix : {16, 32, 8, 4}) {
      for (const bool rising : {false, true}) {
        FftPlan plan{convolves};
        for (const std::int64_t part : even_factors(length, most)) {
          const Shape radices = even_factors(part, radix);
          plan.launches.emplace_back(radices.begin(), radices.end());
          if (rising) std::ranges::reverse(plan.launches.back());
        }
        if (!std::ranges::contains(plans, plan.launches, &FftPlan::launches)) plans.push_back(std::move(plan));
      }
    }
  }
  return plans;
}

FftLaunch::FftLaunch(const fft::Radices& launch_radices, const FftSchedule& schedule)
    : radices(launch_radices),
      length(fft::length_of(radices)),
      threads(ceil_div(length, std::ranges::max(radices) * schedule.butterflies)),
      lines(schedule.lines) {}

std::unique_ptr<Generator> make_fft(Body body, const Target& target) {
  return std::make_unique<FftGenerator>(std::move(body), target);
}

}  // namespace tensmith::codegen::gpu
