#include "backend/compile.h"

#include "backend/cpu.h"
#include "backend/gpu/source.h"
#include "base/bytes.h"
#include "device/nvrtc.h"

namespace tensmith::backend {
namespace {

std::vector<runtime::DeviceStep> device_steps(const std::vector<ir::Function>& functions, const Target& target) {
  std::vector<runtime::DeviceStep> steps;
  for (const ir::Function& function : functions) {
    if (function.tasks > INT32_MAX)
      reject("a kernel would need {} groups of threads, and a GPU takes 2^31", function.tasks);
    const gpu::Printed printed = gpu::print(function, target);
    // NVRTC needs no GPU.
    const device::Binary binary = target.isa == Isa::cuda
                                      ? device::compile_cuda(printed.source, target.gpu.architecture)
                                      : device::shared(target.gpu.id).compile(printed.source);
    steps.push_back({binary, function.tasks, function.threads, printed.parameters});
  }
  return steps;
}

}  // namespace

std::string compile(const ir::Module& module, const Target& target) {
  if (!target.is_gpu()) return object_code(module, target);
  runtime::DeviceObject object{
      .scratch_bytes = module.scratch_bytes, .packed_bytes = module.packed_bytes, .tables = module.tables};
  object.setup = device_steps(module.setup, target);
  object.steps = device_steps(module.steps, target);
  return pack(object);
}

std::string listing(const ir::Module& module, const Target& target) {
  if (!target.is_gpu()) return assembly(module, target);
  std::string text;
  for (const auto* functions : {&module.setup, &module.steps}) {
    for (const ir::Function& function : *functions) text += gpu::print(function, target).source.text;
  }
  return text;
}

}  // namespace tensmith::backend
