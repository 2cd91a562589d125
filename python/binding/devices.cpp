#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "base/error.h"
#include "bindings.h"
#include "compiled.h"
#include "runtime/device_program.h"

namespace tensmith::python {
namespace {

using Code = nb::dlpack::dtype_code;

nb::dlpack::dtype dlpack_dtype(DType dtype) {
  const Code code = dtype == boolean    ? Code::Bool
                    : dtype == bf16     ? Code::Bfloat
                    : is_complex(dtype) ? Code::Complex
                    : is_float(dtype)   ? Code::Float
                    : is_signed(dtype)  ? Code::Int
                                        : Code::UInt;
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * size_of(dtype)), 1};
}

DeviceTensor from_capsule(const nb::ndarray<nb::device::cuda>& array) {
  for (auto dtype = boolean; dtype <= c128; dtype = static_cast<DType>(static_cast<int>(dtype) + 1)) {
    if (dlpack_dtype(dtype) != array.dtype()) continue;
    return DeviceTensor::view(fmt::format("cuda:{}", array.device_id()), array.data(), dtype,
                              {array.shape_ptr(), array.shape_ptr() + array.ndim()},
                              Strides(array.stride_ptr(), array.stride_ptr() + array.ndim()),
                              std::make_shared<nb::ndarray<nb::device::cuda>>(array));
  }
  reject("this array's dtype is not supported");
}

nb::ndarray<> to_capsule(nb::pointer_and_handle<DeviceTensor> self, int ordinal) {
  const DeviceTensor& tensor = *self.p;
  const std::vector<std::size_t> shape(tensor.shape().begin(), tensor.shape().end());
  return {tensor.data(),
          shape.size(),
          shape.data(),
          self.h,
          tensor.strides().data(),
          dlpack_dtype(tensor.dtype()),
          nb::device::cuda::value,
          ordinal};
}

nb::object host_copy(const DeviceTensor& tensor) {
  auto values = std::make_unique<Tensor>(tensor.to_host());
  const Tensor& kept = *values;
  return array_from(kept, nb::capsule(values.release(), [](void* held) noexcept { delete static_cast<Tensor*>(held); }),
                    true);
}

void run_on_device(const Compiled& program, const nb::list& given) {
  std::vector<runtime::DeviceProgram::Argument> arguments;
  for (const nb::handle value : given) {
    as_array(value) != nullptr ? arguments.emplace_back(tensor_from(value))
                               : arguments.emplace_back(nb::cast<DeviceTensor>(value));
  }
  const nb::gil_scoped_release unlocked;
  program.loaded().on_device()->run(arguments);
}

nb::list output_ports(const Compiled& program) {
  nb::list ports;
  for (const Port& port : program.loaded().executable().outputs)
    ports.append(nb::make_tuple(port.dtype, port.shape, port.strides));
  return ports;
}

}  // namespace

void bind_devices(nb::module_& module) {
  nb::class_<DeviceTensor>(module, "DeviceTensor")
      .def(nb::init<std::string_view, DType, Shape, Strides>())
      .def_static("upload", [](std::string_view id, nb::handle array) { return DeviceTensor(id, tensor_from(array)); })
      .def_static("from_capsule", from_capsule, nb::arg().noconvert())
      .def("to_capsule", to_capsule, nb::rv_policy::reference)
      .def("to_host", host_copy)
      .def_prop_ro("device", &DeviceTensor::device)
      .def_prop_ro("dtype", &DeviceTensor::dtype)
      .def_prop_ro("shape", &DeviceTensor::shape)
      .def_prop_ro("strides", &DeviceTensor::strides);
  module.def("run_on_device", run_on_device);
  module.def("output_ports", output_ports);
  module.def("precede", [](std::string_view id, std::uintptr_t stream) { device::shared(id).precede(stream); });
  module.def(
      "synchronize", [](std::string_view id) { device::shared(id).finish(); },
      nb::call_guard<nb::gil_scoped_release>());
}

}  // namespace tensmith::python
