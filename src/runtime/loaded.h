#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "runtime/executable.h"
#include "runtime/kernel.h"
#include "runtime/ports.h"

namespace tensmith::runtime {

class DeviceProgram;

// What one run at a time needs: the arena, the kernels' scratch memory, and every launch's arguments.
struct Frame {
  std::shared_ptr<std::byte> memory;
  std::int64_t* length;  // of this run, if that varies
  std::byte* scratch;
  std::vector<void*> arguments;
};

// An Executable in memory. It trusts its callers: they have checked the tensors.
class Loaded {
 public:
  explicit Loaded(std::shared_ptr<const Executable> executable);

  const Executable& executable() const { return *executable_; }

  // Null for the CPU.
  DeviceProgram* on_device() const { return on_device_.get(); }

  Frame make_frame() const;

  // Calls `use` with a frame: the one kept here, or a new one while another thread has that.
  void with_frame(const auto& use) const {
    if (spare_in_use_.test_and_set(std::memory_order_acquire)) {
      Frame frame = make_frame();
      return use(frame);
    }
    const auto release = [](std::atomic_flag* flag) { flag->clear(std::memory_order_release); };
    const std::unique_ptr<std::atomic_flag, decltype(release)> guard(&spare_in_use_);
    use(spare_);
  }

  // `data_of(port)` gives the memory of each input and output, the inputs counting first.
  void point(Frame& frame, const auto& data_of) const {
    for (const auto& [argument, port, offset] : external_)
      frame.arguments[argument] = static_cast<std::byte*>(data_of(port)) + offset;
  }

  // Throws InputError if an index was out of range.
  void run(const Frame& frame) const {
    for (const Step& step : steps_) {
      void* const* arguments = &frame.arguments[step.first_argument];
      if (step.custom != nullptr) [[unlikely]] {
        call_back(*step.custom, arguments, *frame.length);
      } else if (step.entry(arguments, frame.scratch, parallel_) != 0) {
        report_bad_index();
      }
    }
  }

 private:
  struct Step {
    std::size_t first_argument;
    Entry entry;
    const CustomCall* custom;
  };

  struct External {
    std::size_t argument;
    std::size_t port;
    std::int64_t offset;
  };

  // Returns where they start in a frame's arguments.
  std::size_t add_arguments(const std::vector<Slot>& slots);
  void call_back(const CustomCall& call, void* const* arguments, std::int64_t length) const;
  void load_on_host();
  void load_on_device();

  std::shared_ptr<const Executable> executable_;
  const ParallelFor* parallel_ = nullptr;
  std::shared_ptr<DeviceProgram> on_device_;
  CustomCall device_run_;
  std::vector<Kernel> kernels_;
  std::vector<Step> steps_;
  std::vector<Slot> slots_;  // of all steps, end to end
  std::vector<std::shared_ptr<std::byte>> packed_;
  std::vector<External> external_;
  std::int64_t scratch_bytes_ = 0;

  mutable std::atomic_flag spare_in_use_;
  mutable Frame spare_;
};

}  // namespace tensmith::runtime
