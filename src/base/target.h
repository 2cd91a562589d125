#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>

namespace tensmith {

// x86 levels are in rising order: a CPU that runs one runs those before it.
enum class Isa : std::uint8_t { sse2, avx2, avx512, neon, cuda, opencl };

// A device that runs groups of threads. It may be a CPU behind OpenCL.
struct Gpu {
  std::string id;        // "cuda:0"
  int architecture = 0;  // 90 for sm_90
  int units = 1;         // that run groups side by side
  int subgroup = 1;      // threads that exchange values without memory
  std::int64_t group_threads = 256;
  std::int64_t shared_bytes = 32 << 10;
  bool has_f64 = true;
  bool rounds_correctly = true;  // and keeps subnormals
  bool is_cpu = false;
  std::string driver;  // with its version

  auto fields(this auto& self) {
    return std::tie(self.id, self.architecture, self.units, self.subgroup, self.group_threads, self.shared_bytes,
                    self.has_f64, self.rounds_correctly, self.is_cpu, self.driver);
  }
};

// What the generators and the back ends need to know about a machine.
struct Target {
  Isa isa = Isa::sse2;
  int vector_bytes = 16;
  int vector_registers = 16;
  std::int64_t l1_bytes = 32 << 10;
  std::int64_t l2_bytes = 512 << 10;
  std::int64_t l3_bytes = 8 << 20;
  std::string model;
  Gpu gpu;

  bool is_gpu() const { return isa >= Isa::cuda; }
  // Without it, a fused multiply-add is a slow library call.
  bool has_fma() const { return isa != Isa::sse2; }
};

std::string_view name_of(Isa isa);

// This machine's caches and model name, with another instruction set.
Target target_for(Isa isa);

// This machine, with its widest instruction set or the narrower one that TENSMITH_ISA names.
Target host_target();

bool host_runs(Isa isa);

// "AMD EPYC 26/2 (avx512)": what tells one kind of machine's results from another's.
std::string describe(const Target& target);

}  // namespace tensmith
