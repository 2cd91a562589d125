#include "base/memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/error.h"
#include "base/shape.h"

namespace tensmith {

std::int64_t physical_memory_bytes() { return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE); }

std::shared_ptr<std::byte> allocate(std::size_t bytes) {
  constexpr std::size_t huge_page = std::size_t{2} << 20;
  const bool huge = bytes >= huge_page;
  void* memory = nullptr;
  if (posix_memalign(&memory, huge ? huge_page : cache_line_bytes, std::max<std::size_t>(bytes, 1)) != 0) {
    fail("out of memory: cannot allocate {} bytes", bytes);
  }
  if (huge) madvise(memory, bytes, MADV_HUGEPAGE);
  return {static_cast<std::byte*>(memory), std::free};
}

std::span<std::byte> bytes_of(const Tensor& tensor) {
  const Footprint span = footprint(tensor.shape(), tensor.strides());
  const int width = size_of(tensor.dtype());
  return {static_cast<std::byte*>(tensor.data()) + span.begin * width, static_cast<std::size_t>(span.size() * width)};
}

Tensor uninitialized(DType dtype, const Shape& shape, const Layout& layout) {
  const Footprint elements = footprint(shape, layout.strides_for(shape));
  const auto memory = allocate(elements.size() * size_of(dtype));
  return Tensor::view(memory.get() - elements.begin * size_of(dtype), dtype, shape, layout, memory);
}

}  // namespace tensmith
