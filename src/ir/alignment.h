#pragma once

#include "ir/ir.h"

namespace tensmith::ir {

// For each value, a power of two that always divides it, if it is a scalar integer.
std::vector<std::int64_t> alignments_in(const Function& function);

}  // namespace tensmith::ir
