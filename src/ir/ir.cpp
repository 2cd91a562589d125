#include "ir/ir.h"

#include <array>

#include "base/memory.h"
#include "base/shape.h"

namespace tensmith::ir {

std::string_view name_of(Op op) {
  // clang-format off
  static constexpr auto names = std::to_array<std::string_view>({
      "constant", "parameter", "result",
      "add", "sub", "mul", "neg", "abs", "div", "rem", "min", "max", "and", "or", "xor", "shl", "shr",
      "eq", "ne", "lt", "le", "select", "convert", "bitcast", "fma", "scale",
      "sqrt", "floor", "ceil", "trunc", "rint", "call",
      "broadcast", "shuffle", "extract", "any",
      "load", "gather", "store", "stream", "scatter", "prefetch",
      "loop", "branch", "fail",
      "barrier", "exchange", "thread"});
  // clang-format on
  static_assert(names.size() == static_cast<std::size_t>(Op::thread) + 1);
  return names.at(static_cast<std::size_t>(op));
}

Buffer Module::add_scratch(DType element, std::int64_t count) {
  const Buffer buffer{Buffer::Space::scratch, scratch_bytes, element};
  scratch_bytes += round_up(count * size_of(element), cache_line_bytes);
  return buffer;
}

}  // namespace tensmith::ir
