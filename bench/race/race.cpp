#include "race.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <memory>
#include <random>
#include <thread>

#include "base/error.h"
#include "base/stopwatch.h"
#include "support/scratch_folder.h"

namespace bench {
namespace {

using namespace tensmith;

std::int64_t numbers_in(const Tensor& tensor) { return tensor.size() * parts_of(tensor.dtype()); }

double element(const Tensor& tensor, std::int64_t i) {
  return part_of(tensor.dtype()) == f32 ? static_cast<float*>(tensor.data())[i]
                                        : static_cast<double*>(tensor.data())[i];
}

Tensor random_tensor(const Port& port) {
  static std::mt19937 random;
  std::uniform_real_distribution<float> draw(-2, 2);
  Tensor tensor(port.dtype, port.shape, port.strides);
  const auto fill = [&](auto* numbers) { std::generate_n(numbers, numbers_in(tensor), [&] { return draw(random); }); };
  part_of(port.dtype) == f32 ? fill(static_cast<float*>(tensor.data())) : fill(static_cast<double*>(tensor.data()));
  return tensor;
}

double seconds_for(const Contender& contender, std::int64_t times) {
  const Stopwatch watch;
  contender(times);
  return watch.seconds();
}

}  // namespace

std::vector<double> race(const std::vector<Contender>& contenders, int threads) {
  constexpr int rounds = 25;
  constexpr double turn_seconds = 0.0015;
  // Idle threads of the last contender's pool spin for a while, on the cores that the next one needs.
  const std::chrono::milliseconds rest(threads > 1 ? 8 : 0);

  std::vector<std::int64_t> times(contenders.size(), 1);
  std::vector<std::vector<double>> samples(contenders.size());
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t i = 0; i < contenders.size(); ++i) {
      std::this_thread::sleep_for(rest);
      while (seconds_for(contenders[i], times[i]) < turn_seconds / 2) times[i] *= 2;
      samples[i].push_back(1e6 * seconds_for(contenders[i], times[i]) / static_cast<double>(times[i]));
    }
  }
  std::vector<double> quartiles;
  for (std::vector<double>& values : samples) {
    std::ranges::sort(values);
    quartiles.push_back(values[rounds / 4]);
  }
  return quartiles;
}

Graph builtin_graph(const std::string& name, const formats::Overrides& sizes) {
  return formats::parse_tsm(formats::find_builtin(name)->text, name, sizes).graph;
}

Subject::Subject(const Graph& graph, const Options& options) {
  const testing::ScratchFolder folder;
  const CompileOptions where{folder / "results.db", options.threads};
  const Stopwatch watch;
  const Prepared before = compile(graph, where).prepare();
  seconds_to_prepare = watch.seconds();
  for (const Port& port : before.inputs()) inputs.push_back(random_tensor(port));
  output = before.make_outputs()[0];
  const auto contender_for = [&](const Prepared& program) {
    return repeat([call = std::make_shared<Call>(program.bind(inputs, {output}))] { (*call)(); });
  };
  untuned = contender_for(before);
  if (options.tuning_seconds > 0) {
    const TuneOptions search{
        .budget_seconds = options.tuning_seconds, .database = where.database, .threads = where.threads};
    knobs = tune(graph, search).kernels[0].knobs;
  }
  tuned = contender_for(compile(graph, where).prepare());
}

void Subject::require_agreement(const std::string& name, const Contender& peer) const {
  constexpr double tolerance = 1e-5;
  const auto poison = [&] { std::memset(output.data(), 0xff, output.size() * size_of(output.dtype())); };
  poison();
  peer(1);
  const Tensor values = output.copy(output.strides());
  poison();
  tuned(1);
  double largest = 0;
  double worst = 0;
  for (std::int64_t i = 0; i < numbers_in(output); ++i) {
    const double difference = std::abs(element(output, i) - element(values, i));
    largest = std::max(largest, std::abs(element(values, i)));
    worst = std::isnan(difference) ? INFINITY : std::max(worst, difference);
  }
  if (worst > tolerance * largest) fail("{} and Tensmith differ by {}", name, worst);
}

void Score::print(const std::string& what) const {
  if (ratios_.empty()) return;
  double logarithms = 0;
  for (const double ratio : ratios_) logarithms += std::log(ratio);
  fmt::print("=> {}: geometric mean {:.2f}, least {:.2f}, over {} cases\n\n", what,
             std::exp(logarithms / static_cast<double>(ratios_.size())), std::ranges::min(ratios_), ratios_.size());
}

}  // namespace bench
