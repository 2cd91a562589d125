#pragma once

#include "base/target.h"
#include "device/device.h"
#include "ir/ir.h"
#include "runtime/device_kernel.h"

namespace tensmith::backend::gpu {

// One function as CUDA C or OpenCL C, in which each lane of a vector is a variable of its own.
struct Printed {
  device::Source source;
  std::vector<runtime::DeviceParameter> parameters;
};

// Rejects f64 on a device that has none.
Printed print(const ir::Function& function, const Target& target);

}  // namespace tensmith::backend::gpu
