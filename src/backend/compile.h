#pragma once

#include <string>

#include "base/target.h"
#include "ir/ir.h"

namespace tensmith::backend {

// What runtime::Kernel loads or, for a GPU, runtime::DeviceKernel.
std::string compile(const ir::Module& module, const Target& target);

// The same as text: assembly, or a GPU's source.
std::string listing(const ir::Module& module, const Target& target);

}  // namespace tensmith::backend
