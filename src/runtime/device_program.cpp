#include "runtime/device_program.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/memory.h"
#include "base/shape.h"
#include "runtime/ports.h"
#include "runtime/transfer.h"

namespace tensmith::runtime {
namespace {

constexpr std::uint64_t vector_alignment = 16;

bool share_memory(const DeviceProgram::Argument& first, const DeviceProgram::Argument& second) {
  const auto* a = std::get_if<DeviceTensor>(&first);
  const auto* b = std::get_if<DeviceTensor>(&second);
  if (a == nullptr || b == nullptr) return false;
  const auto end = [](const DeviceTensor* x) {
    return x->buffer().address() + footprint(x->shape(), x->strides()).size() * size_of(x->dtype());
  };
  if (a->buffer().address() == 0) return &a->buffer() == &b->buffer();
  return std::max(a->buffer().address(), b->buffer().address()) < std::min(end(a), end(b));
}

}  // namespace

DeviceProgram::DeviceProgram(const Executable& executable)
    : executable_(executable),
      device_(device::shared(executable.device)),
      copies_(executable.inputs.size() + executable.outputs.size()) {
  std::int64_t scratch_bytes = 0;
  for (const std::string& object : executable.objects) {
    const DeviceKernel& kernel = kernels_.emplace_back(object, device_);
    scratch_bytes = std::max(scratch_bytes, kernel.scratch_bytes());
    if (kernel.checks_indices() && !status_) status_ = device_.allocate(sizeof(std::int32_t));
  }
  for (const Tensor& constant : executable.constants) constants_.emplace_back(executable.device, constant);
  if (scratch_bytes > 0) scratch_ = device_.allocate(scratch_bytes);
  if (executable.arena_bytes > 0) arena_ = device_.allocate(executable.arena_bytes);
}

const Port& DeviceProgram::port(std::size_t number) const {
  const std::size_t inputs = executable_.inputs.size();
  return number < inputs ? executable_.inputs[number] : executable_.outputs[number - inputs];
}

void DeviceProgram::check(std::span<const Argument> arguments) const {
  const std::size_t inputs = executable_.inputs.size();
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::string_view kind = i < inputs ? "input" : "output";
    std::visit([&](const auto& tensor) { check_port(kind, port(i), tensor, std::identity()); }, arguments[i]);
    if (const auto* tensor = std::get_if<DeviceTensor>(&arguments[i]);
        tensor != nullptr && tensor->device() != executable_.device)
      reject("run: {} '{}' is on {}, but the program is on {}", kind, port(i).name, tensor->device(),
             executable_.device);
    for (std::size_t j = inputs; j < i; ++j) {
      if (share_memory(arguments[i], arguments[j]))
        reject("run: outputs '{}' and '{}' overlap in memory", port(j).name, port(i).name);
    }
  }
}

std::vector<device::Buffer*> DeviceProgram::stage(std::span<const Argument> arguments) {
  const std::span outputs = arguments.subspan(executable_.inputs.size());
  std::vector<device::Buffer*> ports;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const bool is_input = i < executable_.inputs.size();
    const auto* resident = std::get_if<DeviceTensor>(&arguments[i]);
    const auto is_overwritten = [&](const Argument& output) { return is_input && share_memory(arguments[i], output); };
    if (resident != nullptr && resident->buffer().address() % vector_alignment == 0 &&
        std::ranges::none_of(outputs, is_overwritten)) {
      ports.push_back(&resident->buffer());
      continue;
    }
    if (!copies_[i]) copies_[i] = device_.allocate(buffer_bytes(port(i).dtype, port(i).shape, port(i).strides));
    ports.push_back(copies_[i].get());
    if (resident == nullptr && is_input) upload(std::get<Tensor>(arguments[i]), *copies_[i]);
    if (resident != nullptr && element_count(port(i).shape) > 0) copies_[i]->copy_from(resident->buffer());
  }
  return ports;
}

device::Buffer* DeviceProgram::locate(const Slot& slot, std::span<device::Buffer* const> ports) {
  if (slot.space == Slot::Space::constant) return &constants_[slot.place].buffer();
  if (slot.space != Slot::Space::arena)
    return ports[slot.place + (slot.space == Slot::Space::output ? executable_.inputs.size() : 0)];
  OwnedBuffer& rest = in_arena_[slot.place];
  if (!rest) rest = arena_->slice(slot.place, executable_.arena_bytes - slot.place);
  return rest.get();
}

void DeviceProgram::launch_all(std::span<device::Buffer* const> ports) {
  auto call = executable_.custom_calls.begin();
  std::vector<const device::Buffer*> tensors;
  for (std::size_t done = 0;; ++done) {
    for (; call != executable_.custom_calls.end() && call->after == done; ++call) call_back(*call, ports);
    if (done == executable_.launches.size()) return;
    const Launch& launch = executable_.launches[done];
    tensors.clear();
    for (const Slot& slot : launch.arguments) tensors.push_back(locate(slot, ports));
    kernels_[launch.kernel].start({tensors, scratch_.get(), status_.get()});
  }
}

void DeviceProgram::call_back(const CustomCall& call, std::span<device::Buffer* const> ports) {
  std::vector<Tensor> tensors;
  for (const Port& each : call.ports) {
    const device::Buffer* buffer = locate(call.arguments[tensors.size()], ports);
    download(*buffer, tensors.emplace_back(each.dtype, each.shape, each.strides));
  }
  call.callback({tensors.begin(), tensors.end() - 1}, tensors.back());
  upload(tensors.back(), *locate(call.arguments[tensors.size() - 1], ports));
}

void DeviceProgram::run(std::span<const Argument> arguments) {
  check(arguments);
  const std::scoped_lock lock(mutex_);
  constexpr std::array<char, sizeof(std::int32_t)> fine{};
  std::array status = fine;
  if (status_) status_->write(0, {fine.data(), fine.size()});
  const std::vector<device::Buffer*> ports = stage(arguments);
  launch_all(ports);
  if (status_) status_->read(0, status);
  if (status != fine) report_bad_index();
  for (std::size_t i = executable_.inputs.size(); i < arguments.size(); ++i) {
    if (const auto* host = std::get_if<Tensor>(&arguments[i])) {
      download(*ports[i], *host);
    } else if (device::Buffer& own = std::get<DeviceTensor>(arguments[i]).buffer(); &own != ports[i]) {
      own.copy_from(*ports[i]);
    }
  }
}

}  // namespace tensmith::runtime
