#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tensmith/dtype.h"

// Kernel IR: structured SSA over explicit vectors. What is written here is what runs; no pass restructures it.
namespace tensmith::ir {

// A scalar, or a vector of `lanes` elements. Booleans are masks and never lie in memory. f16 is only ever converted
// and bitcast, and bf16 does not occur.
struct Type {
  DType element = i64;
  int lanes = 1;

  Type with(DType other) const { return {other, lanes}; }
  bool operator==(const Type&) const = default;
};

// Integer ops wrap around, and take their signedness from their type. Float ops round as IEEE 754 says.
// clang-format off
enum class Op : std::uint8_t {
  constant,   // `table` holds the bits of each lane, or of all lanes at once
  parameter,  // of a region
  result,     // number `immediate` of the loop or branch that is its operand

  add, sub, mul, neg, abs,
  div, rem,            // integers: toward zero; the divisor must not be 0, and the quotient must fit
  min, max,            // a < b ? a : b and a > b ? a : b, so a NaN on either side gives b
  bit_and, bit_or, bit_xor,
  shl, shr,            // a count outside [0, width) gives any value
  eq, ne, lt, le,      // on NaN, only ne holds
  select,
  convert,             // a float outside the integer type's range gives any value; a mask gives 0 or 1
  bitcast,
  fma,                 // rounds once if the target has the instruction, else twice
  scale,               // a * 2^b, for b a whole number; only for vectors on AVX-512
  sqrt, floor, ceil, trunc, rint,
  call,                // the C library's `callee`, lane by lane

  broadcast,
  shuffle,             // lane i is lane table[i] of the two operands, side by side
  extract,             // lane `immediate`
  any,                 // whether any lane of a mask is set

  // Indices count elements of `buffer`. A last, optional operand is a mask: its other lanes are not touched, and load 0.
  load,                // index
  gather,              // scalar index, vector of offsets from it
  store,               // index, value
  stream,              // a store that need not pass through the caches; takes no mask
  scatter,             // scalar index, vector of offsets from it, value
  prefetch,            // index, which may lie outside the buffer

  loop,                // begin, end, carried values; steps by `immediate`; its region takes the index and those values
  branch,              // condition; regions for true and false; `immediate` says that true is rare
  fail,                // makes the run report an index out of range

  // On GPUs. Every thread of a group must reach the first two.
  barrier,             // the group's earlier accesses to shared memory come before its later ones
  exchange,            // the operand of the thread whose number differs by the bits of `immediate`, within a subgroup
  thread,              // the number within the group, as u32
};
// clang-format on

std::string_view name_of(Op op);
constexpr bool accesses_memory(Op op) { return op >= Op::load && op <= Op::prefetch; }

struct Buffer {
  enum class Space : std::uint8_t { argument, scratch, shared };

  Space space = Space::argument;
  std::int64_t place = 0;  // which argument, or an offset in bytes
  DType element = f32;
  bool read_only = false;  // nothing in the function writes it, so its loads can be shared and hoisted

  bool operator==(const Buffer&) const = default;
};

using ValueId = std::int32_t;
using RegionId = std::int32_t;

struct Instruction {
  Op op = Op::constant;
  Type type;
  std::vector<ValueId> operands;
  std::int64_t immediate = 0;
  std::vector<std::uint64_t> table;
  Buffer buffer;
  std::string callee;
  std::vector<RegionId> regions;

  bool operator==(const Instruction&) const = default;
};

struct Region {
  std::vector<ValueId> parameters;
  std::vector<ValueId> body;  // constants are in no body
  std::vector<ValueId> results;
};

// Code that runs once for each of `tasks` task numbers, on any threads. The number is region 0's one parameter. On a
// GPU a task is a group of `threads` threads, which all run the code and have `shared_bytes` in common.
struct Function {
  std::int64_t tasks = 1;
  std::vector<Instruction> instructions;
  std::vector<Region> regions;
  std::int64_t threads = 1;
  std::int64_t shared_bytes = 0;

  const Instruction& operator[](ValueId id) const { return instructions[static_cast<std::size_t>(id)]; }
};

// One kernel. Its arguments are its inputs, then its outputs, then `packed_bytes` that `setup` fills once from the
// constant inputs. Each run takes `steps` in order, and they share `scratch_bytes`.
struct Module {
  std::vector<Function> setup;
  std::vector<Function> steps;
  std::int64_t scratch_bytes = 0;
  std::int64_t packed_bytes = 0;
  std::string tables;  // on a GPU, how the packed argument starts
  // Whether instructions should run in the order written, even where another would need fewer registers.
  bool keeps_order = false;

  // Reserves scratch memory for `count` elements, aligned to a cache line.
  Buffer add_scratch(DType element, std::int64_t count);
};

}  // namespace tensmith::ir
