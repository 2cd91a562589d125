#include "tensmith/tensor.h"

#include <fmt/ranges.h>

#include <cstring>

#include "base/error.h"
#include "base/memory.h"
#include "base/shape.h"

namespace tensmith {

Strides Layout::strides_for(const Shape& shape) const {
  validate(shape);
  if (strides_.empty()) return dense_strides(shape, order_);
  if (strides_.size() != shape.size()) {
    reject("the strides [{}] do not fit the shape [{}]", fmt::join(strides_, ", "), fmt::join(shape, ", "));
  }
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const std::int64_t limit = max_elements / std::max<std::int64_t>(shape[axis], 1);
    if (strides_[axis] > limit || strides_[axis] < -limit) {
      reject("the strides [{}] reach past 2^48 elements", fmt::join(strides_, ", "));
    }
  }
  return strides_;
}

Tensor::Tensor(DType dtype, Shape shape, const Layout& layout)
    : dtype_(dtype), shape_(std::move(shape)), strides_(layout.strides_for(shape_)) {
  const Footprint elements = footprint(shape_, strides_);
  const auto bytes = static_cast<std::size_t>(elements.size() * size_of(dtype));
  auto memory = allocate(bytes);
  std::memset(memory.get(), 0, bytes);
  data_ = memory.get() - elements.begin * size_of(dtype);
  owner_ = std::move(memory);
}

Tensor Tensor::view(void* data, DType dtype, Shape shape, const Layout& layout, std::shared_ptr<void> owner) {
  Tensor tensor;
  tensor.dtype_ = dtype;
  tensor.strides_ = layout.strides_for(shape);
  tensor.shape_ = std::move(shape);
  tensor.data_ = data;
  tensor.owner_ = std::move(owner);
  if (data == nullptr && tensor.size() > 0) reject("a view of {} cannot be null", describe(dtype, tensor.shape_));
  if (reinterpret_cast<std::uintptr_t>(data) % size_of(part_of(dtype)) != 0) {
    reject("a view of {} needs an address that is a multiple of {}", name_of(dtype), size_of(part_of(dtype)));
  }
  return tensor;
}

std::int64_t Tensor::size() const { return element_count(shape_); }

Tensor Tensor::copy(const Layout& layout) const {
  Tensor result(dtype_, shape_, layout);
  if (may_overlap_itself(shape_, result.strides_)) {
    reject("cannot copy into the strides [{}]: elements would overlap", fmt::join(result.strides_, ", "));
  }
  const std::int64_t bytes = size_of(dtype_);
  const auto copy_axis = [&](auto& self, std::size_t axis, const std::byte* from, std::byte* to) -> void {
    if (axis == shape_.size()) {
      std::memcpy(to, from, bytes);
    } else if (axis + 1 == shape_.size() && strides_[axis] == 1 && result.strides_[axis] == 1) {
      std::memcpy(to, from, shape_[axis] * bytes);
    } else {
      for (std::int64_t i = 0; i < shape_[axis]; ++i) {
        self(self, axis + 1, from + i * strides_[axis] * bytes, to + i * result.strides_[axis] * bytes);
      }
    }
  };
  if (size() > 0) copy_axis(copy_axis, 0, static_cast<const std::byte*>(data_), static_cast<std::byte*>(result.data_));
  return result;
}

void Tensor::require_dtype(DType dtype) const {
  if (dtype != dtype_) reject("cannot read {} as {}", describe(dtype_, shape_), name_of(dtype));
}

void Tensor::require_size(std::size_t count) const {
  if (std::cmp_not_equal(count, size())) reject("{} needs {} values, not {}", describe(dtype_, shape_), size(), count);
}

std::int64_t Tensor::offset_of(const Shape& index) const {
  bool inside = index.size() == shape_.size();
  for (std::size_t axis = 0; inside && axis < index.size(); ++axis) {
    inside = index[axis] >= 0 && index[axis] < shape_[axis];
  }
  if (!inside) reject("the index [{}] is outside {}", fmt::join(index, ", "), describe(dtype_, shape_));
  std::int64_t offset = 0;
  for (std::size_t axis = 0; axis < index.size(); ++axis) offset += index[axis] * strides_[axis];
  return offset;
}

}  // namespace tensmith
