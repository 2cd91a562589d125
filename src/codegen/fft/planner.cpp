#include "codegen/fft/planner.h"

#include <algorithm>
#include <array>
#include <bit>
#include <map>

#include "codegen/fft/butterfly.h"

namespace tensmith::codegen::fft {
namespace {

// A prime radix costs each element time in proportion, and a convolution does not.
constexpr int largest_prime_radix = 127;
constexpr int largest_composite_radix = 32;
// With no prime factor above this, a convolution cannot pay.
constexpr int largest_cheap_prime = 13;

constexpr std::size_t orders_per_length = 6;
constexpr std::size_t plans_per_kind = 40;

std::int64_t largest_factor(std::int64_t n) {
  while (least_factor(n) < n) n /= least_factor(n);
  return n;
}

template <typename T>
struct Ranked {
  double cycles;
  T choice;
};

template <typename T>
void keep_best(std::vector<Ranked<T>>& ranked, std::size_t count) {
  std::ranges::sort(ranked, {}, &Ranked<T>::cycles);
  ranked.resize(std::min(ranked.size(), count));
}

class Planner {
 public:
  Planner(const Lines& lines, const Model& model) : lines_(lines), model_(model) {}

  void consider(Plan::Method method, std::int64_t length) {
    if (largest_factor(length) > largest_prime_radix) return;
    const std::int64_t batch = lines_.body.extent(lines_.lane_axis);
    const int lanes = lines_.lanes_for(batch);
    for (const auto& [cycles, inner] : orders(length, lanes, true)) {
      rate({method, {}, inner});
      if (batch % (2 * lanes) == 0 && lines_.collides()) rate({method, {}, inner, 2});
    }
    // Rader's permutation would be a gather and a scatter for every vector.
    if (method == Plan::Method::rader) return;
    for (std::int64_t side = 2; side * side <= length; ++side) {
      if (length % side != 0) continue;
      consider_matrix(method, side, length / side);
      if (side * side < length) consider_matrix(method, length / side, side);
    }
  }

  // The two kinds differ most, and so the model is least sure between them.
  std::vector<Plan> finish() && {
    constexpr double hopeless = 2;
    for (auto& kind : kinds_) keep_best(kind, plans_per_kind);
    std::vector<Ranked<Plan>>& all = kinds_[0];
    all.append_range(kinds_[1]);
    keep_best(all, all.size());
    std::vector<Plan> plans;
    for (const auto& [cycles, plan] : all) {
      if (cycles < hopeless * all[0].cycles) plans.push_back(plan);
    }
    return plans;
  }

 private:
  void consider_matrix(Plan::Method method, std::int64_t rows, std::int64_t columns) {
    const std::vector<Ranked<Radices>>& outers = orders(rows, lines_.lanes_for(columns), true);
    const std::vector<Ranked<Radices>>& inners = orders(columns, lines_.lanes_for(rows), true);
    const std::size_t depth = method == Plan::Method::direct ? 4 : 2;
    for (std::size_t i = 0; i < std::min(outers.size(), depth); ++i) {
      for (std::size_t j = 0; j < inners.size() && i + j < depth; ++j)
        rate({method, outers[i].choice, inners[j].choice});
    }
  }

  void rate(Plan plan) {
    const double cycles = model_.promise(plan);
    kinds_[plan.shares_lanes() ? 1 : 0].push_back({cycles, std::move(plan)});
  }

  // The best ways to cut a length into radices.
  const std::vector<Ranked<Radices>>& orders(std::int64_t length, int lanes, bool is_first) {
    const auto [entry, is_new] = orders_.try_emplace({length, lanes, is_first});
    std::vector<Ranked<Radices>>& best = entry->second;
    if (!is_new) return best;
    if (length == 1) best.emplace_back();
    for (int radix = 2; radix <= largest_prime_radix; ++radix) {
      if (length % radix != 0 || (radix > largest_composite_radix && least_factor(radix) < radix)) continue;
      const double own = model_.pass_cycles(radix, length, lanes, is_first);
      for (auto [cycles, radices] : orders(length / radix, lanes, false)) {
        radices.insert(radices.begin(), radix);
        best.push_back({own + cycles, std::move(radices)});
      }
    }
    keep_best(best, orders_per_length);
    return best;
  }

  const Lines& lines_;
  const Model& model_;
  std::map<std::tuple<std::int64_t, int, bool>, std::vector<Ranked<Radices>>> orders_;
  std::array<std::vector<Ranked<Plan>>, 2> kinds_;
};

}  // namespace

std::vector<Plan> promising_plans(const Lines& lines, const Model& model) {
  const std::int64_t n = lines.complex_length();
  Planner planner(lines, model);
  planner.consider(Plan::Method::direct, n);
  if (largest_factor(n) > largest_cheap_prime) {
    if (least_factor(n) == n) planner.consider(Plan::Method::rader, n - 1);
    // The two ends of the chirp are equal, and so may share a place.
    const std::int64_t least = 2 * n - 2;
    for (const std::int64_t odd : {1, 3, 5, 7, 9, 11, 13, 15, 21, 25, 27, 35, 45}) {
      const auto padded = odd * static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>(ceil_div(least, odd)));
      if (odd == 1 || 4 * padded < 5 * least) planner.consider(Plan::Method::bluestein, padded);
    }
  }
  return std::move(planner).finish();
}

}  // namespace tensmith::codegen::fft
