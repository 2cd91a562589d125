#include "ir/print.h"

#include <fmt/ranges.h>

#include <array>
#include <bit>
#include <span>

namespace tensmith::ir {
namespace {

std::string type_text(Type type) {
  return type.lanes == 1 ? std::string(name_of(type.element)) : fmt::format("{}x{}", name_of(type.element), type.lanes);
}

std::string constant_text(const Instruction& constant) {
  std::vector<std::string> lanes;
  for (const std::uint64_t bits : constant.table) {
    switch (constant.type.element) {
      case f32: lanes.push_back(fmt::to_string(std::bit_cast<float>(static_cast<std::uint32_t>(bits)))); break;
      case f64: lanes.push_back(fmt::to_string(std::bit_cast<double>(bits))); break;
      case i32: lanes.push_back(fmt::to_string(static_cast<std::int32_t>(bits))); break;
      case i64: lanes.push_back(fmt::to_string(static_cast<std::int64_t>(bits))); break;
      default: lanes.push_back(fmt::to_string(bits));
    }
  }
  return lanes.size() == 1 ? lanes[0] : fmt::format("<{}>", fmt::join(lanes, " "));
}

struct Printer {
  const Function& function;
  std::string& text;

  std::string list(std::span<const ValueId> ids) const {
    std::vector<std::string> names;
    for (const ValueId id : ids) {
      names.push_back(function[id].op == Op::constant ? constant_text(function[id]) : fmt::format("%{}", id));
    }
    return fmt::to_string(fmt::join(names, ", "));
  }

  std::string attributes(const Instruction& instruction) const {
    const Buffer& buffer = instruction.buffer;
    if (accesses_memory(instruction.op)) {
      constexpr std::array spaces{"argument", "scratch+", "shared+"};
      return fmt::format(" @{}{}", spaces.at(static_cast<std::size_t>(buffer.space)), buffer.place);
    }
    switch (instruction.op) {
      case Op::loop:
        return fmt::format(" step {} as {}", instruction.immediate,
                           list(function.regions[instruction.regions[0]].parameters));
      case Op::result:
      case Op::exchange:
      case Op::extract: return fmt::format(" #{}", instruction.immediate);
      case Op::call: return " " + instruction.callee;
      default: return instruction.table.empty() ? "" : fmt::format(" [{}]", fmt::join(instruction.table, " "));
    }
  }

  void print(const Region& region, std::size_t indent) const {
    const std::string margin(indent, ' ');
    for (const ValueId id : region.body) {
      const Instruction& instruction = function[id];
      const std::string type = instruction.op >= Op::loop ? "" : "." + type_text(instruction.type);
      text += fmt::format("{}%{} = {}{} {}{}\n", margin, id, name_of(instruction.op), type, list(instruction.operands),
                          attributes(instruction));
      for (const RegionId inner : instruction.regions) {
        if (inner != instruction.regions[0]) text += margin + "else\n";
        print(function.regions[inner], indent + 2);
      }
    }
    if (!region.results.empty()) text += fmt::format("{}yield {}\n", margin, list(region.results));
  }
};

}  // namespace

std::string to_string(const Module& module) {
  std::string text = fmt::format("scratch {} bytes, packed {} bytes\n", module.scratch_bytes, module.packed_bytes);
  for (const auto& [title, functions] : {std::pair{"setup", &module.setup}, std::pair{"step", &module.steps}}) {
    for (const Function& function : *functions) {
      text += fmt::format("{}: task %0 of {}", title, function.tasks);
      text += function.threads > 1
                  ? fmt::format(", {} threads, {} shared bytes\n", function.threads, function.shared_bytes)
                  : "\n";
      Printer{function, text}.print(function.regions[0], 2);
    }
  }
  return text;
}

}  // namespace tensmith::ir
