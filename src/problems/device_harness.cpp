#include "problems/device_harness.h"

#include <deque>

#include "backend/compile.h"
#include "base/memory.h"
#include "base/shape.h"
#include "problems/kernel.h"
#include "problems/source/buffers.h"
#include "runtime/device_kernel.h"
#include "runtime/transfer.h"

namespace tensmith::problems {
namespace {

// Buffers between margins of poison, which for floats is NaN.
class PoisonedBuffers {
 public:
  explicit PoisonedBuffers(device::Device& device) : device_(&device) {}

  DeviceArray& add(const std::string& name, Role role, DType dtype, std::size_t bytes, std::string_view initial = {}) {
    const Shape shape{ceil_div(static_cast<std::int64_t>(bytes), size_of(part_of(dtype)))};
    return arrays_.emplace_back(*device_, slots_.emplace_back(Slot{name, role, part_of(dtype), shape, initial}));
  }

 private:
  device::Device* device_;
  std::deque<Slot> slots_;
  std::deque<DeviceArray> arrays_;
};

// The inputs of every case and one set of outputs, which all candidates share.
struct DeviceCases {
  DeviceCases(const KernelRecipe& recipe, device::Device& device) : buffers(device) {
    const graph::Graph& graph = recipe.kernel.graph;
    for (const graph::Output& output : graph.outputs) {
      const graph::Node& node = graph[output.node];
      outputs.push_back(&buffers.add(output.name, Role::out, node.dtype,
                                     runtime::buffer_bytes(node.dtype, node.shape, output.strides)));
    }
    for (const graph::TestCase& test : recipe.cases) {
      std::vector<const device::Buffer*>& tensors = arguments.emplace_back();
      for (const Tensor& input : test.inputs) {
        const std::string_view bytes(reinterpret_cast<const char*>(bytes_of(input).data()), bytes_of(input).size());
        tensors.push_back(&buffers.add("an input", Role::in, input.dtype(), bytes.size(), bytes).buffer());
      }
      for (const DeviceArray* output : outputs) tensors.push_back(&output->buffer());
    }
  }

  PoisonedBuffers buffers;
  std::vector<DeviceArray*> outputs;
  std::vector<std::vector<const device::Buffer*>> arguments;  // for each case
  std::string staging;
};

class DeviceCandidate : public tuner::Candidate {
 public:
  DeviceCandidate(const std::string& object, const KernelRecipe& recipe, DeviceCases& cases, device::Device& device)
      : recipe_(&recipe),
        cases_(&cases),
        kernel_(object, device),
        own_(device),
        scratch_(&own_.add("its scratch memory", Role::out, f32, kernel_.scratch_bytes())),
        status_(&own_.add("its status", Role::inout, i32, no_fault.size(), no_fault)) {}

  void check() override {
    for (std::size_t number = 0; number < recipe_->cases.size(); ++number) {
      scratch_->reset();
      for (DeviceArray* output : cases_->outputs) output->reset();
      kernel_.start(buffers_for(number));
      scratch_->inspect(cases_->staging);
      if (status_->inspect(cases_->staging) != no_fault)
        throw tuner::TrialFailure(tuner::Status::wrong, "it took a valid index to be out of range");
      for (std::size_t i = 0; i < recipe_->cases[number].outputs.size(); ++i) check_output(recipe_->cases[number], i);
    }
  }

  double sample(std::int64_t calls) override {
    return kernel_.time(buffers_for(0), calls) / static_cast<double>(calls);
  }

 private:
  static constexpr std::string_view no_fault{"\0\0\0\0", 4};

  runtime::DeviceKernel::Buffers buffers_for(std::size_t number) const {
    return {cases_->arguments[number], &scratch_->buffer(), &status_->buffer()};
  }

  void check_output(const graph::TestCase& test, std::size_t number) const {
    const graph::Output& output = recipe_->kernel.graph.outputs[number];
    const graph::Node& node = recipe_->kernel.graph[output.node];
    char* lowest = const_cast<char*>(cases_->outputs[number]->inspect(cases_->staging).data());
    void* origin = lowest - footprint(node.shape, output.strides).begin * size_of(node.dtype);
    if (const auto mismatch =
            graph::find_mismatch(test.outputs[number], Tensor::view(origin, node.dtype, node.shape, output.strides)))
      throw tuner::TrialFailure(tuner::Status::wrong,
                                fmt::format("on {} inputs, {}{}", test.name, output.name, *mismatch));
  }

  const KernelRecipe* recipe_;
  DeviceCases* cases_;
  runtime::DeviceKernel kernel_;
  PoisonedBuffers own_;
  DeviceArray* scratch_;
  DeviceArray* status_;
};

class DeviceHarness : public tuner::Harness {
 public:
  explicit DeviceHarness(KernelRecipe recipe) : recipe_(std::move(recipe)), generator_(generator_for(recipe_.kernel)) {}

  std::string build(const space::Knobs& knobs) override {
    return backend::compile(generator_->emit(settings_of(*generator_, knobs)), recipe_.kernel.target);
  }

  std::unique_ptr<tuner::Candidate> load(const std::string& artifact) override {
    device::Device& device = device::shared(recipe_.kernel.target.gpu.id);
    if (!cases_) cases_.emplace(recipe_, device);
    return std::make_unique<DeviceCandidate>(artifact, recipe_, *cases_, device);
  }

 private:
  KernelRecipe recipe_;
  std::shared_ptr<const codegen::Generator> generator_;
  std::optional<DeviceCases> cases_;
};

}  // namespace

std::unique_ptr<tuner::Harness> make_device_harness(KernelRecipe recipe) {
  return std::make_unique<DeviceHarness>(std::move(recipe));
}

}  // namespace tensmith::problems
