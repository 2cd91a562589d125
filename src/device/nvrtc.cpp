#include "device/nvrtc.h"

#include <algorithm>
#include <cstdlib>

#include "device/library.h"

namespace tensmith::device {
namespace {

std::vector<std::string> nvrtc_names() {
  std::vector<std::string> names;
  if (const char* home = std::getenv("CUDA_HOME")) names.push_back(fmt::format("{}/lib64/libnvrtc.so", home));
  names.insert(names.end(), {"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so", "/usr/local/cuda/lib64/libnvrtc.so"});
  return names;
}

// Declared here so that building needs no CUDA toolkit.
struct Nvrtc {
  using Program = void*;

  Library library{nvrtc_names(), "NVRTC is not installed; set CUDA_HOME, or add its folder to LD_LIBRARY_PATH"};
  int (*version)(int*, int*) = library["nvrtcVersion"];
  const char* (*error_text)(int) = library["nvrtcGetErrorString"];
  int (*create)(Program*, const char*, const char*, int, const char**, const char**) = library["nvrtcCreateProgram"];
  int (*destroy)(Program*) = library["nvrtcDestroyProgram"];
  int (*add_name)(Program, const char*) = library["nvrtcAddNameExpression"];
  int (*compile)(Program, int, const char* const*) = library["nvrtcCompileProgram"];
  int (*lowered_name)(Program, const char*, const char**) = library["nvrtcGetLoweredName"];

  void check(int status) const {
    if (status != 0) fail("NVRTC: {}", error_text(status));
  }

  // `part` is "ProgramLog", "PTX" or "CUBIN".
  std::string get(Program program, std::string_view part) const {
    int (*const get_size)(Program, std::size_t*) = library[fmt::format("nvrtcGet{}Size", part).c_str()];
    int (*const get_bytes)(Program, char*) = library[fmt::format("nvrtcGet{}", part).c_str()];
    std::size_t size = 0;
    check(get_size(program, &size));
    std::string bytes(size, '\0');
    if (size > 0) check(get_bytes(program, bytes.data()));
    return bytes;
  }
};

const Nvrtc& nvrtc() {
  static const Nvrtc loaded;
  return loaded;
}

// From ".entry NAME(.param .u64 .ptr .align 1 a, .param .align 4 .b8 b[12])".
std::vector<std::int64_t> parameter_bytes_in(const std::string& ptx, const std::string& entry) {
  const std::size_t open = ptx.find(fmt::format(".entry {}(", entry));
  if (open == std::string::npos) fail("{} is not a __global__ function", entry);
  const std::string list = ptx.substr(open, ptx.find(')', open) - open);
  std::vector<std::int64_t> sizes;
  for (std::size_t at = list.find(".param "); at != std::string::npos; at = list.find(".param ", at + 1)) {
    const std::string parameter = list.substr(at, list.find(',', at) - at);
    std::size_t type = 0;
    while (!std::string_view("bfsu").contains(parameter.at(type + 1))) {
      type = parameter.find('.', type + 1);
    }
    const std::size_t bracket = parameter.find('[');
    sizes.push_back(std::stoll(parameter.substr(type + 2)) / 8 *
                    (bracket == std::string::npos ? 1 : std::stoll(parameter.substr(bracket + 1))));
  }
  return sizes;
}

std::vector<std::string> nvrtc_options(std::vector<std::string> options, int architecture) {
  const auto names_one = [](const std::string& option) {
    return option.starts_with("-arch") || option.starts_with("--gpu-architecture");
  };
  if (std::ranges::none_of(options, names_one)) options.push_back(fmt::format("-arch=sm_{}", architecture));
  // NVRTC does not know where its own toolkit's headers are, such as cuda_fp16.h.
  const std::filesystem::path headers = nvrtc().library.folder_of("nvrtcVersion") / "../include";
  for (const std::filesystem::path& folder : {headers, headers / "cccl"}) options.push_back("-I" + folder.string());
  return options;
}

}  // namespace

std::string nvrtc_version() {
  int major = 0;
  int minor = 0;
  nvrtc().check(nvrtc().version(&major, &minor));
  return fmt::format("NVRTC {}.{}", major, minor);
}

Binary compile_cuda(const Source& source, int architecture) {
  const Nvrtc& api = nvrtc();
  Nvrtc::Program program = nullptr;
  api.check(api.create(&program, source.text.c_str(), "kernel.cu", 0, nullptr, nullptr));
  const std::unique_ptr<Nvrtc::Program, decltype(api.destroy)> owner(&program, api.destroy);
  api.check(api.add_name(program, source.entry.c_str()));

  const std::vector<std::string> options = nvrtc_options(source.options, architecture);
  std::vector<const char*> words;
  std::ranges::transform(options, std::back_inserter(words), &std::string::c_str);
  if (const int status = api.compile(program, static_cast<int>(words.size()), words.data()); status != 0) {
    const std::string log = api.get(program, "ProgramLog");
    fail("{}", log.size() > 1 ? log.c_str() : api.error_text(status));
  }

  const char* entry = nullptr;
  api.check(api.lowered_name(program, source.entry.c_str(), &entry));
  const std::string ptx = api.get(program, "PTX");
  const std::string cubin = api.get(program, "CUBIN");
  // A virtual architecture, such as compute_80, leaves the last step to the driver.
  return {cubin.empty() ? ptx : cubin, entry, parameter_bytes_in(ptx, entry)};
}

}  // namespace tensmith::device
