#include "runtime/loaded.h"

#include <algorithm>

#include "base/error.h"
#include "base/memory.h"
#include "base/shape.h"
#include "runtime/device_program.h"
#include "runtime/thread_pool.h"

namespace tensmith::runtime {

Loaded::Loaded(std::shared_ptr<const Executable> executable) : executable_(std::move(executable)) {
  executable_->device.empty() ? load_on_host() : load_on_device();
}

// The host sees one step, which takes all ports.
void Loaded::load_on_device() {
  on_device_ = std::make_shared<DeviceProgram>(*executable_);
  for (const auto& [space, ports] :
       {std::pair{Slot::Space::input, &executable_->inputs}, std::pair{Slot::Space::output, &executable_->outputs}}) {
    for (std::int64_t i = 0; i < std::ssize(*ports); ++i) device_run_.arguments.push_back({space, i});
    device_run_.ports.insert(device_run_.ports.end(), ports->begin(), ports->end());
  }
  device_run_.callback = [this](const std::vector<Tensor>& others, const Tensor& last) {
    std::vector<DeviceProgram::Argument> arguments(others.begin(), others.end());
    arguments.emplace_back(last);
    on_device_->run(arguments);
  };
  steps_.push_back({add_arguments(device_run_.arguments), nullptr, &device_run_});
  spare_ = make_frame();
}

void Loaded::load_on_host() {
  parallel_ = &thread_pool(executable_->threads);
  kernels_ = std::vector<Kernel>(executable_->objects.begin(), executable_->objects.end());
  const std::vector<Launch>& launches = executable_->launches;
  std::vector<Step> setups;
  auto call = executable_->custom_calls.begin();
  for (std::size_t done = 0;; ++done) {
    for (; call != executable_->custom_calls.end() && call->after == done; ++call) {
      steps_.push_back({add_arguments(call->arguments), nullptr, &*call});
    }
    if (done == launches.size()) break;
    const Kernel& kernel = kernels_[launches[done].kernel];
    steps_.push_back({add_arguments(launches[done].arguments), kernel.run, nullptr});
    scratch_bytes_ = std::max(scratch_bytes_, kernel.sizes.scratch_bytes);
    if (kernel.setup == nullptr) continue;
    setups.push_back({steps_.back().first_argument, kernel.setup, nullptr});
    add_arguments({{Slot::Space::packed, std::ssize(packed_)}});
    packed_.push_back(allocate(kernel.sizes.packed_bytes));
  }
  spare_ = make_frame();
  for (const Step& setup : setups) setup.entry(&spare_.arguments[setup.first_argument], spare_.scratch, parallel_);
}

std::size_t Loaded::add_arguments(const std::vector<Slot>& slots) {
  for (const Slot& slot : slots) {
    const std::size_t port = slot.place + (slot.space == Slot::Space::output ? executable_->inputs.size() : 0);
    if (slot.space <= Slot::Space::output) external_.push_back({slots_.size(), port, slot.offset});
    slots_.push_back(slot);
  }
  return slots_.size() - slots.size();
}

Frame Loaded::make_frame() const {
  const std::int64_t arena_bytes = on_device_ ? 0 : executable_->arena_bytes;
  Frame frame{allocate(cache_line_bytes + arena_bytes + scratch_bytes_)};
  frame.length = new (frame.memory.get()) std::int64_t{executable_->length};
  std::byte* arena = frame.memory.get() + cache_line_bytes;
  frame.scratch = arena + arena_bytes;
  for (const auto& [space, place, offset] : slots_) {
    void*& argument = frame.arguments.emplace_back();
    if (space == Slot::Space::constant)
      argument = static_cast<std::byte*>(executable_->constants[place].data()) + offset;
    if (space == Slot::Space::arena) argument = arena + place + offset;
    if (space == Slot::Space::length) argument = frame.length;
    if (space == Slot::Space::packed) argument = packed_[place].get();
  }
  return frame;
}

void Loaded::call_back(const CustomCall& call, void* const* arguments, std::int64_t length) const {
  std::vector<Tensor> tensors;
  for (Port port : call.ports) {
    for (std::int64_t& extent : port.shape) extent = extent_at(extent, executable_->length, length);
    tensors.push_back(Tensor::view(*arguments++, port.dtype, port.shape, port.strides));
  }
  call.callback({tensors.begin(), tensors.end() - 1}, tensors.back());
}

void report_bad_index() { reject("take or scatter: an index is out of range for its axis"); }

}  // namespace tensmith::runtime
