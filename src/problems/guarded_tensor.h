#pragma once

#include <cstdint>

#include "problems/guarded_memory.h"
#include "tensmith/tensor.h"

namespace tensmith::problems {

// A candidate's private copy of one argument.
class GuardedTensor {
 public:
  // A guard page catches an overrun only on the side that the tensor touches. `askew` is one element off alignment.
  enum class Placement : std::uint8_t { front, back, askew };

  GuardedTensor(DType dtype, const Shape& shape, const Strides& strides);

  // Where the last call below put it.
  const Tensor& tensor() const { return tensor_; }

  // For an input: copies `values`, which have this tensor's strides, and makes writing a fault.
  void fill(const Tensor& values, Placement placement, std::byte poison);
  // For an output: sets every byte to `poison`.
  void clear(Placement placement, std::byte poison);
  // Whether every byte that is no part of an element still holds the poison. This may change the elements.
  bool surroundings_are(std::byte poison) const;

 private:
  void move_to(Placement placement);

  GuardedMemory memory_;
  Tensor tensor_;
};

}  // namespace tensmith::problems
