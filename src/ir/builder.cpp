#include "ir/builder.h"

#include <algorithm>
#include <bit>
#include <ranges>
#include <utility>

#include "base/error.h"
#include "base/shape.h"

namespace tensmith::ir {
namespace {

std::vector<ValueId> ids_of(const Values& values) {
  std::vector<ValueId> ids;
  ids.reserve(values.size());
  for (const Value& value : values) ids.push_back(value.id);
  return ids;
}

std::size_t hash_of(const Instruction& instruction) {
  std::size_t hash = static_cast<std::size_t>(instruction.op) << 8 | static_cast<std::size_t>(instruction.type.element);
  const auto mix = [&](std::uint64_t word) { hash = std::rotl(hash ^ word, 23) * 0x9e3779b97f4a7c15; };
  mix(instruction.immediate + instruction.buffer.place);
  for (const ValueId operand : instruction.operands) mix(operand);
  for (const std::uint64_t entry : instruction.table) mix(entry);
  return hash;
}

int width_of(DType element) { return element == boolean ? 1 : 8 * size_of(element); }

}  // namespace

Builder::Builder(Target target, std::int64_t tasks, std::int64_t threads)
    : target_(std::move(target)), scopes_{{0, 0}} {
  function_.tasks = tasks;
  function_.threads = threads;
  function_.regions.emplace_back();
  function_.regions[0].parameters = {define({Op::parameter}, 0).id};
}

Value Builder::task() { return function_.tasks == 1 ? index(0) : value_of(0); }

Function Builder::finish() { return std::move(function_); }

// Placement

Value Builder::define(Instruction instruction, std::size_t depth) {
  const auto id = static_cast<ValueId>(function_.instructions.size());
  const RegionId region = scopes_[depth].region;
  if (instruction.op != Op::constant && instruction.op != Op::parameter) function_.regions[region].body.push_back(id);
  function_.instructions.push_back(std::move(instruction));
  homes_.push_back({region, depth});
  return value_of(id);
}

Value Builder::pure(Instruction instruction) {
  const std::size_t hash = hash_of(instruction);
  for (auto [entry, end] = shared_.equal_range(hash); entry != end; ++entry) {
    const auto [region, depth] = homes_[entry->second];
    const bool visible = depth < scopes_.size() && scopes_[depth].region == region;
    if (visible && function_[entry->second] == instruction) return value_of(entry->second);
  }
  std::size_t depth = instruction.op == Op::constant ? 0 : scopes_.back().floor;
  for (const ValueId operand : instruction.operands) depth = std::max(depth, homes_[operand].depth);
  ensure(depth < scopes_.size(), "a value is used outside its region");
  const Value value = define(std::move(instruction), depth);
  shared_.emplace(hash, value.id);
  return value;
}

Value Builder::effect(Instruction instruction) { return define(std::move(instruction), scopes_.size() - 1); }

// Constants

Value Builder::constant(Type type, Operand number) {
  if (const auto* value = std::get_if<Value>(&number.content)) {
    ensure(value->type.element == type.element, "operands differ in type");
    return broadcast(*value, type.lanes);
  }
  const auto* integer = std::get_if<std::int64_t>(&number.content);
  if (type.element != f32 && type.element != f64) {
    ensure(integer != nullptr, "a float constant beside an integer");
    return constant_bits(type, {static_cast<std::uint64_t>(*integer)});
  }
  const double real = integer != nullptr ? static_cast<double>(*integer) : std::get<double>(number.content);
  return constant_bits(type, {type.element == f64 ? std::bit_cast<std::uint64_t>(real)
                                                  : std::bit_cast<std::uint32_t>(static_cast<float>(real))});
}

Value Builder::constant_bits(Type type, std::vector<std::uint64_t> bits) {
  for (std::uint64_t& lane : bits) lane &= ~std::uint64_t{0} >> (64 - width_of(type.element));
  if (std::ranges::count(bits, bits[0]) == std::ssize(bits)) bits.resize(1);
  return pure({.op = Op::constant, .type = type, .table = std::move(bits)});
}

Value Builder::ramp(Type type, std::int64_t step) {
  std::vector<std::uint64_t> bits(type.lanes);
  for (int lane = 0; lane < type.lanes; ++lane) bits[lane] = lane * step;
  return constant_bits(type, std::move(bits));
}

Value Builder::first_lanes(std::int64_t count, int lanes) {
  std::vector<std::uint64_t> bits(lanes);
  for (int lane = 0; lane < lanes; ++lane) bits[lane] = lane < count ? 1 : 0;
  return constant_bits({boolean, lanes}, std::move(bits));
}

std::optional<std::int64_t> Builder::known(Value value) const {
  const Instruction& instruction = function_[value.id];
  if (instruction.op != Op::constant || instruction.table.size() > 1 || is_float(value.type.element)) return {};
  const int unused = is_signed(value.type.element) ? 64 - width_of(value.type.element) : 0;
  return static_cast<std::int64_t>(instruction.table[0] << unused) >> unused;
}

// Arithmetic

Values Builder::unify(std::initializer_list<Operand> operands, int lanes) {
  Type type{i64, lanes};
  for (const Operand& operand : operands) {
    if (const auto* value = std::get_if<Value>(&operand.content)) {
      type = {value->type.element, std::max(type.lanes, value->type.lanes)};
    }
  }
  Values values;
  values.reserve(operands.size());
  for (const Operand& operand : operands) values.push_back(constant(type, operand));
  return values;
}

// Besides folding, this moves constants to the outside of index arithmetic: the accesses of an unrolled loop then
// share one computed address, and differ by displacements.
std::optional<Value> Builder::simplify(Op op, const Values& operands) {
  if (operands.size() != 2 || is_float(operands[0].type.element)) return {};
  const Value a = operands[0];
  const Value b = operands[1];
  const auto x = known(a);
  const auto y = known(b);
  if (a.type.element == boolean && (x || y) && (op == Op::bit_and || op == Op::bit_or)) {
    const bool decides = ((x ? *x : *y) != 0) == (op == Op::bit_or);
    return decides == x.has_value() ? a : b;
  }
  if (a.type != Type{}) return {};

  if (x && y) {
    const auto bits = [](std::int64_t number) { return static_cast<std::uint64_t>(number); };
    switch (op) {
      case Op::add: return index(bits(*x) + bits(*y));
      case Op::sub: return index(bits(*x) - bits(*y));
      case Op::mul: return index(bits(*x) * bits(*y));
      case Op::div: return *y > 0 ? std::optional(index(*x / *y)) : std::nullopt;
      case Op::rem: return *y > 0 ? std::optional(index(*x % *y)) : std::nullopt;
      case Op::min: return index(std::min(*x, *y));
      case Op::max: return index(std::max(*x, *y));
      case Op::eq: return constant({boolean}, *x == *y);
      case Op::ne: return constant({boolean}, *x != *y);
      case Op::lt: return constant({boolean}, *x < *y);
      case Op::le: return constant({boolean}, *x <= *y);
      default: return {};
    }
  }
  if (op == Op::sub && a.id == b.id) return index(0);
  if (op == Op::sub && y) return a + (index(0) - b);
  if (op == Op::div && y == 1) return a;
  if (op == Op::rem && y == 1) return index(0);
  if (op != Op::add && op != Op::sub && op != Op::mul) return {};
  if (x && op != Op::sub) return apply(op, {b, a});
  if (y == 0) return op == Op::add ? a : b;
  if (op == Op::mul && y == 1) return a;

  const auto split = [&](Value sum) -> std::optional<std::pair<Value, Value>> {
    const Instruction& instruction = function_[sum.id];
    if (instruction.op != Op::add || !known(value_of(instruction.operands[1]))) return {};
    return std::pair{value_of(instruction.operands[0]), value_of(instruction.operands[1])};
  };
  if (const auto parts = split(a)) {
    const auto [rest, offset] = *parts;
    if (op == Op::add) return y ? rest + (offset + b) : (rest + b) + offset;
    if (op == Op::sub) return (rest - b) + offset;
    if (y) return rest * b + offset * b;
  }
  if (const auto parts = split(b); parts && op == Op::add) return (a + parts->first) + parts->second;
  return {};
}

std::optional<Value> Builder::unpermuted(Value x) {
  const Instruction& made = function_[x.id];
  if (made.op != Op::shuffle || made.operands[0] != made.operands[1]) return {};
  const Value source = value_of(made.operands[0]);
  return source.type == x.type ? std::optional(source) : std::nullopt;
}

// The permutation may then merge with a shuffle of the product.
std::optional<Value> Builder::scale_before_permuting(Value x, Value factor) {
  const std::optional<Value> source = unpermuted(x);
  if (!source || function_[factor.id].op != Op::constant || function_[factor.id].table.size() != 1) return {};
  const Value product = *source * factor;
  return shuffle(product, product, x.type.lanes,
                 [&](int lane) { return static_cast<int>(function_[x.id].table[lane]); });
}

Value Builder::apply(Op op, std::initializer_list<Operand> operands) {
  const Values values = unify(operands);
  if (const auto simpler = simplify(op, values)) return *simpler;
  if (const auto scaled = op == Op::mul ? scale_before_permuting(values[0], values[1]) : std::nullopt) return *scaled;
  const bool compares = op >= Op::eq && op <= Op::le;
  return pure({op, compares ? values[0].type.with(boolean) : values[0].type, ids_of(values)});
}

Value binary(Op op, Operand a, Operand b) {
  const auto* value = std::get_if<Value>(&a.content);
  return (value != nullptr ? *value : std::get<Value>(b.content)).builder->apply(op, {a, b});
}

Value Builder::select(Value condition, Operand if_true, Operand if_false) {
  const Values arms = unify({if_true, if_false}, condition.type.lanes);
  if (const auto holds = known(condition)) return arms[*holds != 0 ? 0 : 1];
  return pure({Op::select, arms[0].type, {broadcast(condition, arms[0].type.lanes).id, arms[0].id, arms[1].id}});
}

Value Builder::convert(Value x, DType element) {
  if (x.type.element == element) return x;
  if (element == boolean) return not_equal(x, 0);
  if (const auto number = known(x); number && is_integer(element)) return constant(x.type.with(element), *number);
  return pure({Op::convert, x.type.with(element), {x.id}});
}

Value Builder::bitcast(Value x, DType element) {
  if (x.type.element == element) return x;
  ensure(width_of(x.type.element) == width_of(element), "a bitcast changes the width");
  if (function_[x.id].op == Op::constant) return constant_bits(x.type.with(element), function_[x.id].table);
  return pure({Op::bitcast, x.type.with(element), {x.id}});
}

Value Builder::call(std::string callee, std::initializer_list<Operand> arguments) {
  const Values values = unify(arguments);
  return pure({.op = Op::call, .type = values[0].type, .operands = ids_of(values), .callee = std::move(callee)});
}

// Lanes

Value Builder::broadcast(Value x, int lanes) {
  if (x.type.lanes == lanes) return x;
  ensure(x.type.lanes == 1, "operands differ in lanes");
  const Type type{x.type.element, lanes};
  if (function_[x.id].op == Op::constant) return constant_bits(type, function_[x.id].table);
  return pure({Op::broadcast, type, {x.id}});
}

Value Builder::shuffle(Value a, Value b, int lanes, const std::function<int(int)>& source_of) {
  ensure(a.type == b.type && a.type.lanes > 1 && lanes > 1, "a shuffle needs two vectors of one type");
  std::vector<std::uint64_t> table(lanes);
  for (int lane = 0; lane < lanes; ++lane) table[lane] = source_of(lane);
  if (function_[a.id].op == Op::constant && function_[b.id].op == Op::constant) {
    for (std::uint64_t& entry : table) {
      const std::vector<std::uint64_t>& bits = function_[std::cmp_less(entry, a.type.lanes) ? a.id : b.id].table;
      entry = bits[entry % a.type.lanes % bits.size()];
    }
    return constant_bits({a.type.element, lanes}, std::move(table));
  }
  if (const std::optional<Value> source = a.id == b.id ? unpermuted(a) : std::nullopt) {
    for (std::uint64_t& entry : table) entry = function_[a.id].table[entry % a.type.lanes] % a.type.lanes;
    a = b = *source;
  }
  if (std::ranges::equal(table, std::views::iota(0, a.type.lanes), [](auto x, auto y) { return std::cmp_equal(x, y); }))
    return a;
  return pure(
      {.op = Op::shuffle, .type = {a.type.element, lanes}, .operands = {a.id, b.id}, .table = std::move(table)});
}

Value Builder::extract(Value x, int lane) {
  return x.type.lanes == 1 ? x : pure({Op::extract, {x.type.element}, {x.id}, lane});
}

Value Builder::any(Value mask) { return mask.type.lanes == 1 ? mask : pure({Op::any, {boolean}, {mask.id}}); }

// Memory

Value Builder::access(Op op, Type type, const Buffer& buffer, Values operands, Value mask) {
  ensure(type.element == buffer.element, "a value's type differs from its buffer's");
  if (mask && known(mask) != 1) {
    ensure(type.lanes > 1, "a scalar access has a mask");
    operands.push_back(broadcast(mask, type.lanes));
  }
  Instruction instruction{.op = op, .type = type, .operands = ids_of(operands), .buffer = buffer};
  const bool reads = op == Op::load || op == Op::gather;
  return reads && buffer.read_only ? pure(std::move(instruction)) : effect(std::move(instruction));
}

Value Builder::load(const Buffer& buffer, Operand at, int lanes, Value mask) {
  return access(Op::load, {buffer.element, lanes}, buffer, {index(at)}, mask);
}

Value Builder::gather(const Buffer& buffer, Operand at, Value offsets, Value mask) {
  return access(Op::gather, offsets.type.with(buffer.element), buffer, {index(at), offsets}, mask);
}

void Builder::store(const Buffer& buffer, Operand at, Value value, Value mask) {
  access(Op::store, value.type, buffer, {index(at), value}, mask);
}

void Builder::stream(const Buffer& buffer, Operand at, Value value) {
  access(Op::stream, value.type, buffer, {index(at), value}, {});
}

void Builder::scatter(const Buffer& buffer, Operand at, Value offsets, Value value, Value mask) {
  access(Op::scatter, value.type, buffer, {index(at), offsets, value}, mask);
}

void Builder::prefetch(const Buffer& buffer, Operand at) {
  access(Op::prefetch, {buffer.element}, buffer, {index(at)}, {});
}

Buffer Builder::add_shared(DType element, std::int64_t count) {
  const Buffer buffer{Buffer::Space::shared, function_.shared_bytes, element};
  function_.shared_bytes += round_up(count * size_of(element), target_.vector_bytes);
  return buffer;
}

// Control

RegionId Builder::build_region(bool is_loop, const std::vector<Type>& parameters,
                               const std::function<Values(Values)>& body) {
  const auto region = static_cast<RegionId>(function_.regions.size());
  function_.regions.emplace_back();
  scopes_.push_back({region, is_loop ? scopes_.back().floor : scopes_.size()});
  Values arguments;
  for (const Type& type : parameters) arguments.push_back(effect({Op::parameter, type}));
  function_.regions[region].parameters = ids_of(arguments);
  const Values results = body(std::move(arguments));
  function_.regions[region].results = ids_of(results);
  scopes_.pop_back();
  return region;
}

// How far out an instruction can move, with all that its regions hold. Math functions branch, and one whose argument
// does not change must still leave the loop.
std::size_t Builder::outermost_depth(const Instruction& instruction) const {
  const std::size_t here = scopes_.size() - 1;
  if (instruction.op >= Op::fail || (accesses_memory(instruction.op) && !instruction.buffer.read_only)) return here;
  std::size_t depth = scopes_.back().floor;
  const auto stay_below = [&](const std::vector<ValueId>& used) {
    for (const ValueId id : used) {
      if (homes_[id].depth <= here) depth = std::max(depth, homes_[id].depth);
    }
  };
  stay_below(instruction.operands);
  for (const RegionId region : instruction.regions) {
    stay_below(function_.regions[region].results);
    for (const ValueId id : function_.regions[region].body) {
      if (depth < here) depth = std::max(depth, outermost_depth(function_[id]));
    }
  }
  return depth;
}

Values Builder::results_of(Instruction instruction) {
  const std::vector<ValueId> yielded = function_.regions[instruction.regions[0]].results;
  const std::size_t depth = outermost_depth(instruction);
  const ValueId owner = define(std::move(instruction), depth).id;
  Values results;
  for (const ValueId id : yielded) {
    results.push_back(define({Op::result, function_[id].type, {owner}, std::ssize(results)}, depth));
  }
  return results;
}

Values Builder::fold(Operand begin, Operand end, std::int64_t step, Values initial, const FoldBody& body) {
  Values operands = {index(begin), index(end)};
  if (const auto first = known(operands[0]), limit = known(operands[1]); first && limit) {
    if (*first >= *limit) return initial;
    if (*first + step >= *limit) return body(operands[0], std::move(initial));
  }
  std::vector<Type> parameters = {Type{}};
  for (const Value& value : initial) parameters.push_back(value.type);
  operands.append_range(initial);
  const RegionId region = build_region(true, parameters, [&](const Values& arguments) {
    Values next = body(arguments[0], {arguments.begin() + 1, arguments.end()});
    ensure(next.size() == initial.size(), "a loop body returns the wrong number of values");
    for (std::size_t i = 0; i < next.size(); ++i) next[i] = constant(initial[i].type, next[i]);
    return next;
  });
  return results_of({.op = Op::loop, .operands = ids_of(operands), .immediate = step, .regions = {region}});
}

void Builder::loop(Operand begin, Operand end, std::int64_t step, const std::function<void(Value)>& body) {
  fold(begin, end, step, {}, [&](Value position, Values nothing) {
    body(position);
    return nothing;
  });
}

Values Builder::branch(Value condition, const Arm& if_true, const Arm& if_false, Odds odds) {
  if (const auto holds = known(condition)) return *holds != 0 ? if_true() : if_false();
  const RegionId taken = build_region(false, {}, [&](const Values&) { return if_true(); });
  const RegionId other = build_region(false, {}, [&](const Values&) { return if_false(); });
  return results_of({.op = Op::branch,
                     .operands = {condition.id},
                     .immediate = odds == Odds::rarely ? 1 : 0,
                     .regions = {taken, other}});
}

void Builder::when(Value condition, const std::function<void()>& body, Odds odds) {
  const Arm nothing = [] { return Values{}; };
  branch(condition, [&] { return body(), nothing(); }, nothing, odds);
}

void Builder::fail() { effect({Op::fail}); }

}  // namespace tensmith::ir
