#pragma once

#include <span>
#include <string>

#include "backend/gpu/dialect.h"
#include "ir/ir.h"

// One lane of an instruction as a C expression.
namespace tensmith::backend::gpu {

std::string literal(DType element, std::uint64_t bits);

// For the ops from `add` to `call`. `from` is the type of the first operand.
std::string expression(const ir::Instruction& instruction, DType from, std::span<const std::string> x,
                       const Dialect& dialect);

}  // namespace tensmith::backend::gpu
