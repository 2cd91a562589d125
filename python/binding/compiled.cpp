#include "compiled.h"

#include <algorithm>
#include <array>
#include <memory_resource>

#include "api/planned.h"
#include "base/shape.h"

namespace tensmith::python {
namespace {

bool is_brief(const graph::Graph& graph) {
  constexpr std::int64_t most_elements = 1 << 14;
  std::int64_t elements = 0;
  for (const graph::Node& node : graph.nodes) {
    const std::int64_t depth = node.op == graph::Op::contract ? graph[node.operands[0]].shape.back() : 1;
    elements += std::min(element_count(node.shape), most_elements) * std::min(depth, most_elements);
  }
  return elements < most_elements;
}

// Where a kernel reads a number from.
union Number {
  double real;
  std::int64_t integer;
};

}  // namespace

Compiled::Compiled(const problems::Subject& subject, const CompileOptions& options) {
  const auto& graph = std::get<graph::Graph>(subject.content);
  is_brief_ = options.device.empty() && is_brief(graph);
  {
    const nb::gil_scoped_release unlocked;
    const api::Planned planned(subject, options.threads, options.device);
    loaded_ = std::make_unique<runtime::Loaded>(
        std::make_shared<runtime::Executable>(planned.build(store::Store::for_reading(options.database))));
  }
  for (const Port& port : loaded_->executable().outputs) {
    Output& output = outputs_.emplace_back(Output{numpy_dtype(port.dtype), port.shape});
    for (const std::int64_t stride : port.strides) output.strides.push_back(stride * size_of(port.dtype));
  }
}

nb::object Compiled::new_output(std::size_t output, std::int64_t length) const {
  const auto& [dtype, shape, strides] = outputs_[output];
  std::array<npy_intp, max_rank> extents;  // NOLINT(*-member-init): only the rank's worth is written and read
  std::ranges::transform(shape, extents.begin(),
                         [&](std::int64_t extent) { return extent_at(extent, longest(), length); });
  return new_array(dtype, {extents.data(), shape.size()}, strides);
}

bool Compiled::fits_output(std::size_t output, std::int64_t length, nb::handle array) const {
  const auto& [dtype, shape, strides] = outputs_[output];
  PyArrayObject* given = as_array(array);
  if (given == nullptr || PyArray_NDIM(given) != std::ssize(shape)) return false;
  for (int axis = 0; axis < PyArray_NDIM(given); ++axis) {
    if (PyArray_DIM(given, axis) != extent_at(shape[axis], longest(), length)) return false;
    if (shape[axis] > 1 && PyArray_STRIDE(given, axis) != strides[axis]) return false;
  }
  return PyArray_CHKFLAGS(given, NPY_ARRAY_BEHAVED) != 0 && has_dtype(given, dtype);
}

void Compiled::run(std::span<const nb::object> values, std::span<const std::size_t> inputs,
                   std::span<const nb::object> outputs, std::int64_t length) const {
  std::array<std::byte, 1024> stack;  // NOLINT(*-member-init): storage for the vectors below
  std::pmr::monotonic_buffer_resource memory(stack.data(), stack.size());
  std::pmr::vector<Number> numbers(inputs.size(), &memory);
  std::pmr::vector<void*> data(inputs.size() + outputs.size(), &memory);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const nb::object& value = values[inputs[i]];
    PyArrayObject* array = as_array(value);
    data[i] = array != nullptr ? PyArray_DATA(array) : &numbers[i];
    if (array != nullptr) continue;
    if (loaded_->executable().inputs[i].dtype == f64) {
      numbers[i].real = PyFloat_AsDouble(value.ptr());
    } else {
      numbers[i].integer = PyLong_AsLongLong(value.ptr());
    }
    if (PyErr_Occurred() != nullptr) throw nb::python_error();
  }
  for (std::size_t i = 0; i < outputs.size(); ++i) data[inputs.size() + i] = PyArray_DATA(as_array(outputs[i]));

  std::optional<nb::gil_scoped_release> unlocked;
  if (!is_brief_) unlocked.emplace();
  loaded_->with_frame([&](runtime::Frame& frame) {
    *frame.length = length;
    loaded_->point(frame, [&](std::size_t port) { return data[port]; });
    loaded_->run(frame);
  });
}

}  // namespace tensmith::python
