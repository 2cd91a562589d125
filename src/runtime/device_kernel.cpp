#include "runtime/device_kernel.h"

#include <algorithm>
#include <utility>

#include "base/bytes.h"

namespace tensmith::runtime {

DeviceKernel::DeviceKernel(std::string_view object, device::Device& device) : object_(unpack<DeviceObject>(object)) {
  for (const DeviceStep& step : object_.steps) steps_.push_back(device.load(step.binary));
  if (object_.packed_bytes == 0) return;
  packed_ = device.allocate(object_.packed_bytes);
  packed_->write(0, std::exchange(object_.tables, {}));
  if (object_.setup.empty()) return;
  const std::unique_ptr<device::Buffer> scratch = device.allocate(object_.scratch_bytes);
  for (const DeviceStep& step : object_.setup)
    device.load(step.binary)->run(launch_of(step, {.scratch = scratch.get()}), 1);
}

bool DeviceKernel::checks_indices() const {
  return std::ranges::any_of(object_.steps, [](const DeviceStep& step) {
    return std::ranges::contains(step.parameters, DeviceParameter::Kind::status, &DeviceParameter::kind);
  });
}

void DeviceKernel::start(const Buffers& buffers) {
  for (std::size_t i = 0; i < steps_.size(); ++i) steps_[i]->start(launch_of(object_.steps[i], buffers));
}

double DeviceKernel::time(const Buffers& buffers, std::int64_t times) {
  double nanoseconds = 0;
  for (std::size_t i = 0; i < steps_.size(); ++i)
    nanoseconds += steps_[i]->run(launch_of(object_.steps[i], buffers), times);
  return nanoseconds;
}

device::Launch DeviceKernel::launch_of(const DeviceStep& step, const Buffers& buffers) const {
  device::Launch launch{{step.groups}, {step.threads}};
  for (const auto& [kind, place] : step.parameters) {
    const device::Buffer* tensor = place < std::ssize(buffers.tensors) ? buffers.tensors[place] : packed_.get();
    launch.arguments.emplace_back(kind == DeviceParameter::Kind::argument  ? tensor
                                  : kind == DeviceParameter::Kind::scratch ? buffers.scratch
                                                                           : buffers.status);
  }
  return launch;
}

}  // namespace tensmith::runtime
