#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tensmith/callback.h"
#include "tensmith/program.h"

namespace tensmith::runtime {

// Where a kernel finds one of its arguments.
struct Slot {
  enum class Space : std::uint8_t { input, output, constant, arena, length, packed };

  Space space = Space::input;
  std::int64_t place = 0;   // which one, or the offset into the arena in bytes
  std::int64_t offset = 0;  // in bytes, from there
};

// A custom op, which runs once so many launches are done.
struct CustomCall {
  std::size_t after = 0;
  Callback callback;
  std::vector<Slot> arguments;  // its operands, then its result
  std::vector<Port> ports;      // of each argument
};

struct Launch {
  std::size_t kernel = 0;
  std::vector<Slot> arguments;  // the kernel's inputs, then its outputs
};

// A compiled graph, as plain data.
struct Executable {
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<Tensor> constants;
  std::vector<std::string> objects;  // of each kernel
  std::vector<Launch> launches;
  std::vector<CustomCall> custom_calls;
  std::int64_t arena_bytes = 0;
  std::int64_t length = 0;  // as in graph::Graph
  int threads = 1;
  std::string device;     // empty for the CPU
  bool in_place = false;  // whether its one output may start where its one input does
};

}  // namespace tensmith::runtime
