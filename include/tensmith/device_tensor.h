#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "tensmith/tensor.h"

namespace tensmith {

namespace device {
class Buffer;
}  // namespace device

// An array in the memory of a device, "cuda[:N]" or "opencl[:N]". Copies share their elements.
class DeviceTensor {
 public:
  // Its elements are not initialised.
  DeviceTensor(std::string_view device, DType dtype, Shape shape, const Layout& layout = {});
  // A copy of `values`, with their strides.
  DeviceTensor(std::string_view device, const Tensor& values);

  // Refers to the caller's CUDA memory, as Tensor::view does to the host's.
  static DeviceTensor view(std::string_view device, void* data, DType dtype, Shape shape, const Layout& layout = {},
                           std::shared_ptr<void> owner = {});

  // With its number: "cuda:0".
  const std::string& device() const { return device_; }
  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  const Strides& strides() const { return strides_; }
  // The element at index zero, on a CUDA device.
  void* data() const;
  // Its memory, from the lowest element on.
  device::Buffer& buffer() const { return *buffer_; }

  // Waits for the device.
  Tensor to_host() const;

 private:
  DeviceTensor() = default;

  std::string device_;
  DType dtype_ = f32;
  Shape shape_;
  Strides strides_;
  std::shared_ptr<device::Buffer> buffer_;
  std::shared_ptr<void> owner_;
};

}  // namespace tensmith
