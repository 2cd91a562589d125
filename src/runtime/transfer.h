#pragma once

#include "device/device.h"
#include "tensmith/tensor.h"

// A tensor lies in a device's buffer as it does on the host, from its lowest element on.
namespace tensmith::runtime {

// Never 0.
std::size_t buffer_bytes(DType dtype, const Shape& shape, const Strides& strides);

void upload(const Tensor& from, device::Buffer& into);
// Leaves the gaps between the elements as they are.
void download(const device::Buffer& from, const Tensor& into);

}  // namespace tensmith::runtime
