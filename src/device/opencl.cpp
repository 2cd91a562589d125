#include <fmt/ranges.h>

#include <array>
#include <mutex>

#include "base/bytes.h"
#include "device/drivers.h"
#include "device/opencl_loader.h"

namespace tensmith::device {
namespace opencl {
namespace {

template <typename Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cl_int (*)(Handle)>;

// For the calls that give an object, and their status through a last argument.
template <typename Handle>
Owned<Handle> create(std::string_view action, cl_int (*release)(Handle), const auto& call, auto... arguments) {
  cl_int status = CL_SUCCESS;
  Owned<Handle> object(call(arguments..., &status), release);
  check(status, action);
  return object;
}

// For the clGet*Info calls: a value of fixed size, and a string or an array.
template <typename Value>
Value ask(const auto& call, auto... arguments) {
  Value value{};
  check(call(arguments..., sizeof value, &value, nullptr), "query the driver");
  return value;
}

template <typename Item>
std::vector<Item> ask_all(const auto& call, auto... arguments) {
  std::size_t bytes = 0;
  check(call(arguments..., 0, nullptr, &bytes), "query the driver");
  std::vector<Item> items(bytes / sizeof(Item) + 1);
  check(call(arguments..., bytes, items.data(), nullptr), "query the driver");
  return items;
}

std::string ask_text(const auto& call, auto... arguments) { return ask_all<char>(call, arguments...).data(); }

class OpenClBuffer : public Buffer {
 public:
  OpenClBuffer(cl_command_queue queue, Owned<cl_mem> memory, std::size_t bytes)
      : queue_(queue), memory_(std::move(memory)), bytes_(bytes) {}

  cl_mem handle() const { return memory_.get(); }

  void write(std::size_t offset, std::string_view bytes) override {
    check(loader().write(queue_, handle(), CL_TRUE, offset, bytes.size(), bytes.data(), 0, nullptr, nullptr),
          "write a buffer");
  }
  void read(std::size_t offset, std::span<char> bytes) const override {
    check(loader().read(queue_, handle(), CL_TRUE, offset, bytes.size(), bytes.data(), 0, nullptr, nullptr),
          "read a buffer");
  }
  void copy_from(const Buffer& other) override {
    cl_mem source = static_cast<const OpenClBuffer&>(other).handle();
    check(loader().copy(queue_, source, handle(), 0, 0, bytes_, 0, nullptr, nullptr), "copy a buffer");
  }
  std::unique_ptr<Buffer> slice(std::size_t offset, std::size_t bytes) override {
    const cl_buffer_region region{offset, bytes};
    return std::make_unique<OpenClBuffer>(queue_,
                                          create("divide a buffer", loader().release_buffer, loader().create_slice,
                                                 handle(), CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION, &region),
                                          bytes);
  }

 private:
  cl_command_queue queue_;
  Owned<cl_mem> memory_;
  std::size_t bytes_;
};

class OpenClKernel : public Kernel {
 public:
  OpenClKernel(cl_command_queue queue, cl_program program, const std::string& entry)
      : queue_(queue),
        kernel_(create("find " + entry, loader().release_kernel, loader().create_kernel, program, entry.c_str())) {}

  double run(const Launch& launch, std::int64_t times) override {
    const Loader& api = loader();
    set_arguments(launch.arguments);
    std::vector<Owned<cl_event>> events;
    for (; times > 0; --times) {
      cl_event event = nullptr;
      enqueue(launch, &event);
      events.emplace_back(event, api.release_event);
    }
    check(api.finish(queue_), "finish the kernel");
    cl_ulong nanoseconds = 0;
    for (const Owned<cl_event>& event : events) {
      nanoseconds += ask<cl_ulong>(api.event_time, event.get(), CL_PROFILING_COMMAND_END) -
                     ask<cl_ulong>(api.event_time, event.get(), CL_PROFILING_COMMAND_START);
    }
    return static_cast<double>(nanoseconds);
  }

  void start(const Launch& launch) override {
    set_arguments(launch.arguments);
    enqueue(launch, nullptr);
  }

 private:
  void enqueue(const Launch& launch, cl_event* event) {
    const auto sizes = [](auto... size) { return std::array{static_cast<std::size_t>(size)...}; };
    const auto& [grid, block, shared_bytes, arguments] = launch;
    const auto local = sizes(block.x, block.y, block.z);
    const auto global = sizes(grid.x * block.x, grid.y * block.y, grid.z * block.z);
    check(loader().launch(queue_, kernel_.get(), 3, nullptr, global.data(), local.data(), 0, nullptr, event), "launch");
  }

  void set_arguments(const std::vector<Argument>& arguments) {
    const auto expected = ask<cl_uint>(loader().kernel_info, kernel_.get(), CL_KERNEL_NUM_ARGS);
    if (expected != arguments.size()) fail("the kernel takes {} arguments, not {}", expected, arguments.size());
    for (cl_uint i = 0; i < expected; ++i) {
      const auto set = [&](std::size_t bytes, const void* value) {
        check(loader().set_argument(kernel_.get(), i, bytes, value), fmt::format("pass argument {}", i + 1));
      };
      if (const auto* buffer = std::get_if<const Buffer*>(&arguments[i])) {
        cl_mem handle = static_cast<const OpenClBuffer*>(*buffer)->handle();
        set(sizeof(cl_mem), static_cast<const void*>(&handle));
      } else if (const auto* value = std::get_if<std::string>(&arguments[i])) {
        set(value->size(), value->data());
      } else {
        set(std::get<LocalMemory>(arguments[i]).bytes, nullptr);
      }
    }
  }

  cl_command_queue queue_;
  Owned<cl_kernel> kernel_;
};

Info info_of(cl_device_id device, std::size_t number) {
  constexpr cl_device_fp_config exact = CL_FP_DENORM | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
  const auto get = loader().device_info;
  const auto block = ask_all<std::int64_t>(get, device, CL_DEVICE_MAX_WORK_ITEM_SIZES);
  return {.id = fmt::format("opencl:{}", number),
          .name = fmt::format("{} (OpenCL, {} units)", ask_text(get, device, CL_DEVICE_NAME),
                              ask<cl_uint>(get, device, CL_DEVICE_MAX_COMPUTE_UNITS)),
          .driver = "driver " + ask_text(get, device, CL_DRIVER_VERSION),
          .is_cpu = (ask<cl_device_type>(get, device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0,
          .memory_bytes = ask<std::int64_t>(get, device, CL_DEVICE_GLOBAL_MEM_SIZE),
          .limits = {ask<std::int64_t>(get, device, CL_DEVICE_MAX_WORK_GROUP_SIZE),
                     {block.at(0), block.at(1), block.at(2)},
                     {INT32_MAX, INT32_MAX, INT32_MAX},
                     ask<std::int64_t>(get, device, CL_DEVICE_LOCAL_MEM_SIZE)},
          .units = ask<cl_int>(get, device, CL_DEVICE_MAX_COMPUTE_UNITS),
          .has_f64 = ask_text(get, device, CL_DEVICE_EXTENSIONS).contains("cl_khr_fp64"),
          .rounds_correctly = (ask<cl_device_fp_config>(get, device, CL_DEVICE_SINGLE_FP_CONFIG) & exact) == exact};
}

class OpenClDevice : public Device {
 public:
  OpenClDevice(cl_device_id device, std::size_t number) : device_(device), info_(info_of(device, number)) {}

  const Info& info() const override { return info_; }

  // On a CPU the source stands in for the binary. Asking PoCL for one compiles code that no launch would use, while its
  // own cache makes a second build quick.
  Binary compile(const Source& source) override {
    const std::scoped_lock lock(mutex_);
    cl_program program = build_from(source);
    if (info_.is_cpu) return {pack(source), source.entry};
    std::string code(ask<std::size_t>(loader().program_info, program, CL_PROGRAM_BINARY_SIZES), '\0');
    char* start = code.data();
    check(loader().program_info(program, CL_PROGRAM_BINARIES, sizeof start, static_cast<void*>(&start), nullptr),
          "fetch the compiled kernel");
    return {code, source.entry};
  }

  std::unique_ptr<Kernel> load(const Binary& binary) override {
    const std::scoped_lock lock(mutex_);
    if (std::string_view packed = binary.code; info_.is_cpu) {
      return std::make_unique<OpenClKernel>(queue(), build_from(unpack<Source>(packed)), binary.entry);
    }
    const std::size_t bytes = binary.code.size();
    const auto* code = reinterpret_cast<const unsigned char*>(binary.code.data());
    const auto program = create("load a kernel", loader().release_program, loader().program_from_binary, context(), 1,
                                &device_, &bytes, &code, nullptr);
    build(program.get(), "");
    return std::make_unique<OpenClKernel>(queue(), program.get(), binary.entry);
  }

  std::unique_ptr<Buffer> allocate(std::size_t bytes) override {
    const std::scoped_lock lock(mutex_);
    return std::make_unique<OpenClBuffer>(queue(),
                                          create(fmt::format("allocate {} bytes", bytes), loader().release_buffer,
                                                 loader().create_buffer, context(), CL_MEM_READ_WRITE, bytes, nullptr),
                                          bytes);
  }

  void finish() override {
    const std::scoped_lock lock(mutex_);
    check(loader().finish(queue()), "finish the kernel");
  }

 private:
  // The program lasts until another is built.
  cl_program build_from(const Source& source) {
    if (pack(source) == latest_source_) return latest_.get();
    const char* text = source.text.c_str();
    auto program =
        create("compile", loader().release_program, loader().program_from_source, context(), 1, &text, nullptr);
    build(program.get(), fmt::format("{}", fmt::join(source.options, " ")));
    latest_source_ = pack(source);
    latest_ = std::move(program);
    return latest_.get();
  }

  void build(cl_program program, const std::string& options) const {
    const cl_int status = loader().build(program, 1, &device_, options.c_str(), nullptr, nullptr);
    if (status == CL_BUILD_PROGRAM_FAILURE) {
      fail("{}", ask_text(loader().build_info, program, device_, CL_PROGRAM_BUILD_LOG));
    }
    check(status, fmt::format("compile with '{}'", options));
  }

  cl_context context() {
    if (!context_) {
      context_ = create("start the device", loader().release_context, loader().create_context, nullptr, 1, &device_,
                        nullptr, nullptr);
    }
    return context_.get();
  }

  cl_command_queue queue() {
    if (!queue_) {
      queue_ = create("start the device", loader().release_queue, loader().create_queue, context(), device_,
                      CL_QUEUE_PROFILING_ENABLE);
    }
    return queue_.get();
  }

  cl_device_id device_;
  Info info_;
  std::mutex mutex_;
  Owned<cl_context> context_{nullptr, nullptr};
  Owned<cl_command_queue> queue_{nullptr, nullptr};
  Owned<cl_program> latest_{nullptr, nullptr};
  std::string latest_source_;
};

// For clGetPlatformIDs and clGetDeviceIDs, which call it an error to find none.
template <typename Handle>
std::vector<Handle> list(const auto& call, auto... arguments) {
  cl_uint count = 0;
  if (call(arguments..., 0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<Handle> handles(count);
  check(call(arguments..., count, handles.data(), nullptr), "list the devices");
  return handles;
}

}  // namespace
}  // namespace opencl

Devices find_opencl_devices() {
  using namespace opencl;
  Devices devices;
  for (const cl_device_type type : {CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_ACCELERATOR, CL_DEVICE_TYPE_CPU}) {
    for (cl_platform_id platform : list<cl_platform_id>(loader().platforms)) {
      for (cl_device_id device : list<cl_device_id>(loader().devices, platform, type)) {
        devices.push_back(std::make_unique<OpenClDevice>(device, devices.size()));
      }
    }
  }
  if (devices.empty()) fail("no OpenCL driver reports a device; PoCL is one that runs on the CPU");
  return devices;
}

}  // namespace tensmith::device
