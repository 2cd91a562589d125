#pragma once

#include <fmt/ranges.h>

#include <algorithm>

#include "base/error.h"
#include "base/shape.h"
#include "tensmith/program.h"

// What a run says about tensors that do not fit. `kind` is "input" or "output".
namespace tensmith::runtime {

inline void check_count(std::string_view kind, const std::vector<Port>& ports, std::size_t given) {
  if (given == ports.size()) return;
  std::vector<std::string_view> names;
  for (const Port& port : ports) names.emplace_back(port.name);
  reject("run: got {} {}s, but the program has {}: {}", given, kind, ports.size(), fmt::join(names, ", "));
}

// `scale` turns the port's extents, or its shape, into those of this run.
void check_port(std::string_view kind, const Port& port, const auto& tensor, const auto& scale) {
  if (tensor.dtype() != port.dtype || !std::ranges::equal(port.shape, tensor.shape(), {}, scale)) {
    reject("run: {} '{}' is {}, but the program was compiled for {}", kind, port.name,
           describe(tensor.dtype(), tensor.shape()), describe(port.dtype, scale(port.shape)));
  }
  if (tensor.strides() != port.strides && !same_layout(port.shape, tensor.strides(), port.strides)) {
    reject("run: {} '{}' has strides {}, but the program was compiled for {}. Declare that layout in the graph", kind,
           port.name, tensor.strides(), port.strides);
  }
}

[[noreturn]] void report_bad_index();

}  // namespace tensmith::runtime
