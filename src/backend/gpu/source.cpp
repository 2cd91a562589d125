#include "backend/gpu/source.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <set>

#include "backend/gpu/expression.h"
#include "base/error.h"
#include "ir/alignment.h"
#include "ir/verify.h"

namespace tensmith::backend::gpu {
namespace {

using Lanes = std::vector<std::string>;
using Space = ir::Buffer::Space;
using Parameter = runtime::DeviceParameter;

// OpenCL's name for it, from which it names its vectors.
std::string plain_name(DType element) {
  if (element == f32 || element == f64) return element == f32 ? "float" : "double";
  constexpr std::array names{"char", "short", "int", "long"};
  return fmt::format("{}{}", is_signed(element) ? "" : "u", names.at(std::countr_zero<unsigned>(size_of(element))));
}

class SourceWriter {
 public:
  SourceWriter(const ir::Function& function, const Target& target)
      : function_(function),
        target_(target),
        dialect_(dialect_for(target)),
        alignments_(ir::alignments_in(function)),
        lanes_(function.instructions.size()) {}

  Printed run() {
    line("const i64 task = TASK;");
    if (function_.shared_bytes > 0) line("SHARED_ARRAY(common, {});", function_.shared_bytes);
    lanes_[function_.regions[0].parameters[0]] = {"task"};
    write_region(0, {});

    Printed printed{{dialect_.prelude, "tensmith_step", dialect_.options}};
    std::vector<std::string> declarations;
    for (const auto& [parameter, declaration] : parameters_) {
      printed.parameters.push_back(parameter);
      declarations.push_back(declaration);
    }
    printed.source.text += fmt::format("{}\nKERNEL({}) void {}({}) {{\n{}}}\n", fmt::join(vector_types_, ""),
                                       function_.threads, printed.source.entry, fmt::join(declarations, ", "), text_);
    return printed;
  }

 private:
  template <typename... Arguments>
  void line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    text_ += std::string(2 * depth_, ' ') + fmt::format(format, std::forward<Arguments>(arguments)...) + '\n';
  }

  const Lanes& lanes(ir::ValueId id) {
    const ir::Instruction& made = function_[id];
    for (auto lane = std::ssize(lanes_[id]); made.op == ir::Op::constant && lane < made.type.lanes; ++lane)
      lanes_[id].push_back(literal(made.type.element, made.table[lane % made.table.size()]));
    return lanes_[id];
  }

  // Not const: Clang would look through each use of a constant, in a time that doubles with each link of a chain.
  std::string define(DType element, const std::string& value) {
    if (element == f64 && !target_.gpu.has_f64)
      reject("{} has no f64, which this computation needs; use f32", target_.model);
    std::string name = fmt::format("v{}", variables_++);
    line("{} {} = {};", name_of(element), name, value);
    return name;
  }

  // Variables that a region's results are assigned to.
  std::vector<Lanes> variables_for(std::span<const ir::ValueId> ids, bool initialised) {
    std::vector<Lanes> all;
    for (const ir::ValueId id : ids) {
      Lanes& names = all.emplace_back();
      for (int lane = 0; lane < function_[id].type.lanes; ++lane)
        names.push_back(define(function_[id].type.element, initialised ? lanes(id)[lane] : "0"));
    }
    return all;
  }

  void write_region(ir::RegionId id, const std::vector<Lanes>& results) {
    const ir::Region& region = function_.regions[id];
    for (const ir::ValueId value : region.body) lanes_[value] = write(value, function_[value]);
    for (std::size_t i = 0; i < results.size(); ++i) {
      for (std::size_t lane = 0; lane < results[i].size(); ++lane)
        line("{} = {};", results[i][lane], lanes(region.results[i])[lane]);
    }
  }

  void write_loop(ir::ValueId id, const ir::Instruction& loop) {
    const std::vector<ir::ValueId>& parameters = function_.regions[loop.regions[0]].parameters;
    const std::vector<Lanes>& carried = results_[id] = variables_for(std::span(loop.operands).subspan(2), true);
    const std::string index = fmt::format("n{}", id);
    line("for (i64 {0} = {1}; {0} < {2}; {0} += {3}) {{", index, lanes(loop.operands[0])[0], lanes(loop.operands[1])[0],
         loop.immediate);
    ++depth_;
    lanes_[parameters[0]] = {index};
    for (std::size_t i = 1; i < parameters.size(); ++i) {
      for (const std::string& name : carried[i - 1])
        lanes_[parameters[i]].push_back(define(function_[parameters[i]].type.element, name));
    }
    write_region(loop.regions[0], carried);
    --depth_;
    line("}}");
  }

  void write_branch(ir::ValueId id, const ir::Instruction& branch) {
    const std::vector<Lanes>& results = results_[id] =
        variables_for(function_.regions[branch.regions[0]].results, false);
    line("if ({}) {{", lanes(branch.operands[0])[0]);
    for (const ir::RegionId arm : branch.regions) {
      if (arm != branch.regions[0]) line("}} else {{");
      ++depth_;
      write_region(arm, results);
      --depth_;
    }
    line("}}");
  }

  Lanes write(ir::ValueId id, const ir::Instruction& instruction) {
    const std::vector<ir::ValueId>& operands = instruction.operands;
    switch (instruction.op) {
      case ir::Op::loop: write_loop(id, instruction); return {};
      case ir::Op::branch: write_branch(id, instruction); return {};
      case ir::Op::barrier: line("BARRIER;"); return {};
      case ir::Op::fail:
        parameters_[{Parameter::Kind::status}] = "GLOBAL int* status";
        line("FAIL(status);");
        return {};
      case ir::Op::result: return results_[operands[0]][instruction.immediate];
      case ir::Op::thread: return {define(u32, "THREAD")};
      case ir::Op::extract: return {lanes(operands[0])[instruction.immediate]};
      case ir::Op::any: return {define(boolean, fmt::format("{}", fmt::join(lanes(operands[0]), " | ")))};
      case ir::Op::prefetch: return {};
      default: break;
    }
    if (accesses_memory(instruction.op)) return write_access(instruction);
    Lanes result;
    for (int lane = 0; lane < instruction.type.lanes; ++lane) result.push_back(write_lane(instruction, lane));
    return result;
  }

  std::string write_lane(const ir::Instruction& instruction, int lane) {
    const std::vector<ir::ValueId>& operands = instruction.operands;
    const ir::Type from = function_[operands[0]].type;
    if (instruction.op == ir::Op::broadcast) return lanes(operands[0])[0];
    if (instruction.op == ir::Op::shuffle)
      return lanes(operands[instruction.table[lane] / from.lanes])[instruction.table[lane] % from.lanes];
    Lanes x;
    for (const ir::ValueId operand : operands) x.push_back(lanes(operand)[lane]);
    if (instruction.op != ir::Op::exchange)
      return define(instruction.type.element, expression(instruction, from.element, x, dialect_));
    return define(from.element, fmt::format("EXCHANGE({}{}, {})", size_of(from.element) < 4 ? "(i32)" : "", x[0],
                                            instruction.immediate));
  }

  // "GLOBAL const f32*", and a pointer of that type to the buffer's start.
  static std::string pointer_type(const ir::Buffer& buffer, std::string_view pointee) {
    return fmt::format("{} {}{}*", buffer.space == Space::shared ? "SHARED" : "GLOBAL",
                       buffer.read_only ? "const " : "", pointee);
  }

  std::string start_of(const ir::Buffer& buffer) {
    std::string base = fmt::format("(common + {})", buffer.place);
    if (buffer.space == Space::scratch) {
      parameters_[{Parameter::Kind::scratch}] = "GLOBAL char* RESTRICT scratch";
      base = fmt::format("(scratch + {})", buffer.place);
    } else if (buffer.space == Space::argument) {
      base = fmt::format("a{}", buffer.place);
      std::string& declared = parameters_[{Parameter::Kind::argument, buffer.place}];
      if (declared.empty() || !buffer.read_only)
        declared = fmt::format("{} RESTRICT {}", pointer_type(buffer, "char"), base);
    }
    return fmt::format("({}){}", pointer_type(buffer, name_of(buffer.element)), base);
  }

  Lanes write_access(const ir::Instruction& access) {
    const bool reads = access.op == ir::Op::load || access.op == ir::Op::gather;
    const bool scattered = access.op == ir::Op::gather || access.op == ir::Op::scatter;
    const std::size_t plain_operands = 1 + (scattered ? 1 : 0) + (reads ? 0 : 1);
    const bool masked = access.operands.size() > plain_operands;
    const DType element = access.buffer.element;
    const std::string address = fmt::format("({} + {})", start_of(access.buffer), lanes(access.operands[0])[0]);
    const Lanes none;
    const Lanes& values = reads ? none : lanes(access.operands[plain_operands - 1]);
    const auto width = static_cast<int>(std::min<std::int64_t>(
        {alignments_[access.operands[0]], access.type.lanes, target_.vector_bytes / size_of(element)}));
    if (!masked && !scattered && width > 1) return write_vectors(access, address, width, values);

    Lanes loaded;
    for (int lane = 0; lane < access.type.lanes; ++lane) {
      const std::string place =
          fmt::format("{}[{}]", address, scattered ? lanes(access.operands[1])[lane] : std::to_string(lane));
      const std::string wanted = masked ? lanes(access.operands.back())[lane] : "";
      if (reads) {
        loaded.push_back(define(element, masked ? fmt::format("{} ? {} : 0", wanted, place) : place));
      } else {
        line("{}{} = {};", masked ? fmt::format("if ({}) ", wanted) : "", place, values[lane]);
      }
    }
    return loaded;
  }

  // Loads, if there are no values to store.
  Lanes write_vectors(const ir::Instruction& access, const std::string& address, int width, const Lanes& values) {
    const DType element = access.buffer.element;
    const std::string type = fmt::format("{}x{}", name_of(element), width);
    vector_types_.insert(fmt::format("VECTOR({}, {}, {}, {});\n", type, name_of(element), plain_name(element), width));
    Lanes loaded;
    for (int first = 0; first < access.type.lanes; first += width) {
      const std::string place = fmt::format("(({}){})[{}]", pointer_type(access.buffer, type), address, first / width);
      const std::string name = fmt::format("v{}", variables_++);
      line("{} {}{};", type, name, values.empty() ? " = " + place : "");
      for (int lane = 0; lane < width; ++lane) {
        const std::string member = fmt::format("{}.s{:x}", name, lane);
        values.empty() ? loaded.push_back(define(element, member)) : line("{} = {};", member, values[first + lane]);
      }
      if (!values.empty()) line("{} = {};", place, name);
    }
    return loaded;
  }

  const ir::Function& function_;
  const Target& target_;
  Dialect dialect_;
  std::vector<std::int64_t> alignments_;
  std::vector<Lanes> lanes_;
  std::map<ir::ValueId, std::vector<Lanes>> results_;
  std::map<Parameter, std::string> parameters_;
  std::set<std::string> vector_types_;
  std::string text_;
  std::size_t depth_ = 1;
  int variables_ = 0;
};

}  // namespace

Printed print(const ir::Function& function, const Target& target) {
  ir::verify(function);
  return SourceWriter(function, target).run();
}

}  // namespace tensmith::backend::gpu
