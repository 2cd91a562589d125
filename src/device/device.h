#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <variant>
#include <vector>

#include "base/target.h"

// Whatever compiles source at run time and runs it on memory of its own. Drivers are opened on first use, so one build
// works with or without them. A failure throws JobError, in the compiler's or the driver's own words.
namespace tensmith::device {

struct Extent {
  std::int64_t x = 1;
  std::int64_t y = 1;
  std::int64_t z = 1;

  auto fields(this auto& self) { return std::tie(self.x, self.y, self.z); }
};

struct Limits {
  std::int64_t block_threads = 1;
  Extent block;
  Extent grid;
  std::int64_t shared_bytes = 0;  // for one block
};

struct Info {
  std::string id;      // "cuda:0"
  std::string name;    // tells one model's results from another's: "NVIDIA H100 80GB HBM3 (sm_90, 132 units)"
  std::string driver;  // with its version
  bool is_cpu = false;
  std::int64_t memory_bytes = 0;
  Limits limits;
  int units = 1;
  int architecture = 0;  // CUDA's: 90 for sm_90
  bool has_f64 = true;
  bool rounds_correctly = true;  // in f32 division and square root, and keeps subnormals
};

struct Source {
  std::string text;
  std::string entry;  // a kernel's name; in CUDA, also a template's instance: "sum<float, 4>"
  std::vector<std::string> options;

  auto fields(this auto& self) { return std::tie(self.text, self.entry, self.options); }
};

// It may be loaded in another process.
struct Binary {
  std::string code;
  std::string entry;
  // The size of each of the entry's parameters, if the compiler tells.
  std::optional<std::vector<std::int64_t>> parameter_bytes;

  auto fields(this auto& self) { return std::tie(self.code, self.entry, self.parameter_bytes); }
};

// Work is done in the order in which it is asked for. Buffers and kernels belong to one device, which outlives them.
class Buffer {
 public:
  virtual ~Buffer() = default;

  virtual void write(std::size_t offset, std::string_view bytes) = 0;
  // Waits for the device.
  virtual void read(std::size_t offset, std::span<char> bytes) const = 0;
  // `other` has the same size.
  virtual void copy_from(const Buffer& other) = 0;
  // A part of this buffer, which outlives it. `offset` is a multiple of `slice_alignment`.
  virtual std::unique_ptr<Buffer> slice(std::size_t offset, std::size_t bytes) = 0;

  // Only CUDA's have one.
  virtual std::uint64_t address() const { return 0; }
};

constexpr std::size_t slice_alignment = 4096;

// What OpenCL passes for a `local` pointer.
struct LocalMemory {
  std::int64_t bytes = 0;
};

// A string holds the bytes of a value.
using Argument = std::variant<const Buffer*, std::string, LocalMemory>;

struct Launch {
  Extent grid;  // counts blocks, which OpenCL calls work-groups
  Extent block;
  std::int64_t shared_bytes = 0;  // CUDA's dynamic shared memory
  std::vector<Argument> arguments;
};

class Kernel {
 public:
  virtual ~Kernel() = default;

  // Sets a `__constant__` or `__device__` variable. Only CUDA has them.
  virtual void set_variable(const std::string& name, std::string_view bytes);

  // Launches `times` times and waits. Gives the nanoseconds of them all, by the device's own clock.
  virtual double run(const Launch& launch, std::int64_t times) = 0;
  // Launches once, and need not wait.
  virtual void start(const Launch& launch) { run(launch, 1); }
};

class Device {
 public:
  virtual ~Device() = default;

  virtual const Info& info() const = 0;
  virtual Binary compile(const Source& source) = 0;
  virtual std::unique_ptr<Kernel> load(const Binary& binary) = 0;
  virtual std::unique_ptr<Buffer> allocate(std::size_t bytes) = 0;
  // Waits for all work.
  virtual void finish() {}

  // The rest are CUDA's. Its work goes to the legacy default stream. This refers to memory that others own.
  virtual std::unique_ptr<Buffer> borrow(std::uint64_t address, std::size_t bytes);
  // Later work on `stream` waits for what has been asked of this device.
  virtual void precede(std::uintptr_t /*stream*/) {}
};

// The devices of one driver interface, "cuda" or "opencl", GPUs first. If there are none, `absence` says why.
struct Survey {
  std::string api;
  std::vector<Info> devices;
  std::string absence;
};
std::vector<Survey> survey();

// `id` is "cuda[:N]" or "opencl[:N]". Rejects a device that is not there, and says what is missing.
std::unique_ptr<Device> open(std::string_view id);

// The one that all programs in this process use. It is never closed.
Device& shared(std::string_view id);

// `id` may also be "cpu" or empty. Rejects a device that would break the numerics contract, unless
// TENSMITH_ACCEPT_INEXACT is set.
Target target_of(std::string_view id);

}  // namespace tensmith::device
