#include "base/target.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>
#include <map>

#include "base/error.h"

namespace tensmith {
namespace {

constexpr std::array all_isas = {Isa::avx512, Isa::avx2, Isa::sse2, Isa::neon};

// Virtual machines report little more than a brand, so the family and model numbers are part of the name.
std::string read_model_name() {
  std::ifstream cpuinfo("/proc/cpuinfo");
  std::map<std::string, std::string> fields;
  for (std::string line; std::getline(cpuinfo, line) && !line.empty();) {
    const std::size_t colon = line.find(": ");
    if (colon != std::string::npos) fields[line.substr(0, line.find('\t'))] = line.substr(colon + 2);
  }
  if (fields.contains("CPU part")) return fmt::format("Arm {}/{}", fields["CPU implementer"], fields["CPU part"]);
  return fmt::format("{} {}/{}", fields["model name"], fields["cpu family"], fields["model"]);
}

Target detect_machine() {
  Target machine{.model = read_model_name()};
  for (const auto& [name, bytes] :
       {std::pair{_SC_LEVEL1_DCACHE_SIZE, &machine.l1_bytes}, std::pair{_SC_LEVEL2_CACHE_SIZE, &machine.l2_bytes},
        std::pair{_SC_LEVEL3_CACHE_SIZE, &machine.l3_bytes}}) {
    if (const std::int64_t size = sysconf(name); size > 0) *bytes = size;
  }
  // The C library adds up all of a socket's slices, which is far more than one core can fill.
  machine.l3_bytes = std::min<std::int64_t>(machine.l3_bytes, 32 << 20);
  return machine;
}

}  // namespace

std::string_view name_of(Isa isa) {
  return std::array<std::string_view, 6>{"sse2", "avx2", "avx512", "neon", "cuda", "opencl"}.at(
      static_cast<std::size_t>(isa));
}

bool host_runs(Isa isa) {
#if defined(__x86_64__)
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
  const bool avx512 = avx2 && __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512cd");
  return isa == Isa::sse2 || (isa == Isa::avx2 && avx2) || (isa == Isa::avx512 && avx512);
#else
  return isa == Isa::neon;
#endif
}

Target target_for(Isa isa) {
  static const Target machine = detect_machine();
  Target target = machine;
  target.isa = isa;
  if (isa == Isa::avx2) target.vector_bytes = 32;
  if (isa == Isa::avx512) target.vector_bytes = 64;
  if (isa == Isa::avx512 || isa == Isa::neon) target.vector_registers = 32;
  return target;
}

Target host_target() {
  const char* variable = std::getenv("TENSMITH_ISA");
  const std::string_view wanted = variable != nullptr ? variable : "";
  std::string offered;
  for (const Isa isa : all_isas) {
    if (!host_runs(isa)) continue;
    if (wanted.empty() || wanted == name_of(isa)) return target_for(isa);
    offered += fmt::format(" {}", name_of(isa));
  }
  reject("TENSMITH_ISA is '{}', but this CPU runs only:{}", wanted, offered);
}

std::string describe(const Target& target) {
  return target.is_gpu() ? target.model : fmt::format("{} ({})", target.model, name_of(target.isa));
}

}  // namespace tensmith
