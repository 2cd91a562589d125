#include "device/device.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>
#include <mutex>

#include "base/error.h"
#include "device/drivers.h"

namespace tensmith::device {
namespace {

struct Api {
  std::string_view name;
  Devices (*find)();
};

constexpr std::array apis = {Api{"cuda", find_cuda_devices}, Api{"opencl", find_opencl_devices}};

}  // namespace

void Kernel::set_variable(const std::string& /*name*/, std::string_view /*bytes*/) { bug("only CUDA has variables"); }

std::unique_ptr<Buffer> Device::borrow(std::uint64_t /*address*/, std::size_t /*bytes*/) {
  reject("only CUDA's memory has addresses, and {} is no CUDA device", info().id);
}

std::vector<Survey> survey() {
  std::vector<Survey> surveys;
  for (const Api& api : apis) {
    Survey& found = surveys.emplace_back(Survey{std::string(api.name)});
    try {
      for (const auto& device : api.find()) found.devices.push_back(device->info());
    } catch (const JobError& error) {
      found.absence = error.what();
    }
  }
  return surveys;
}

std::unique_ptr<Device> open(std::string_view id) try {
  const auto* api = std::ranges::find(apis, id.substr(0, id.find(':')), &Api::name);
  if (api == apis.end()) fail("choose cuda[:N] or opencl[:N]");
  Devices devices = api->find();
  for (auto& device : devices) {
    if (id == api->name || id == device->info().id) return std::move(device);
  }
  fail("the last one is {}", devices.back()->info().id);
} catch (const JobError& error) {
  reject("there is no device '{}': {}", id, error.what());
}

// Drivers may be gone by the time that a static object is destroyed.
Device& shared(std::string_view id) {
  static std::mutex mutex;
  static auto* const opened = new std::map<std::string, std::unique_ptr<Device>>;
  const std::scoped_lock lock(mutex);
  const std::string numbered = fmt::format("{}{}", id, id == "cuda" || id == "opencl" ? ":0" : "");
  if (!opened->contains(numbered)) opened->emplace(numbered, open(id));
  return *opened->at(numbered);
}

Target target_of(std::string_view id) {
  constexpr std::int64_t most_static_shared_bytes = 48 << 10;
  if (id.empty() || id == "cpu") return host_target();
  const Info& info = shared(id).info();
  if (!info.rounds_correctly && std::getenv("TENSMITH_ACCEPT_INEXACT") == nullptr) {
    reject(
        "{} flushes subnormals, or does not round division and square roots correctly. Set TENSMITH_ACCEPT_INEXACT=1 "
        "to use it all the same",
        info.name);
  }
  const bool is_cuda = info.architecture != 0;
  return {.isa = is_cuda ? Isa::cuda : Isa::opencl,
          .model = info.name,
          .gpu = {info.id, info.architecture, info.units, is_cuda ? 32 : 1,
                  std::min(info.limits.block_threads, info.limits.block.x),
                  std::min(info.limits.shared_bytes, most_static_shared_bytes), info.has_f64, info.rounds_correctly,
                  info.is_cpu, info.driver}};
}

}  // namespace tensmith::device
