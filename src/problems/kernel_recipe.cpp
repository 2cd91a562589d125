#include "problems/kernel_recipe.h"

#include "base/bytes.h"
#include "base/memory.h"
#include "base/shape.h"

namespace tensmith::problems {
namespace {

struct PackedTarget : Target {
  auto fields(this auto& self) {
    return std::tie(self.isa, self.vector_bytes, self.vector_registers, self.l1_bytes, self.l2_bytes, self.l3_bytes,
                    self.model, self.gpu);
  }
};

Tensor read_tensor(std::string_view& bytes) {
  const auto dtype = unpack<DType>(bytes);
  const auto shape = unpack<Shape>(bytes);
  const auto strides = unpack<Strides>(bytes);
  bytes.remove_prefix(-reinterpret_cast<std::uintptr_t>(bytes.data()) % cache_line_bytes);
  const Footprint span = footprint(shape, strides);
  void* origin = const_cast<char*>(bytes.data()) - span.begin * size_of(dtype);
  bytes.remove_prefix(span.size() * size_of(dtype));
  return Tensor::view(origin, dtype, shape, strides);
}

}  // namespace

void write_recipe(KernelRecipe recipe, const tuner::Recipe::Sink& sink) {
  std::size_t written = 0;
  const auto write = [&](std::string_view bytes) {
    sink(bytes);
    written += bytes.size();
  };
  const auto write_tensor = [&](Tensor& tensor) {
    write(pack(tensor.dtype(), tensor.shape(), tensor.strides()));
    write(std::string(-written % cache_line_bytes, '\0'));
    write({reinterpret_cast<const char*>(bytes_of(tensor).data()), bytes_of(tensor).size()});
    tensor = {};
  };
  const auto& [graph, target, threads] = recipe.kernel;
  write(pack(graph, PackedTarget{target}, threads, recipe.cases.size()));
  for (graph::TestCase& test : recipe.cases) {
    write(pack(test.name, test.outputs.size()));
    for (Tensor& input : test.inputs) write_tensor(input);
    for (graph::Expected& output : test.outputs) {
      write_tensor(output.low);
      write(pack(output.error_norm, output.high.has_value()));
      if (output.high) write_tensor(*output.high);
    }
  }
}

KernelRecipe read_kernel_recipe(std::string_view bytes) {
  KernelRecipe recipe{{unpack<graph::Graph>(bytes), unpack<PackedTarget>(bytes), unpack<int>(bytes)}};
  recipe.cases.resize(unpack<std::size_t>(bytes));
  for (graph::TestCase& test : recipe.cases) {
    test.name = unpack<std::string>(bytes);
    test.outputs.resize(unpack<std::size_t>(bytes));
    test.inputs.resize(recipe.kernel.graph.inputs.size());
    for (Tensor& input : test.inputs) input = read_tensor(bytes);
    for (graph::Expected& output : test.outputs) {
      output.low = read_tensor(bytes);
      output.error_norm = unpack<double>(bytes);
      if (unpack<bool>(bytes)) output.high = read_tensor(bytes);
    }
  }
  return recipe;
}

}  // namespace tensmith::problems
