#include <fmt/core.h>

#include <CLI/CLI.hpp>

#include "base/target.h"
#include "parts.h"

// From the OpenMP library that oneDNN brings along.
extern "C" void omp_set_num_threads(int threads);

int main(int argc, char** argv) try {
  bench::Options options;
  std::set<std::string> parts = {"maps", "rows", "matmul", "convolution", "latency", "exported"};
  std::string builtin;
  CLI::App app("Times Tensmith's kernels beside their peers");
  app.add_option("parts", parts, "What to time")->check(CLI::IsMember(parts));
  app.add_option("--threads", options.threads);
  app.add_option("--budget", options.tuning_seconds, "Seconds of tuning for each case");
  app.add_option("--seed", options.seed, "Chooses the random matmul shapes");
  app.add_option("--first-compile", builtin)->group("");
  CLI11_PARSE(app, argc, argv);
  if (!builtin.empty()) return bench::time_first_compile(builtin), 0;

  setlinebuf(stdout);
  omp_set_num_threads(options.threads);
  fmt::print("{}, {} thread(s), {} s of tuning a case\n\n", describe(tensmith::host_target()), options.threads,
             options.tuning_seconds);
  bench::Score defaults;
  if (parts.contains("maps")) bench_maps(options, defaults);
  if (parts.contains("rows")) bench_rows(options, defaults);
  if (parts.contains("matmul")) bench_matmul(options, defaults);
  if (parts.contains("convolution")) bench_convolution(options, defaults);
  defaults.print("the default's share of the tuned speed");
  if (parts.contains("latency")) bench::bench_latency();
  if (parts.contains("exported")) bench::bench_exported();
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
