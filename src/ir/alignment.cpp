#include "ir/alignment.h"

#include <algorithm>
#include <bit>

namespace tensmith::ir {
namespace {

// Small enough to survive any conversion between integers.
constexpr std::int64_t highest_alignment = 64;

std::int64_t alignment_of(std::uint64_t number) {
  return std::int64_t{1} << std::countr_zero(number | highest_alignment);
}

void align_region(const Function& function, const Region& region, std::vector<std::int64_t>& found) {
  for (const ValueId id : region.body) {
    const Instruction& made = function[id];
    const auto of = [&](std::size_t operand) { return found[made.operands[operand]]; };
    if (made.op == Op::loop)
      found[function.regions[made.regions[0]].parameters[0]] = std::min(of(0), alignment_of(made.immediate));
    for (const RegionId inner : made.regions) align_region(function, function.regions[inner], found);
    if (!is_integer(made.type.element) || made.type.lanes > 1) continue;
    switch (made.op) {
      case Op::add:
      case Op::sub:
      case Op::rem:
      case Op::min:
      case Op::max: found[id] = std::min(of(0), of(1)); break;
      case Op::mul: found[id] = std::min(of(0) * of(1), highest_alignment); break;
      case Op::select: found[id] = std::min(of(1), of(2)); break;
      case Op::convert: found[id] = of(0); break;
      default: break;
    }
  }
}

}  // namespace

std::vector<std::int64_t> alignments_in(const Function& function) {
  std::vector<std::int64_t> found;
  for (const Instruction& made : function.instructions) {
    const bool is_known = made.op == Op::constant && is_integer(made.type.element) && made.type.lanes == 1;
    found.push_back(is_known ? alignment_of(made.table[0]) : 1);
  }
  align_region(function, function.regions[0], found);
  return found;
}

}  // namespace tensmith::ir
