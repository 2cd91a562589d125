#include "formats/t1_kernel.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <fstream>

#include "base/shape.h"
#include "space/operators.h"

namespace tensmith::formats {
namespace {

namespace fs = std::filesystem;

// A number, or an OpenCL vector of them such as float4.
struct ElementType {
  DType dtype;
  std::int64_t lanes = 1;
};

ElementType element_type_of(const T1Argument& argument) {
  const std::string& type = argument.type;
  if (type == "custom" && argument.type_bytes > 0) return {u8, *argument.type_bytes};
  if (type == "bool") return {boolean};
  for (const DType dtype : {i8, i16, i32, i64, u8, u16, u32, u64}) {
    if (type == fmt::format("{}int{}", is_signed(dtype) ? "" : "u", 8 * size_of(dtype))) return {dtype};
  }
  for (const auto& [name, dtype] : {std::pair{"half", f16}, {"float", f32}, {"double", f64}}) {
    for (const int lanes : {1, 2, 4, 8, 16}) {
      if (type == name + (lanes == 1 ? "" : std::to_string(lanes))) return {dtype, lanes};
    }
  }
  reject("{}: '{}' is not one of T1's types{}", argument.where, type, type == "custom" ? " without a TypeSize" : "");
}

class T1Translator {
 public:
  T1Translator(const T1& t1, const fs::path& path) : t1_(t1), kernel_(t1.kernel), path_(path) {}

  SourceKernel translate() const {
    SourceKernel result{.name = kernel_.name, .folder = path_.parent_path(), .code = code()};
    for (const T1Argument& argument : kernel_.arguments) {
      KernelArgument translated = argument_for(argument, result.arguments.size());
      if (argument.memory != "Symbol" || !cuda()) result.arguments.push_back(translated);
      // Kernel Tuner passes a constant array as an argument too.
      translated.role = KernelArgument::Role::constant;
      if ((argument.memory == "Symbol" || argument.constant_memory) && cuda()) result.arguments.push_back(translated);
    }
    for (const T1Reference& reference : kernel_.references) {
      const auto target = std::ranges::find(result.arguments, reference.target, &KernelArgument::name);
      if (target == result.arguments.end()) reject("{}: no argument is called '{}'", path_.string(), reference.target);
      expect(*target, reference);
    }
    return result;
  }

 private:
  bool cuda() const { return kernel_.language == "CUDA"; }

  // In parentheses. It is parsed by itself first, so that an error points into the file.
  std::string term(const space::Formula& formula) const {
    space::parse_over(t1_.space, formula);
    return "(" + formula.text + ")";
  }

  Expression expression(const std::string& text, std::string_view field) const {
    return space::expression_of({text, space::start_of(fmt::format("{}: {}", path_.string(), field))});
  }

  std::string blocks_along(std::size_t axis) const {
    const bool by_problem = !kernel_.problem_size.empty();
    if (by_problem && axis >= kernel_.problem_size.size()) return "1";
    std::string size = term(by_problem ? kernel_.problem_size[axis] : kernel_.global_size.at(axis));
    if (!by_problem && kernel_.global_size_counts_blocks) return size;
    std::vector<std::string> divisors;
    for (const space::Formula& divisor : kernel_.grid_divisors.at(axis)) divisors.push_back(term(divisor));
    if (!by_problem || divisors.empty()) divisors = {term(kernel_.local_size.at(axis))};
    return fmt::format("ceil({} / ({}))", size, fmt::join(divisors, " * "));
  }

  Code code() const {
    if (!cuda() && kernel_.language != "OpenCL" && kernel_.language != "C") {
      reject("{}: {} kernels cannot be run; CUDA, OpenCL and C ones can", path_.string(), kernel_.language);
    }
    Code code{.language = cuda()                    ? Language::cuda
                          : kernel_.language == "C" ? Language::cpp
                                                    : Language::opencl,
              .file = kernel_.file.lexically_proximate(path_.parent_path()),
              .function = expression(kernel_.name, "KernelName"),
              .shared_bytes = cuda() ? kernel_.shared_bytes : 0};
    for (const std::string& option : kernel_.compiler_options) {
      std::string literal;
      for (const char letter : option) literal.append(letter == '{' || letter == '}' ? 2 : 1, letter);
      code.flags.push_back(expression(literal, "CompilerOptions"));
    }
    for (std::size_t axis = 0; axis < 3; ++axis) {
      code.grid.push_back(expression(blocks_along(axis), "GlobalSize"));
      code.block.push_back(space::expression_of(kernel_.local_size.at(axis)));
    }
    if (!kernel_.problem_size.empty()) define_as_kernel_tuner_does(code);
    return code;
  }

  // Only Kernel Tuner writes a ProblemSize, and its kernels count on these macros.
  void define_as_kernel_tuner_does(Code& code) const {
    code.flags.emplace_back("-Dkernel_tuner=1");
    for (std::size_t axis = 0; axis < 3; ++axis) {
      for (const auto& [kind, extents] : {std::pair{"grid", &code.grid}, {"block", &code.block}}) {
        const std::string name = fmt::format("{}_size_{}", kind, "xyz"[axis]);
        if (std::ranges::contains(t1_.space.parameters(), name, &space::Parameter::name)) continue;
        code.flags.emplace_back(fmt::format("-D{}={{{}}}", name, extents->at(axis).text));
      }
    }
  }

  std::int64_t length_of(const T1Argument& argument) const {
    if (!argument.size) reject("{}: 'Size' is missing", argument.where);
    space::Knobs names;
    for (const auto& [name, values] : t1_.space.parameters()) names.push_back({name, space::Tuple{values}});
    space::Tuple problem_size;
    for (const space::Formula& size : kernel_.problem_size) {
      problem_size.items.push_back(space::evaluate(space::parse_expression(size.text, size.place), names));
    }
    names.push_back({"ProblemSize", problem_size});
    const space::Value length =
        space::evaluate(space::parse_expression(argument.size->text, argument.size->place), names);
    if (space::integer_in(length) < 0)
      reject("{}: 'Size' is {}, not a length", argument.where, space::describe(length));
    return *space::integer_in(length);
  }

  Tensor read_raw(const std::string& name, DType dtype, const Shape& shape) const {
    const fs::path path = path_.parent_path() / name;
    validate(shape);
    const std::int64_t bytes = element_count(shape) * size_of(dtype);
    std::error_code missing;
    if (std::cmp_not_equal(fs::file_size(path, missing), bytes)) {
      reject("{}: {}", path.string(),
             missing ? missing.message() : fmt::format("expected {} bytes, for {}", bytes, describe(dtype, shape)));
    }
    Tensor tensor(dtype, shape);
    if (!std::ifstream(path, std::ios::binary).read(static_cast<char*>(tensor.data()), bytes))
      reject("cannot read {}", path.string());
    return tensor;
  }

  Contents contents_for(const T1Fill& fill, const KernelArgument& argument) const {
    const std::string where = fmt::format("argument '{}'", argument.name);
    if (fill.type == "Constant") return {.formula = expression(space::python_text(fill.value.value_or(0)), where)};
    if (fill.type == "Generator") return {.formula = expression(fill.source, where)};
    if (fill.type == "Random") {
      const double top = space::real_in(fill.value.value_or(0)).value_or(0);
      return top > 0 ? Contents{.range = std::pair(0.0, top)} : Contents();
    }
    if (fill.type != "BinaryRaw") {
      reject("{}: {}: the FillType {} cannot be used; Constant, Random, Generator and BinaryRaw can", path_.string(),
             where, fill.type);
    }
    Shape shape;
    for (const Expression& extent : argument.shape) shape.push_back(std::stoll(extent.text));
    return {read_raw(fill.source, argument.dtype, shape)};
  }

  KernelArgument argument_for(const T1Argument& given, std::size_t position) const {
    using Role = KernelArgument::Role;
    const auto [dtype, lanes] = element_type_of(given);
    KernelArgument argument{given.name.empty() ? fmt::format("#{}", position + 1) : given.name, Role::value, dtype};
    if (given.memory == "Local") {
      if (!given.size) reject("{}: 'Size' is missing", given.where);
      argument.role = Role::local;
      argument.shape = {space::expression_of(*given.size), lanes};
      return argument;
    }
    if (given.memory != "Scalar") {
      const bool some_marked =
          std::ranges::any_of(kernel_.arguments, &T1Argument::output) || !kernel_.references.empty();
      const bool read_only = given.access == "ReadOnly" || given.memory == "Symbol" || given.constant_memory;
      // WriteOnly is no `out`: the file says what the array starts as, and kernels rely on it.
      argument.role = given.output ? Role::inout : read_only ? Role::in : some_marked ? Role::scratch : Role::inout;
      argument.shape = {given.size || given.memory != "Symbol" ? length_of(given) : 1};
      if (lanes > 1) argument.shape.emplace_back(lanes);
    } else if (lanes > 1) {
      reject("{}: a Scalar must be a single number, not {}", given.where, given.type);
    }
    argument.contents = contents_for(given.fill, argument);
    return argument;
  }

  void expect(KernelArgument& target, const T1Reference& reference) const {
    if (reference.fill.type == "Random")
      reject("{}: the reference for '{}' cannot be random", path_.string(), target.name);
    target.role = KernelArgument::Role::inout;
    target.expected = contents_for(reference.fill, target);
    if (!reference.threshold) return;
    const double limit = *reference.threshold;
    target.tolerance = reference.method == "SideBySideRelativeComparison" ? Tolerance{0, limit}
                       : reference.method == "AbsoluteDifference"         ? Tolerance{limit, 0, limit}
                                                                          : Tolerance{limit, 0};
  }

  const T1& t1_;
  const T1Kernel& kernel_;
  fs::path path_;
};

}  // namespace

space::NamedSpace space_of(const T1& t1) {
  space::NamedSpace named{t1.space};
  if (!t1.default_config) return named;
  for (const space::Knob& knob : t1.space.knobs_of(*t1.default_config)) {
    named.defaults.push_back({knob, space::start_of("the T1 file's Default")});
  }
  return named;
}

SourceKernel kernel_of(const T1& t1, const fs::path& path) { return T1Translator(t1, path).translate(); }

}  // namespace tensmith::formats
