#pragma once

#include <span>

#include "device/device.h"

namespace tensmith::runtime {

// A buffer that one step of a GPU kernel takes. The argument after the last tensor is the packed one.
struct DeviceParameter {
  enum class Kind : std::uint8_t { argument, scratch, status };

  Kind kind = Kind::argument;
  std::int64_t place = 0;

  auto operator<=>(const DeviceParameter&) const = default;
  auto fields(this auto& self) { return std::tie(self.kind, self.place); }
};

struct DeviceStep {
  device::Binary binary;
  std::int64_t groups = 1;
  std::int64_t threads = 1;
  std::vector<DeviceParameter> parameters;

  auto fields(this auto& self) { return std::tie(self.binary, self.groups, self.threads, self.parameters); }
};

// An ir::Module, compiled for a GPU. Its setup reads no tensor.
struct DeviceObject {
  std::vector<DeviceStep> setup;
  std::vector<DeviceStep> steps;
  std::int64_t scratch_bytes = 0;
  std::int64_t packed_bytes = 0;
  std::string tables;

  auto fields(this auto& self) {
    return std::tie(self.setup, self.steps, self.scratch_bytes, self.packed_bytes, self.tables);
  }
};

// A kernel on a device, ready to launch from one thread at a time.
class DeviceKernel {
 public:
  // `object` is a packed DeviceObject.
  DeviceKernel(std::string_view object, device::Device& device);

  std::int64_t scratch_bytes() const { return object_.scratch_bytes; }
  bool checks_indices() const;

  // Each starts at an address that is a multiple of 16. `status` holds an i32, which a bad index makes other than 0.
  struct Buffers {
    std::span<const device::Buffer* const> tensors;
    const device::Buffer* scratch = nullptr;
    const device::Buffer* status = nullptr;
  };

  void start(const Buffers& buffers);
  // The nanoseconds that it takes to launch each step so many times.
  double time(const Buffers& buffers, std::int64_t times);

 private:
  device::Launch launch_of(const DeviceStep& step, const Buffers& buffers) const;

  DeviceObject object_;
  std::unique_ptr<device::Buffer> packed_;
  std::vector<std::unique_ptr<device::Kernel>> steps_;
};

}  // namespace tensmith::runtime
