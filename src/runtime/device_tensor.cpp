#include "tensmith/device_tensor.h"

#include <bit>

#include "base/error.h"
#include "base/memory.h"
#include "base/shape.h"
#include "runtime/transfer.h"

namespace tensmith {

DeviceTensor::DeviceTensor(std::string_view device, DType dtype, Shape shape, const Layout& layout)
    : device_(device::shared(device).info().id),
      dtype_(dtype),
      shape_(std::move(shape)),
      strides_(layout.strides_for(shape_)),
      buffer_(device::shared(device).allocate(runtime::buffer_bytes(dtype_, shape_, strides_))) {}

DeviceTensor::DeviceTensor(std::string_view device, const Tensor& values)
    : DeviceTensor(device, values.dtype(), values.shape(), values.strides()) {
  runtime::upload(values, *buffer_);
}

DeviceTensor DeviceTensor::view(std::string_view device, void* data, DType dtype, Shape shape, const Layout& layout,
                                std::shared_ptr<void> owner) {
  const Tensor described = Tensor::view(data, dtype, std::move(shape), layout);
  DeviceTensor tensor;
  tensor.device_ = device::shared(device).info().id;
  tensor.dtype_ = dtype;
  tensor.shape_ = described.shape();
  tensor.strides_ = described.strides();
  tensor.buffer_ = device::shared(device).borrow(std::bit_cast<std::uint64_t>(bytes_of(described).data()),
                                                 bytes_of(described).size());
  tensor.owner_ = std::move(owner);
  return tensor;
}

void* DeviceTensor::data() const {
  if (!device_.starts_with("cuda")) reject("only CUDA's memory has addresses, and this tensor is on {}", device_);
  return std::bit_cast<void*>(buffer_->address() - footprint(shape_, strides_).begin * size_of(dtype_));
}

Tensor DeviceTensor::to_host() const {
  Tensor values = uninitialized(dtype_, shape_, strides_);
  runtime::download(*buffer_, values);
  return values;
}

}  // namespace tensmith
