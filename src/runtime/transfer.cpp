#include "runtime/transfer.h"

#include <algorithm>
#include <cstring>

#include "base/memory.h"
#include "base/shape.h"

namespace tensmith::runtime {
namespace {

std::span<char> characters_of(const Tensor& tensor) {
  const std::span<std::byte> bytes = bytes_of(tensor);
  return {reinterpret_cast<char*>(bytes.data()), bytes.size()};
}

}  // namespace

std::size_t buffer_bytes(DType dtype, const Shape& shape, const Strides& strides) {
  return std::max<std::int64_t>(footprint(shape, strides).size() * size_of(dtype), 1);
}

void upload(const Tensor& from, device::Buffer& into) {
  if (from.size() > 0) into.write(0, {characters_of(from).data(), characters_of(from).size()});
}

void download(const device::Buffer& from, const Tensor& into) {
  if (into.size() == 0) return;
  if (footprint(into.shape(), into.strides()).size() <= into.size()) return from.read(0, characters_of(into));
  const Tensor whole = uninitialized(into.dtype(), into.shape(), into.strides());
  from.read(0, characters_of(whole));
  const int width = size_of(into.dtype());
  for_each_offset(into.shape(), into.strides(), [&](std::int64_t offset) {
    std::memcpy(static_cast<char*>(into.data()) + offset * width,
                static_cast<const char*>(whole.data()) + offset * width, width);
  });
}

}  // namespace tensmith::runtime
