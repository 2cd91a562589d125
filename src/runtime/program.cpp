#include "tensmith/program.h"

#include <algorithm>

#include "base/error.h"
#include "base/memory.h"
#include "base/shape.h"
#include "runtime/device_program.h"
#include "runtime/loaded.h"
#include "runtime/ports.h"

namespace tensmith {
namespace {

// Turns the shapes of a program's ports into those of one call.
class Scale {
 public:
  // The first axis that varies sets the length.
  Scale(const runtime::Executable& program, Tensors inputs) : longest_(program.length), length_(longest_) {
    for (std::size_t i = 0; longest_ != 0 && i < std::min(inputs.size(), program.inputs.size()); ++i) {
      const Shape& shape = program.inputs[i].shape;
      for (std::size_t axis = 0; axis < std::min(shape.size(), inputs[i].shape().size()); ++axis) {
        if (!varies_with(shape[axis], longest_)) continue;
        length_ = inputs[i].shape()[axis] / (shape[axis] / longest_);
        if (length_ >= 2 && length_ <= longest_) return;
        reject("run: input '{}' has length {}, but the program takes 2 to {}", program.inputs[i].name, length_,
               longest_);
      }
    }
  }

  std::int64_t length() const { return length_; }
  std::int64_t operator()(std::int64_t extent) const { return extent_at(extent, longest_, length_); }
  Shape operator()(Shape shape) const {
    std::ranges::transform(shape, shape.begin(), *this);
    return shape;
  }

 private:
  std::int64_t longest_;
  std::int64_t length_;
};

void check_tensors(std::string_view kind, const std::vector<Port>& ports, Tensors tensors, const Scale& scale) {
  runtime::check_count(kind, ports, tensors.size());
  for (std::size_t i = 0; i < ports.size(); ++i) runtime::check_port(kind, ports[i], tensors[i], scale);
}

// The addresses that a tensor spans.
struct Extent {
  explicit Extent(const Tensor& tensor) {
    const auto [first, last] = footprint(tensor.shape(), tensor.strides());
    begin = reinterpret_cast<std::intptr_t>(tensor.data()) + first * size_of(tensor.dtype());
    end = begin + (last - first) * size_of(tensor.dtype());
  }
  bool meets(const Extent& other) const { return std::max(begin, other.begin) < std::min(end, other.end); }

  std::intptr_t begin;
  std::intptr_t end;
};

// A copy with the same strides, even if they make elements share an address.
Tensor snapshot(const Tensor& tensor) {
  const Extent extent(tensor);
  const std::intptr_t before = reinterpret_cast<std::intptr_t>(tensor.data()) - extent.begin;
  const std::shared_ptr<std::byte> memory = allocate(extent.end - extent.begin);
  std::copy_n(static_cast<const std::byte*>(tensor.data()) - before, extent.end - extent.begin, memory.get());
  return Tensor::view(memory.get() + before, tensor.dtype(), tensor.shape(), tensor.strides(), memory);
}

// Sets the frame's length, and returns whether an output could overwrite an input too early.
bool check_call(const runtime::Executable& program, runtime::Frame& frame, Tensors inputs, Tensors outputs) {
  const Scale scale(program, inputs);
  check_tensors("input", program.inputs, inputs, scale);
  check_tensors("output", program.outputs, outputs, scale);
  *frame.length = scale.length();
  if (program.in_place && inputs[0].data() == outputs[0].data()) return false;
  bool overlaps = false;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const Extent written(outputs[i]);
    for (std::size_t j = 0; j < inputs.size(); ++j) overlaps |= written.meets(Extent(inputs[j]));
    for (std::size_t j = 0; j < i; ++j) {
      if (!written.meets(Extent(outputs[j]))) continue;
      reject("run: outputs '{}' and '{}' overlap in memory", program.outputs[j].name, program.outputs[i].name);
    }
  }
  return overlaps;
}

void point_at(const runtime::Loaded& loaded, runtime::Frame& frame, Tensors inputs, Tensors outputs) {
  loaded.point(frame, [&](std::size_t port) {
    return (port < inputs.size() ? inputs[port] : outputs[port - inputs.size()]).data();
  });
}

void check_and_run(const runtime::Loaded& loaded, runtime::Frame& frame, Tensors inputs, Tensors outputs) {
  std::vector<Tensor> copies;
  if (check_call(loaded.executable(), frame, inputs, outputs)) {
    for (std::size_t i = 0; i < inputs.size(); ++i) copies.push_back(snapshot(inputs[i]));
    inputs = copies;
  }
  point_at(loaded, frame, inputs, outputs);
  loaded.run(frame);
}

}  // namespace

const std::vector<Port>& Program::inputs() const { return executable_->inputs; }
const std::vector<Port>& Program::outputs() const { return executable_->outputs; }

Prepared Program::prepare() const { return Prepared(std::make_shared<runtime::Loaded>(executable_)); }

const std::vector<Port>& Prepared::inputs() const { return loaded_->executable().inputs; }
const std::vector<Port>& Prepared::outputs() const { return loaded_->executable().outputs; }

std::int64_t Prepared::longest() const { return loaded_->executable().length; }

void Prepared::run(Tensors inputs, Tensors outputs) const {
  loaded_->with_frame([&](runtime::Frame& frame) { check_and_run(*loaded_, frame, inputs, outputs); });
}

void Prepared::run(Tensors inputs, Tensors outputs, Workspace& workspace) const {
  if (workspace.owner_ != loaded_) reject("run: this workspace was made by another prepared program");
  check_and_run(*loaded_, *workspace.frame_, inputs, outputs);
}

std::vector<Tensor> Prepared::run(Tensors inputs) const {
  std::vector<Tensor> results = make_outputs(inputs);
  run(inputs, results);
  return results;
}

void Prepared::enqueue(const std::vector<DeviceTensor>& inputs, const std::vector<DeviceTensor>& outputs) const {
  if (loaded_->on_device() == nullptr)
    reject("enqueue: this program was compiled for the CPU. Set the device in its options");
  runtime::check_count("input", this->inputs(), inputs.size());
  runtime::check_count("output", this->outputs(), outputs.size());
  std::vector<runtime::DeviceProgram::Argument> arguments(inputs.begin(), inputs.end());
  arguments.append_range(outputs);
  loaded_->on_device()->run(arguments);
}

Workspace Prepared::make_workspace() const { return Workspace(loaded_); }

std::vector<Tensor> Prepared::make_outputs(Tensors inputs) const {
  const Scale scale(loaded_->executable(), inputs);
  std::vector<Tensor> tensors;
  for (const Port& port : outputs()) tensors.emplace_back(port.dtype, scale(port.shape), port.strides);
  return tensors;
}

Call Prepared::bind(Tensors inputs, Tensors outputs) const {
  Call call(make_workspace());
  if (check_call(loaded_->executable(), *call.workspace_.frame_, inputs, outputs)) {
    reject("bind: an output overlaps an input. Use run instead");
  }
  point_at(*loaded_, *call.workspace_.frame_, inputs, outputs);
  for (const Tensors& tensors : {inputs, outputs}) {
    for (std::size_t i = 0; i < tensors.size(); ++i) call.tensors_.push_back(tensors[i]);
  }
  return call;
}

Workspace::Workspace(std::shared_ptr<const runtime::Loaded> owner)
    : owner_(std::move(owner)), frame_(std::make_unique<runtime::Frame>(owner_->make_frame())) {}
Workspace::Workspace(Workspace&&) noexcept = default;
Workspace& Workspace::operator=(Workspace&&) noexcept = default;
Workspace::~Workspace() = default;

void Call::operator()() { workspace_.owner_->run(*workspace_.frame_); }

}  // namespace tensmith
