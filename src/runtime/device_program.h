#pragma once

#include <map>
#include <mutex>
#include <variant>

#include "runtime/device_kernel.h"
#include "runtime/executable.h"
#include "tensmith/device_tensor.h"

namespace tensmith::runtime {

// An Executable on its device, with its constants and its arena. Runs take turns.
class DeviceProgram {
 public:
  // `executable` outlives it.
  explicit DeviceProgram(const Executable& executable);

  using Argument = std::variant<Tensor, DeviceTensor>;

  // Takes the inputs, then the outputs, and rejects any that does not fit its port. It returns without waiting, unless
  // an output is on the host or a kernel checks indices.
  void run(std::span<const Argument> arguments);

 private:
  using OwnedBuffer = std::unique_ptr<device::Buffer>;

  const Port& port(std::size_t number) const;
  void check(std::span<const Argument> arguments) const;
  // Where kernels find each argument: in place if they can, or else in a copy.
  std::vector<device::Buffer*> stage(std::span<const Argument> arguments);
  device::Buffer* locate(const Slot& slot, std::span<device::Buffer* const> ports);
  void launch_all(std::span<device::Buffer* const> ports);
  void call_back(const CustomCall& call, std::span<device::Buffer* const> ports);

  const Executable& executable_;
  device::Device& device_;
  std::mutex mutex_;
  std::vector<DeviceKernel> kernels_;
  std::vector<DeviceTensor> constants_;
  OwnedBuffer arena_;
  std::map<std::int64_t, OwnedBuffer> in_arena_;
  OwnedBuffer scratch_;
  OwnedBuffer status_;  // null if no kernel checks indices
  std::vector<OwnedBuffer> copies_;
};

}  // namespace tensmith::runtime
