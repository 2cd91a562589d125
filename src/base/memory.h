#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "tensmith/tensor.h"

namespace tensmith {

constexpr int cache_line_bytes = 64;

std::int64_t physical_memory_bytes();

// Uninitialised memory, aligned to a cache line. Large blocks ask for huge pages.
std::shared_ptr<std::byte> allocate(std::size_t bytes);

// A tensor in such memory, for callers that set every element.
Tensor uninitialized(DType dtype, const Shape& shape, const Layout& layout = {});

// From a tensor's lowest element to the end of its highest.
std::span<std::byte> bytes_of(const Tensor& tensor);

}  // namespace tensmith
