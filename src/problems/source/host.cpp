#include "problems/source/host.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/ranges.h>
#include <link.h>
#include <unistd.h>

#include <cfenv>
#include <cstring>
#include <iterator>
#include <sstream>

#include "base/descriptor.h"
#include "base/files.h"
#include "base/process.h"
#include "base/stopwatch.h"
#include "problems/guarded_memory.h"

namespace tensmith::problems {
namespace {

namespace fs = std::filesystem;

// Spelled so that they need no header, which a parameter's macro might upset.
std::string c_type_of(DType dtype) {
  if (dtype == boolean) return "unsigned char";
  if (is_integer(dtype)) return fmt::format("__{}INT{}_TYPE__", is_signed(dtype) ? "" : "U", 8 * size_of(dtype));
  return dtype == f64 ? "double" : dtype == f32 ? "float" : dtype == f16 ? "_Float16" : "__bf16";
}

class HostBuffer : public device::Buffer {
 public:
  HostBuffer(GuardedMemory memory, std::span<std::byte> bytes) : memory_(std::move(memory)), bytes_(bytes) {}

  void* data() const { return bytes_.data(); }

  void write(std::size_t offset, std::string_view bytes) override {
    std::memcpy(bytes_.data() + offset, bytes.data(), bytes.size());
  }
  void read(std::size_t offset, std::span<char> bytes) const override {
    std::memcpy(bytes.data(), bytes_.data() + offset, bytes.size());
  }
  void copy_from(const Buffer& other) override {
    std::memcpy(data(), static_cast<const HostBuffer&>(other).data(), bytes_.size());
  }
  std::unique_ptr<Buffer> slice(std::size_t offset, std::size_t bytes) override {
    return std::make_unique<HostBuffer>(memory_, bytes_.subspan(offset, bytes));
  }

 private:
  GuardedMemory memory_;
  std::span<std::byte> bytes_;
};

class HostKernel : public device::Kernel {
 public:
  HostKernel(const fs::path& file, const std::string& entry) : library_(dlopen(file.c_str(), RTLD_NOW), dlclose) {
    // Loading code that was linked with -ffast-math turns subnormals off, which its rivals must not inherit.
    std::fegetenv(&environment_);
    std::fesetenv(FE_DFL_ENV);
    if (!library_) fail("{}", dlerror());
    entry_ = reinterpret_cast<Entry>(dlsym(library_.get(), entry.c_str()));
    if (entry_ == nullptr) fail("{}", dlerror());
    // What it brought along stays loaded: OpenMP's threads are still running in theirs.
    link_map* loaded = nullptr;
    dlinfo(library_.get(), RTLD_DI_LINKMAP, static_cast<void*>(&loaded));
    while ((loaded = loaded->l_next) != nullptr) dlopen(loaded->l_name, RTLD_NOW | RTLD_NOLOAD);
  }

  double run(const device::Launch& launch, std::int64_t times) override {
    std::vector<const void*> pointers;
    for (const device::Argument& argument : launch.arguments) {
      const auto* buffer = std::get_if<const device::Buffer*>(&argument);
      pointers.push_back(buffer != nullptr ? static_cast<const HostBuffer*>(*buffer)->data()
                                           : static_cast<const void*>(std::get<std::string>(argument).data()));
    }
    std::fesetenv(&environment_);
    const double each = nanoseconds_per_call(times, [&] { entry_(pointers.data()); });
    std::fesetenv(FE_DFL_ENV);
    return each * static_cast<double>(times);
  }

 private:
  using Entry = void (*)(const void* const*);

  std::unique_ptr<void, int (*)(void*)> library_;
  Entry entry_ = nullptr;
  std::fenv_t environment_{};
};

class HostDevice : public device::Device {
 public:
  HostDevice(std::vector<std::string> compiler, Language language, const fs::path& scratch)
      : compiler_(std::move(compiler)), language_(language), stem_(scratch / fmt::format("tensmith-{}", getpid())) {}

  const device::Info& info() const override { return info_; }

  device::Binary compile(const device::Source& source) override {
    const std::string input = stem_ + (language_ == Language::c ? ".c" : ".cpp");
    const std::string output = stem_ + ".so";
    replace_file(input, {source.text});
    std::vector<std::string> command = compiler_;
    // Hidden names can be inlined as they would be in a program, and are not mistaken for the C library's.
    command.insert(command.end(), {"-O2", "-pipe", "-shared", "-fPIC", "-fvisibility=hidden", "-o", output, input});
    if (language_ == Language::c) command.emplace_back("-Werror=int-conversion");
    command.append_range(source.options);
    command.emplace_back("-lm");
    const Ending ending = run_to_end(command);
    if (!ending.succeeded)
      fail("{}", ending.output.empty() ? compiler_[0] + " ended by " + ending.cause : ending.output);
    const Descriptor file(open(output.c_str(), O_RDONLY | O_CLOEXEC), "find what the compiler made");
    fs::remove(output);
    return {std::string(MappedFile(file.get()).bytes()), source.entry};
  }

  std::unique_ptr<device::Kernel> load(const device::Binary& binary) override {
    // The loader knows libraries by their paths, so each gets a new one.
    const fs::path file = fmt::format("{}-{}.so", stem_, ++loads_);
    replace_file(file, {binary.code});
    auto kernel = std::make_unique<HostKernel>(file, binary.entry);
    fs::remove(file);
    return kernel;
  }

  std::unique_ptr<device::Buffer> allocate(std::size_t bytes) override {
    const GuardedMemory memory(bytes);
    return std::make_unique<HostBuffer>(memory, memory.bytes().last(bytes));
  }

 private:
  std::vector<std::string> compiler_;
  Language language_;
  std::string stem_;
  std::int64_t loads_ = 0;
  device::Info info_{.id = "cpu", .is_cpu = true};
};

}  // namespace

std::vector<std::string> compiler_command(const Code& code, const fs::path& folder) {
  const bool c = code.language == Language::c;
  const char* usual = std::getenv(c ? "CC" : "CXX");
  std::istringstream text(code.compiler ? code.compiler->text : usual != nullptr ? usual : "");
  std::vector<std::string> command{std::istream_iterator<std::string>(text), {}};
  if (command.empty()) return {c ? "cc" : "c++"};
  if (command[0].contains('/')) command[0] = folder / command[0];
  return command;
}

std::string compiler_version(const Code& code, const fs::path& folder) try {
  std::vector<std::string> command = compiler_command(code, folder);
  command.emplace_back("--version");
  const Ending ending = run_to_end(command);
  if (!ending.succeeded) fail("`{}` ended by {}: {}", fmt::join(command, " "), ending.cause, ending.output);
  return ending.output.substr(0, ending.output.find('\n'));
} catch (const JobError& error) {
  space::reject_at(space::formula_of(code.compiler.value_or(code.function)).place,
                   "{}; install that compiler, or name another with `compiler`", error.what());
}

std::string call_through_entry(const std::string& function, Language language, const std::vector<Slot>& slots) {
  const bool c = language == Language::c;
  std::vector<std::string> arguments;
  for (const Slot& slot : slots) {
    const std::string pointer = fmt::format("tensmith_arguments[{}]", arguments.size());
    if (slot.role == Role::local) continue;
    arguments.push_back(slot.role == Role::value ? fmt::format("*({}*){}", c_type_of(slot.dtype), pointer)
                        : c                      ? pointer
                                                 : fmt::format("TensmithPointer({})", pointer));
  }
  const char* any_pointer = R"(
struct TensmithPointer {
  explicit TensmithPointer(void* tensmith_to) : tensmith_address(tensmith_to) {}
  template <typename Tensmith> operator Tensmith*() const { return static_cast<Tensmith*>(tensmith_address); }
  void* tensmith_address;
};
extern "C")";
  // In parentheses, a misspelt name is an error in C too.
  return fmt::format(R"(
#line 1 "the call of {0}"
{1} __attribute__((visibility("default"))) void {2}(void** tensmith_arguments);
void {2}(void** tensmith_arguments) {{ (void)({0})({3}); }}
)",
                     function, c ? "" : any_pointer, host_entry, fmt::join(arguments, ", "));
}

std::unique_ptr<device::Device> make_host_device(std::vector<std::string> compiler, Language language,
                                                 const fs::path& scratch) {
  return std::make_unique<HostDevice>(std::move(compiler), language, scratch);
}

}  // namespace tensmith::problems
