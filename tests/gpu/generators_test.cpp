#include <gmock/gmock.h>

#include "backend/gpu/source.h"
#include "codegen/generator.h"
#include "device/nvrtc.h"
#include "formats/tsm.h"
#include "graph/tracer.h"
#include "plan/plan.h"
#include "support/devices.h"
#include "support/samples.h"

namespace tensmith::testing {
namespace {

// Threads take whole vectors only where those divide an axis, which the other samples avoid.
// clang-format off
const std::vector<Sample> even_samples = {
    {"EvenMap", [](Sketch& s) { s.out(astype(s.in({9, 96}, f16) * s.in({96}, u8), f32) + flip(s.in({9, 96}))); }},
    {"EvenTranspose", [](Sketch& s) { s.out(transpose(s.in({40, 48})) + s.in({48, 40})); }},
    {"EvenRows", [](Sketch& s) { s.out(softmax(pad(s.in({7, 1000}), {{0, 0}, {2, 6}}))); }},
    {"EvenColumns", [](Sketch& s) { const Traced x = s.in({2100, 24}); s.out(x - max(x, 0, true)); s.out(sum(x, 0)); }},
    {"EvenScans", [](Sketch& s) { s.out(cumsum(s.in({5, 1200}, i16), 1)); s.out(cumsum(s.in({70, 16}), 0)); }},
    {"EvenMatmul", [](Sketch& s) { s.out(relu(matmul(s.in({136, 72}), s.in({72, 200})) + s.in({200}))); }},
    {"EvenMatmulTransposed", [](Sketch& s) { s.out(matmul(s.in({3, 68, 40}, f64, Strides{2720, 1, 68}), transpose(s.in({36, 40}, f64)))); }},
    {"EvenComplex", [](Sketch& s) { s.out(s.in({6, 64}, c64) * s.in({64}, c64)); }},
};
// clang-format on

// TENSMITH_TEST_VARIANTS asks for so many random settings of each.
std::uint64_t random_variants() {
  const char* wanted = std::getenv("TENSMITH_TEST_VARIANTS");
  return wanted != nullptr ? std::stoi(wanted) : 1;
}

class SamplesOnGpus : public ::testing::TestWithParam<Sample> {};
INSTANTIATE_TEST_SUITE_P(, SamplesOnGpus, ::testing::ValuesIn(samples()), ::testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Even, SamplesOnGpus, ::testing::ValuesIn(even_samples), ::testing::PrintToStringParamName());

TEST_P(SamplesOnGpus, MatchTheReferenceUnderRandomSettings) {
  for (std::uint64_t seed = 0; seed < random_variants(); ++seed) expect_agreement_on_gpus(GetParam().graph(), seed);
}

class FftOnGpus : public ::testing::TestWithParam<std::int64_t> {};
INSTANTIATE_TEST_SUITE_P(, FftOnGpus, ::testing::Values(2, 30, 97, 256, 4096, 2053, 30000));

TEST_P(FftOnGpus, IsAccurateInEveryForm) {
  const std::int64_t n = GetParam();
  const DType dtype = n % 3 == 0 ? c128 : c64;
  const std::int64_t batch = n < 1000 ? 19 : 2;
  Sketch complex;
  complex.out(
      ifft(complex.in({batch, n}, dtype, n % 5 < 2 ? Order::column_major : Order::row_major), n, -1, "forward"));
  expect_agreement_on_gpus(complex.graph);
  Sketch real;
  n % 2 == 0 ? real.out(rfft(real.in({batch, n}, part_of(dtype))))
             : real.out(irfft(real.in({batch, n / 2 + 1}, dtype), n, -1, "forward"));
  for (std::uint64_t seed = 0; seed < random_variants(); ++seed) expect_agreement_on_gpus(real.graph, seed);
}

TEST(BuiltinsOnGpus, SpillNoRegistersByDefault) {
  if (!nvrtc_absence().empty()) GTEST_SKIP() << nvrtc_absence();
  for (const auto& [name, text] : formats::builtins()) {
    for (const int architecture : {80, 90}) {
      const Target target = cuda_target(architecture);
      for (const graph::Graph& kernel :
           plan::make_plan(graph::finish(formats::parse_tsm(text, name).graph), target).kernels) {
        const auto generator = codegen::make_generator(kernel, target, 0);
        for (const ir::Function& step : generator->emit(codegen::default_settings(*generator)).steps) {
          device::Source source = backend::gpu::print(step, target).source;
          source.options.insert(source.options.end(), {"-Xptxas=--warn-on-spills", "-Xptxas=--warning-as-error"});
          EXPECT_NO_THROW(device::compile_cuda(source, architecture)) << name;
        }
      }
    }
  }
}

}  // namespace
}  // namespace tensmith::testing
