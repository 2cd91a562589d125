// Times FFTs on one thread beside libraries that have FFTW's interface. The first peer is the yardstick.

#include <dlfcn.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <cmath>
#include <map>
#include <random>

#include "base/error.h"
#include "base/shape.h"
#include "base/target.h"
#include "race.h"

namespace {

using namespace tensmith;

struct Case {
  Shape lengths;
  int batch = 1;
  DType dtype = c64;

  std::string name() const { return fmt::format("{} {} x{}", name_of(dtype), fmt::join(lengths, "x"), batch); }
  // Primes, long transforms and volumes.
  bool is_hard() const { return lengths.size() == 3 || lengths[0] == 1009 || lengths[0] >= 10007; }
};

std::vector<Case> listed_cases() {
  std::vector<Case> cases;
  for (const DType dtype : {c64, c128}) {
    for (const int batch : {1, 256}) {
      for (const int n : {16, 64, 100, 256, 360, 1000, 1009, 1024}) cases.push_back({{n}, batch, dtype});
    }
    for (const Shape& lengths : std::vector<Shape>{{4096}, {10007}, {65536}, {1048576}, {256, 256}, {64, 64, 64}}) {
      cases.push_back({lengths, 1, dtype});
    }
    for (const int n : {1024, 4096}) cases.push_back({{n}, 1, part_of(dtype)});
  }
  return cases;
}

// Spread evenly in the logarithm, from 16 to 131072.
std::vector<Case> random_cases(std::uint64_t seed) {
  std::mt19937_64 random(seed);
  std::vector<Case> cases(20);
  for (std::size_t i = 0; i < cases.size(); ++i) {
    cases[i] = {
        {std::llround(std::exp2(4 + 13 * static_cast<double>(random()) * 0x1p-64))}, 1, i % 2 == 0 ? c64 : c128};
  }
  return cases;
}

// "mkl=libmkl_rt.so", or with a library for each precision, "fftw=libfftw3f.so.3:libfftw3.so.3".
class Peer {
 public:
  explicit Peer(const std::string& text) : name_(text.substr(0, text.find('='))) {
    const std::string paths = text.substr(name_.size() + 1);
    single_ = open(paths.substr(0, paths.find(':')));
    double_ = open(paths.substr(paths.find(':') + 1));
  }

  const std::string& name() const { return name_; }

  // Planning by measurement overwrites the arrays.
  bench::Contender plan(const Case& test, const Tensor& input, const Tensor& output) const {
    const Tensor saved = input.copy();
    const std::vector<int> n(test.lengths.begin(), test.lengths.end());
    const auto plan_with = [&]<typename... Rest>(const char* function, Rest... rest) {
      using Planner =
          void* (*)(int, const int*, int, void*, const int*, int, int, void*, const int*, int, int, Rest...);
      return find<Planner>(test, function)(std::ssize(n), n.data(), test.batch, input.data(), nullptr, 1,
                                           input.strides()[0], output.data(), nullptr, 1, output.strides()[0], rest...);
    };
    constexpr int forward = -1;
    constexpr unsigned measure = 0;
    const std::shared_ptr<void> plan(
        is_complex(test.dtype) ? plan_with("plan_many_dft", forward, measure) : plan_with("plan_many_dft_r2c", measure),
        find<void (*)(void*)>(test, "destroy_plan"));
    std::memcpy(input.data(), saved.data(), saved.size() * size_of(saved.dtype()));
    return bench::repeat([plan, execute = find<void (*)(void*)>(test, "execute")] { execute(plan.get()); });
  }

 private:
  static void* open(const std::string& path) {
    void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) fail("{}", dlerror());
    return library;
  }

  template <typename Function>
  Function find(const Case& test, const char* function) const {
    const bool single = part_of(test.dtype) == f32;
    return reinterpret_cast<Function>(
        dlsym(single ? single_ : double_, fmt::format("fftw{}_{}", single ? "f" : "", function).c_str()));
  }

  std::string name_;
  void* single_;
  void* double_;
};

void time_cases(const std::vector<Case>& cases, const std::vector<Peer>& peers, const bench::Options& options) {
  fmt::print("{:20}", "us");
  for (const Peer& peer : peers) fmt::print("{:>10}", peer.name());
  fmt::print("{:>10}{:>10}{:>7}{:>7}{:>9}\n", "default", "tuned", "first", "best", "ready ms");
  std::map<std::string, bench::Score> scores;
  for (const Case& test : cases) {
    const bench::Subject ours(bench::builtin_graph("fft", {{"n", fmt::to_string(fmt::join(test.lengths, "x"))},
                                                           {"batch", std::to_string(test.batch)},
                                                           {"dtype", std::string(name_of(test.dtype))}}),
                              options);
    std::vector<bench::Contender> contenders;
    for (const Peer& peer : peers)
      ours.require_agreement(peer.name(), contenders.emplace_back(peer.plan(test, ours.inputs[0], ours.output)));
    contenders.insert(contenders.end(), {ours.untuned, ours.tuned});
    const std::vector<double> times = bench::race(contenders, 1);
    const double best = *std::min_element(times.begin(), times.end() - 2);
    for (std::size_t i = 0; i < peers.size(); ++i)
      scores["tuned, over " + peers[i].name()].add(times[i] / times.back());
    scores["default, over " + peers[0].name()].add(times[0] / times.end()[-2]);
    if (test.is_hard())
      scores["tuned primes, long transforms and volumes, over the best peer"].add(best / times.back());
    fmt::print("{:20}{:10.3f}{:7.2f}{:7.2f}{:9.0f}  {}\n", test.name(), fmt::join(times, ""), times[0] / times.back(),
               best / times.back(), 1e3 * ours.seconds_to_prepare, ours.knobs);
  }
  for (const auto& [what, score] : scores) score.print(what);
}

}  // namespace

int main(int argc, char** argv) try {
  bench::Options options;
  std::vector<std::string> libraries;
  std::string only;
  CLI::App app("Times Tensmith's FFTs beside their peers");
  app.add_option("--peer", libraries, "NAME=LIBRARY, or NAME=SINGLE:DOUBLE")->required();
  app.add_option("--budget", options.tuning_seconds, "Seconds of tuning for each case");
  app.add_option("--seed", options.seed, "Chooses the random lengths");
  app.add_option("--only", only, "The cases whose names have this in them");
  CLI11_PARSE(app, argc, argv);

  setlinebuf(stdout);
  fmt::print("{}, 1 thread, {} s of tuning a case\n\n", describe(host_target()), options.tuning_seconds);
  const std::vector<Peer> peers(libraries.begin(), libraries.end());
  for (std::vector<Case> cases : {listed_cases(), random_cases(options.seed)}) {
    std::erase_if(cases, [&](const Case& test) { return !test.name().contains(only); });
    time_cases(cases, peers, options);
  }
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
