#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "space/named_space.h"
#include "tensmith/source.h"

// The arguments of a user's kernel.
namespace tensmith::problems {

using Role = KernelArgument::Role;

constexpr bool is_array(Role role) { return role != Role::value && role != Role::local; }
constexpr bool is_output(Role role) { return role == Role::out || role == Role::inout; }

// One argument, as a worker knows it. Only an array has a shape and contents.
struct Slot {
  std::string name;
  Role role = Role::in;
  DType dtype = f32;
  Shape shape;
  std::string_view initial;  // empty for `out`
  std::optional<std::string_view> expected;
  double absolute = 0;
  double relative = 0;
  std::optional<double> total;

  std::size_t bytes() const;
  // A NaN for floats, and an unlikely value for integers.
  char poison() const { return is_float(dtype) ? '\xff' : '\xa5'; }

  auto fields(this auto& self) {
    return std::tie(self.name, self.role, self.dtype, self.shape, self.initial, self.expected, self.absolute,
                    self.relative, self.total);
  }
};

// Without contents. Rejects an argument that makes no sense, as far as that shows without making them.
Slot slot_for(const KernelArgument& argument, const space::NamedSpace& named);

// The elements in row-major order: the tensor's own, or else those that this leaves in `copy`.
std::string_view dense_bytes(const Tensor& tensor, Tensor& copy);

// The bytes of an array, in row-major order.
std::string make_contents(const Contents& contents, const Slot& slot, const space::Knobs& sizes, std::uint64_t seed);

// `value` as one element. Rejects what is not a number, or not one that an integer type can hold.
std::string element_of(const space::Value& value, DType dtype, const space::Place& place);

// Rejects a value that is not a whole number, or is negative.
std::int64_t evaluate_count(const space::Syntax& formula, const space::Knobs& knobs);

}  // namespace tensmith::problems
