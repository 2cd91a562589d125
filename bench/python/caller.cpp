// Lets ctypes run a .tsm file through the C++ interface.

#include <tensmith/tensmith.h>

#include "formats/tsm.h"

struct Caller {
  tensmith::Prepared program;
  std::vector<tensmith::Tensor> inputs;
  std::vector<tensmith::Tensor> outputs;
};

// `arrays` are the inputs, then the outputs.
extern "C" Caller* open_caller(const char* file, void* const* arrays) {
  auto* caller = new Caller{tensmith::compile(tensmith::formats::read_tsm(file).graph).prepare()};
  const auto view = [&](const tensmith::Port& port) {
    return tensmith::Tensor::view(*arrays++, port.dtype, port.shape, port.strides);
  };
  for (const tensmith::Port& port : caller->program.inputs()) caller->inputs.push_back(view(port));
  for (const tensmith::Port& port : caller->program.outputs()) caller->outputs.push_back(view(port));
  return caller;
}

extern "C" void call(const Caller* caller) { caller->program.run(caller->inputs, caller->outputs); }

extern "C" void close_caller(const Caller* caller) { delete caller; }
