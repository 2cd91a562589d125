#include <array>
#include <bit>
#include <mutex>

#include "device/cuda_driver.h"
#include "device/drivers.h"
#include "device/nvrtc.h"

namespace tensmith::device {
namespace cuda {

const Driver& driver() {
  static const Driver loaded;
  return loaded;
}

void fail_call(const char* name, int status) {
  const char* text = nullptr;
  driver().error_text.unchecked(status, &text);
  fail("{} (CUDA error {} from {})", text != nullptr ? text : "an unknown error", status, name);
}

namespace {

// Makes a context this thread's for a while. Other libraries in the process keep theirs.
class Current {
 public:
  explicit Current(Handle context) : entered_(driver().push_context.unchecked(context) == 0) {}
  Current(const Current&) = delete;
  Current& operator=(const Current&) = delete;
  ~Current() {
    if (Handle left = nullptr; entered_) driver().pop_context.unchecked(&left);
  }

 private:
  bool entered_;
};

// Releasing reports nothing: once a kernel has faulted, every call in its process fails.
using Owned = std::shared_ptr<void>;

Owned owned(Handle context, const Call<Handle>& release, const auto& create, auto... arguments) {
  const Current current(context);
  Handle handle = nullptr;
  create(&handle, arguments...);
  return {handle, [context, let_go = release.unchecked](Handle held) {
            const Current again(context);
            let_go(held);
          }};
}

Owned new_event(Handle context) { return owned(context, driver().destroy_event, driver().create_event, 0); }

class CudaBuffer : public Buffer {
 public:
  CudaBuffer(Handle context, std::size_t bytes) : context_(context), bytes_(bytes), owns_(true) {
    constexpr int out_of_memory = 2;
    const Current current(context_);
    const int status = driver().allocate.unchecked(&address_, bytes);
    if (status == out_of_memory) fail("cannot allocate {} bytes: the device has too little memory", bytes);
    if (status != 0) fail_call(driver().allocate.name, status);
  }
  CudaBuffer(Handle context, Address address, std::size_t bytes)
      : context_(context), address_(address), bytes_(bytes) {}
  CudaBuffer(const CudaBuffer&) = delete;
  CudaBuffer& operator=(const CudaBuffer&) = delete;
  ~CudaBuffer() override {
    if (!owns_) return;
    const Current current(context_);
    driver().free.unchecked(address_);
  }

  Address address() const override { return address_; }
  const void* as_argument() const { return &address_; }

  void write(std::size_t offset, std::string_view bytes) override {
    const Current current(context_);
    driver().write(address_ + offset, bytes.data(), bytes.size());
  }
  void read(std::size_t offset, std::span<char> bytes) const override {
    const Current current(context_);
    driver().read(bytes.data(), address_ + offset, bytes.size());
  }
  void copy_from(const Buffer& other) override {
    const Current current(context_);
    driver().copy(address_, other.address(), bytes_, nullptr);
  }
  std::unique_ptr<Buffer> slice(std::size_t offset, std::size_t bytes) override {
    return std::make_unique<CudaBuffer>(context_, address_ + offset, bytes);
  }

 private:
  Handle context_;
  Address address_ = 0;
  std::size_t bytes_;
  bool owns_ = false;
};

class CudaKernel : public Kernel {
 public:
  CudaKernel(Handle context, const Binary& binary)
      : context_(context), module_(owned(context, driver().unload_module, driver().load_module, binary.code.c_str())) {
    const Current current(context_);
    driver().function(&function_, module_.get(), binary.entry.c_str());
  }

  void set_variable(const std::string& name, std::string_view bytes) override {
    const Current current(context_);
    Address address = 0;
    std::size_t room = 0;
    if (driver().variable.unchecked(&address, &room, module_.get(), name.c_str()) != 0) {
      fail("the source has no __constant__ variable called '{}'", name);
    }
    if (bytes.size() > room) fail("'{}' has room for {} bytes, not {}", name, room, bytes.size());
    driver().write(address, bytes.data(), bytes.size());
  }

  double run(const Launch& launch, std::int64_t times) override {
    const Driver& api = driver();
    const Current current(context_);
    api.record(start_.get(), nullptr);
    repeat(launch, times);
    api.record(end_.get(), nullptr);
    api.await(end_.get());
    float milliseconds = 0;
    api.elapsed_ms(&milliseconds, start_.get(), end_.get());
    return 1e6 * milliseconds;
  }

  void start(const Launch& launch) override {
    const Current current(context_);
    repeat(launch, 1);
  }

 private:
  void repeat(const Launch& launch, std::int64_t times) {
    const auto& [grid, block, shared_bytes, arguments] = launch;
    std::vector<const void*> values;
    for (const Argument& argument : arguments) {
      const auto* buffer = std::get_if<const Buffer*>(&argument);
      values.push_back(buffer != nullptr ? static_cast<const CudaBuffer*>(*buffer)->as_argument()
                                         : std::get<std::string>(argument).data());
    }
    // More than 48 KiB has to be asked for.
    if (shared_bytes > allowed_shared_bytes_) {
      driver().set_attribute(function_, FunctionAttribute::dynamic_shared_bytes, shared_bytes);
      allowed_shared_bytes_ = shared_bytes;
    }
    for (; times > 0; --times) {
      driver().launch(function_, grid.x, grid.y, grid.z, block.x, block.y, block.z, shared_bytes, nullptr,
                      const_cast<void**>(values.data()), nullptr);
    }
  }

  Handle context_;
  Owned module_;
  Owned start_ = new_event(context_);
  Owned end_ = new_event(context_);
  Handle function_ = nullptr;
  std::int64_t allowed_shared_bytes_ = 0;
};

class CudaDevice : public Device {
 public:
  explicit CudaDevice(int ordinal) {
    using enum DeviceAttribute;
    driver().device(&device_, ordinal);
    std::array<char, 256> name{};
    driver().device_name(name.data(), name.size() - 1, device_);
    std::size_t memory = 0;
    driver().device_memory(&memory, device_);
    int version = 0;
    driver().version(&version);
    architecture_ = 10 * get(major) + get(minor);
    info_ = {.id = fmt::format("cuda:{}", ordinal),
             .name = fmt::format("{} (sm_{}, {} units)", name.data(), architecture_, get(multiprocessors)),
             .driver = fmt::format("CUDA {}.{}, {}", version / 1000, version % 1000 / 10, nvrtc_version()),
             .memory_bytes = static_cast<std::int64_t>(memory),
             .limits = {get(block_threads),
                        {get(block_x), get(block_y), get(block_z)},
                        {get(grid_x), get(grid_y), get(grid_z)},
                        get(shared_bytes)},
             .units = get(multiprocessors),
             .architecture = architecture_};
  }
  CudaDevice(const CudaDevice&) = delete;
  CudaDevice& operator=(const CudaDevice&) = delete;
  ~CudaDevice() override {
    if (context_ != nullptr) driver().release_context.unchecked(device_);
  }

  const Info& info() const override { return info_; }

  Binary compile(const Source& source) override { return compile_cuda(source, architecture_); }

  std::unique_ptr<Kernel> load(const Binary& binary) override {
    return std::make_unique<CudaKernel>(context(), binary);
  }
  std::unique_ptr<Buffer> allocate(std::size_t bytes) override {
    return std::make_unique<CudaBuffer>(context(), bytes);
  }
  std::unique_ptr<Buffer> borrow(std::uint64_t address, std::size_t bytes) override {
    return std::make_unique<CudaBuffer>(context(), address, bytes);
  }

  void finish() override {
    const Current current(context());
    driver().await_stream(nullptr);
  }

  void precede(std::uintptr_t stream) override {
    const Current current(context());
    const Owned done = new_event(context());
    driver().record(done.get(), nullptr);
    driver().hold_stream(std::bit_cast<Handle>(stream), done.get(), 0);
  }

 private:
  int get(DeviceAttribute attribute) const {
    int value = 0;
    driver().device_attribute(&value, attribute, device_);
    return value;
  }

  // A context takes time and device memory, and a process that only compiles needs none.
  Handle context() {
    std::call_once(started_, [&] { driver().retain_context(&context_, device_); });
    return context_;
  }

  int device_ = 0;
  int architecture_ = 0;
  Info info_;
  std::once_flag started_;
  Handle context_ = nullptr;
};

}  // namespace
}  // namespace cuda

Devices find_cuda_devices() {
  cuda::driver().init(0);
  int count = 0;
  cuda::driver().device_count(&count);
  if (count == 0) fail("NVIDIA's driver reports no GPU");
  Devices devices;
  for (int ordinal = 0; ordinal < count; ++ordinal) devices.push_back(std::make_unique<cuda::CudaDevice>(ordinal));
  return devices;
}

}  // namespace tensmith::device
