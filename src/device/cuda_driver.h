#pragma once

#include <cstddef>
#include <cstdint>

#include "device/library.h"

// The part of CUDA's driver API that Tensmith uses, declared here so that building needs no CUDA toolkit.
namespace tensmith::device::cuda {

using Handle = void*;  // of a context, a module, a function, a stream or an event
using Address = std::uint64_t;

enum class DeviceAttribute : int {
  block_threads = 1,
  block_x,
  block_y,
  block_z,
  grid_x,
  grid_y,
  grid_z,
  multiprocessors = 16,
  major = 75,
  minor,
  shared_bytes = 97,
};
enum class FunctionAttribute : int { dynamic_shared_bytes = 8 };

[[noreturn]] void fail_call(const char* name, int status);

// Calling it fails the job unless the driver reports success.
template <typename... Parameters>
struct Call {
  Call(Library::Symbol symbol) : name(symbol.name), unchecked(symbol) {}

  void operator()(Parameters... arguments) const {
    if (const int status = unchecked(arguments...); status != 0) fail_call(name, status);
  }

  const char* name;
  int (*unchecked)(Parameters...);
};

struct Driver {
  Library library{{"libcuda.so.1"}, "NVIDIA's driver is not installed"};
  Call<unsigned> init = library["cuInit"];
  Call<int*> version = library["cuDriverGetVersion"];
  Call<int, const char**> error_text = library["cuGetErrorString"];

  Call<int*> device_count = library["cuDeviceGetCount"];
  Call<int*, int> device = library["cuDeviceGet"];
  Call<char*, int, int> device_name = library["cuDeviceGetName"];
  Call<std::size_t*, int> device_memory = library["cuDeviceTotalMem_v2"];
  Call<int*, DeviceAttribute, int> device_attribute = library["cuDeviceGetAttribute"];
  Call<Handle*, int> retain_context = library["cuDevicePrimaryCtxRetain"];
  Call<int> release_context = library["cuDevicePrimaryCtxRelease_v2"];
  Call<Handle> push_context = library["cuCtxPushCurrent_v2"];
  Call<Handle*> pop_context = library["cuCtxPopCurrent_v2"];
  Call<Handle> await_stream = library["cuStreamSynchronize"];
  Call<Handle, Handle, unsigned> hold_stream = library["cuStreamWaitEvent"];

  Call<Address*, std::size_t> allocate = library["cuMemAlloc_v2"];
  Call<Address> free = library["cuMemFree_v2"];
  Call<Address, const void*, std::size_t> write = library["cuMemcpyHtoD_v2"];
  Call<void*, Address, std::size_t> read = library["cuMemcpyDtoH_v2"];
  Call<Address, Address, std::size_t, Handle> copy = library["cuMemcpyDtoDAsync_v2"];

  Call<Handle*, const void*> load_module = library["cuModuleLoadData"];
  Call<Handle> unload_module = library["cuModuleUnload"];
  Call<Handle*, Handle, const char*> function = library["cuModuleGetFunction"];
  Call<Address*, std::size_t*, Handle, const char*> variable = library["cuModuleGetGlobal_v2"];
  Call<Handle, FunctionAttribute, int> set_attribute = library["cuFuncSetAttribute"];
  Call<Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Handle, void**, void**> launch =
      library["cuLaunchKernel"];

  Call<Handle*, unsigned> create_event = library["cuEventCreate"];
  Call<Handle> destroy_event = library["cuEventDestroy_v2"];
  Call<Handle, Handle> record = library["cuEventRecord"];
  Call<Handle> await = library["cuEventSynchronize"];
  Call<float*, Handle, Handle> elapsed_ms = library["cuEventElapsedTime"];
};

const Driver& driver();

}  // namespace tensmith::device::cuda
