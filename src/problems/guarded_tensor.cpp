#include "problems/guarded_tensor.h"

#include <algorithm>
#include <cstring>

#include "base/memory.h"
#include "base/shape.h"

namespace tensmith::problems {

GuardedTensor::GuardedTensor(DType dtype, const Shape& shape, const Strides& strides)
    : memory_((footprint(shape, strides).size() + 1) * size_of(dtype)),
      tensor_(Tensor::view(memory_.bytes().data(), dtype, shape, strides)) {}

void GuardedTensor::move_to(Placement placement) {
  const Footprint span = footprint(tensor_.shape(), tensor_.strides());
  const int width = size_of(tensor_.dtype());
  const std::int64_t spare = std::ssize(memory_.bytes()) / width - span.size();
  const std::int64_t start = placement == Placement::front ? 0 : placement == Placement::askew ? 1 : spare;
  tensor_ = Tensor::view(memory_.bytes().data() + (start - span.begin) * width, tensor_.dtype(), tensor_.shape(),
                         tensor_.strides());
}

void GuardedTensor::fill(const Tensor& values, Placement placement, std::byte poison) {
  move_to(placement);
  const std::span<std::byte> own = bytes_of(tensor_);
  memory_.set_writable(true);
  std::fill(memory_.bytes().data(), own.data(), poison);
  std::fill(std::copy_n(bytes_of(values).data(), own.size(), own.data()), std::to_address(memory_.bytes().end()),
            poison);
  memory_.set_writable(false);
}

void GuardedTensor::clear(Placement placement, std::byte poison) {
  move_to(placement);
  std::memset(memory_.bytes().data(), static_cast<int>(poison), memory_.bytes().size());
}

bool GuardedTensor::surroundings_are(std::byte poison) const {
  const auto untouched = [&](const std::byte* begin, const std::byte* end) {
    return std::count(begin, end, poison) == end - begin;
  };
  const std::span<std::byte> own = bytes_of(tensor_);
  const int width = size_of(tensor_.dtype());
  if (std::ssize(own) > tensor_.size() * width) {
    for_each_offset(tensor_.shape(), tensor_.strides(), [&](std::int64_t offset) {
      std::fill_n(static_cast<std::byte*>(tensor_.data()) + offset * width, width, poison);
    });
    if (!untouched(own.data(), std::to_address(own.end()))) return false;
  }
  return untouched(memory_.bytes().data(), own.data()) &&
         untouched(std::to_address(own.end()), std::to_address(memory_.bytes().end()));
}

}  // namespace tensmith::problems
