#pragma once

#include <concepts>
#include <functional>
#include <optional>
#include <unordered_map>
#include <variant>
#include <vector>

#include "base/target.h"
#include "ir/ir.h"

namespace tensmith::ir {

class Builder;

// The result of an instruction. A default Value is none: no mask, for instance.
struct Value {
  Builder* builder = nullptr;
  ValueId id = -1;
  Type type;

  explicit operator bool() const { return builder != nullptr; }
};
using Values = std::vector<Value>;

// A Value, or a C++ number that takes the type of the Values beside it: i64 if there are none.
struct Operand {
  Operand(Value value) : content(value) {}
  Operand(std::integral auto number) : content(static_cast<std::int64_t>(number)) {}
  Operand(std::floating_point auto number) : content(static_cast<double>(number)) {}

  std::variant<Value, std::int64_t, double> content;
};

// Writes one Function. It folds integer constants, shares equal subexpressions, and puts each pure instruction
// outside every loop that it does not depend on, but never outside a branch. A scalar beside a vector is broadcast.
class Builder {
 public:
  Builder(Target target, std::int64_t tasks, std::int64_t threads = 1);
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  const Target& target() const { return target_; }
  Value task();
  Function finish();

  Value constant(Type type, Operand number);
  Value index(Operand number) { return constant({}, number); }
  // One pattern for all lanes, or one for each.
  Value constant_bits(Type type, std::vector<std::uint64_t> bits);
  // 0, step, 2 * step, ...
  Value ramp(Type type, std::int64_t step = 1);
  // The mask of the first `count` lanes.
  Value first_lanes(std::int64_t count, int lanes);
  // What an integer or mask holds in every lane, if that is known.
  std::optional<std::int64_t> known(Value value) const;

  // Any op from `add` to `rint` whose operands share a type.
  Value apply(Op op, std::initializer_list<Operand> operands);
  Value min(Operand a, Operand b) { return apply(Op::min, {a, b}); }
  Value max(Operand a, Operand b) { return apply(Op::max, {a, b}); }
  Value fma(Operand a, Operand b, Operand c) { return apply(Op::fma, {a, b, c}); }
  Value abs(Value x) { return apply(Op::abs, {x}); }
  Value select(Value condition, Operand if_true, Operand if_false);
  Value convert(Value x, DType element);
  Value bitcast(Value x, DType element);
  Value call(std::string callee, std::initializer_list<Operand> arguments);

  Value broadcast(Value x, int lanes);
  Value shuffle(Value a, Value b, int lanes, const std::function<int(int)>& source_of);
  Value extract(Value x, int lane);
  Value any(Value mask);

  Value load(const Buffer& buffer, Operand at, int lanes = 1, Value mask = {});
  Value gather(const Buffer& buffer, Operand at, Value offsets, Value mask = {});
  void store(const Buffer& buffer, Operand at, Value value, Value mask = {});
  void stream(const Buffer& buffer, Operand at, Value value);
  void scatter(const Buffer& buffer, Operand at, Value offsets, Value value, Value mask = {});
  void prefetch(const Buffer& buffer, Operand at);

  // Runs `body` for begin, begin + step, ... below end, passing each result on to the next pass.
  using FoldBody = std::function<Values(Value index, Values carried)>;
  Values fold(Operand begin, Operand end, std::int64_t step, Values initial, const FoldBody& body);
  void loop(Operand begin, Operand end, std::int64_t step, const std::function<void(Value)>& body);

  enum class Odds : std::uint8_t { even, rarely };
  using Arm = std::function<Values()>;
  Values branch(Value condition, const Arm& if_true, const Arm& if_false, Odds odds = Odds::even);
  void when(Value condition, const std::function<void()>& body, Odds odds = Odds::even);
  void fail();

  Value thread() { return pure({Op::thread, {u32}}); }
  Buffer add_shared(DType element, std::int64_t count);
  void barrier() { effect({Op::barrier}); }
  Value exchange(Value x, int bits) { return effect({Op::exchange, x.type, {x.id}, bits}); }

 private:
  struct Scope {
    RegionId region;
    std::size_t floor;  // the outermost scope that instructions written here may move to
  };

  struct Home {
    RegionId region;
    std::size_t depth;
  };

  Value value_of(ValueId id) { return {this, id, function_[id].type}; }
  Values unify(std::initializer_list<Operand> operands, int lanes = 1);
  std::optional<Value> simplify(Op op, const Values& operands);
  std::optional<Value> scale_before_permuting(Value x, Value factor);
  // The vector whose lanes `x` only reorders, if there is one.
  std::optional<Value> unpermuted(Value x);
  Value access(Op op, Type type, const Buffer& buffer, Values operands, Value mask);

  Value define(Instruction instruction, std::size_t depth);
  Value pure(Instruction instruction);
  Value effect(Instruction instruction);
  RegionId build_region(bool is_loop, const std::vector<Type>& parameters, const std::function<Values(Values)>& body);
  std::size_t outermost_depth(const Instruction& instruction) const;
  Values results_of(Instruction instruction);

  Target target_;
  Function function_;
  std::vector<Scope> scopes_;
  std::vector<Home> homes_;  // of each instruction
  std::unordered_multimap<std::size_t, ValueId> shared_;
};

// Applies a binary op with the builder of whichever operand has one.
Value binary(Op op, Operand a, Operand b);

template <typename A, typename B>
concept Operands = (std::same_as<A, Value> && std::convertible_to<B, Operand>) ||
                   (std::same_as<B, Value> && std::convertible_to<A, Operand>);

// clang-format off
template <typename A, typename B> requires Operands<A, B> Value operator+(A a, B b) { return binary(Op::add, a, b); }
template <typename A, typename B> requires Operands<A, B> Value operator-(A a, B b) { return binary(Op::sub, a, b); }
template <typename A, typename B> requires Operands<A, B> Value operator*(A a, B b) { return binary(Op::mul, a, b); }
template <typename A, typename B> requires Operands<A, B> Value operator/(A a, B b) { return binary(Op::div, a, b); }
template <typename A, typename B> requires Operands<A, B> Value operator%(A a, B b) { return binary(Op::rem, a, b); }
template <typename A, typename B> requires Operands<A, B> Value operator&(A a, B b) { return binary(Op::bit_and, a, b); }
template <typename A, typename B> requires Operands<A, B> Value operator|(A a, B b) { return binary(Op::bit_or, a, b); }
template <typename A, typename B> requires Operands<A, B> Value operator^(A a, B b) { return binary(Op::bit_xor, a, b); }
template <typename A, typename B> requires Operands<A, B> Value operator<<(A a, B b) { return binary(Op::shl, a, b); }
template <typename A, typename B> requires Operands<A, B> Value operator>>(A a, B b) { return binary(Op::shr, a, b); }
template <typename A, typename B> requires Operands<A, B> Value operator<(A a, B b) { return binary(Op::lt, a, b); }
template <typename A, typename B> requires Operands<A, B> Value operator<=(A a, B b) { return binary(Op::le, a, b); }
template <typename A, typename B> requires Operands<A, B> Value operator>(A a, B b) { return binary(Op::lt, b, a); }
template <typename A, typename B> requires Operands<A, B> Value operator>=(A a, B b) { return binary(Op::le, b, a); }
// clang-format on
inline Value equal(Operand a, Operand b) { return binary(Op::eq, a, b); }
inline Value not_equal(Operand a, Operand b) { return binary(Op::ne, a, b); }
inline Value operator-(Value x) { return x.builder->apply(Op::neg, {x}); }
inline Value operator~(Value x) { return x ^ -1; }

}  // namespace tensmith::ir
