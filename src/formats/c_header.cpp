#include "formats/c_header.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "base/shape.h"

namespace tensmith::formats {
namespace {

constexpr const char* c_preamble = R"({1} Link with lib{0}.a and libm. */
#ifndef TENSMITH_LIBRARY_{0}
#define TENSMITH_LIBRARY_{0}

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {{
#endif

#ifndef TENSMITH_C_INTERFACE
#define TENSMITH_C_INTERFACE
/* Each function comes as a pair. Call NAME_prepare once on a workspace of NAME_WORKSPACE_BYTES, at any address, and then
 * NAME_run as often as you like. A workspace serves one call at a time, and must stay where and as it is in between.
 * Outputs may overlap neither the inputs nor each other. Neither call allocates, locks or enters the kernel. */
enum tensmith_status {{ TENSMITH_OK, TENSMITH_INDEX_OUT_OF_RANGE, TENSMITH_CPU_UNSUPPORTED, TENSMITH_NOT_PREPARED }};

/* `run` calls task(context, i) for each i below `count`, on any threads, and returns when all are done. Put this first
 * in a struct of your own to reach your data through `self`. With NULL in its place, the calling thread does all. */
typedef struct tensmith_parallel_for {{
  void (*run)(const struct tensmith_parallel_for* self, void (*task)(void* context, size_t i), void* context, size_t count);
}} tensmith_parallel_for;
#endif
)";

// Half-precision numbers are their bits, and complex ones are pairs.
std::string c_element_of(DType dtype) {
  const std::string_view name = name_of(dtype);
  if (name == "f32" || name == "c64") return "float";
  if (name == "f64" || name == "c128") return "double";
  return fmt::format("{}int{}_t", is_signed(dtype) ? "" : "u", 8 * size_of(dtype));
}

std::string upper_case(std::string text) {
  for (char& letter : text) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  return text;
}

// Nothing in it can end a comment, start one or continue a line.
std::string as_comment(std::string text) {
  const auto is_unsafe = [](char letter) {
    return letter < ' ' || letter > '~' || letter == '*' || letter == '\\' || letter == '?';
  };
  std::ranges::replace_if(text, is_unsafe, '_');
  return text;
}

std::string declarations_of(const CFunction& function) {
  std::string parameters;
  std::set<std::string> taken;
  const auto add = [&](const Port& port, bool input) {
    // The prefix keeps keywords and macros out.
    std::string name = (input ? "in_" : "out_") + c_word(port.name);
    while (!taken.insert(name).second) name += "_";
    const bool usual = same_layout(port.shape, port.strides, dense_strides(port.shape));
    parameters += fmt::format("    {}{}* {}, /* {}{} */\n", input ? "const " : "", c_element_of(port.dtype), name,
                              describe(port.dtype, port.shape),
                              usual ? "" : fmt::format(", strides [{}]", fmt::join(port.strides, ", ")));
  };
  for (const Port& port : function.inputs) add(port, true);
  for (const Port& port : function.outputs) add(port, false);
  return fmt::format(
      R"(
/* {0} */
#define {1}_WORKSPACE_BYTES {2}
int {3}_prepare(void* workspace);
int {3}_run(
{4}    void* workspace, const tensmith_parallel_for* parallel);
)",
      as_comment(function.summary) + (function.in_place ? "; the output may start where the input does" : ""),
      upper_case(function.name), function.workspace_bytes, function.name, parameters);
}

}  // namespace

std::string c_word(std::string_view text) {
  std::string word(text);
  std::ranges::replace_if(word, [](unsigned char letter) { return letter > 'z' || std::isalnum(letter) == 0; }, '_');
  return word;
}

std::string c_header(const std::string& library, const std::vector<CFunction>& functions) {
  std::string text = fmt::format(fmt::runtime(c_preamble), library, c_header_mark);
  for (const CFunction& function : functions) text += declarations_of(function);
  return text + "\n#ifdef __cplusplus\n}\n#endif\n#endif\n";
}

}  // namespace tensmith::formats
