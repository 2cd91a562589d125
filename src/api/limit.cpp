#include "api/limit.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <set>

#include "backend/cpu.h"
#include "base/memory.h"
#include "base/shape.h"
#include "base/stopwatch.h"
#include "ir/builder.h"
#include "runtime/kernel.h"
#include "runtime/thread_pool.h"
#include "tune/device_lock.h"
#include "tune/search.h"

namespace tensmith::api {
namespace {

struct Work {
  double operations = 0;
  DType dtype = f32;  // of the operations
  std::int64_t bytes_read = 0;
  std::int64_t bytes_written = 0;
};

Work work_of(const Planned& planned) {
  Work work;
  const runtime::Executable& program = planned.plan.executable;
  for (const runtime::Launch& launch : program.launches) {
    const graph::Graph& kernel = planned.plan.kernels[launch.kernel];
    for (const graph::Node& node : kernel.nodes) {
      if (is_transform(node.op)) {
        // By convention 5 n log2(n), whatever the method, and half that for real data.
        const graph::Node& operand = kernel[node.operands[0]];
        const auto n = static_cast<double>(std::max(node.shape[node.axes[0]], operand.shape[node.axes[0]]));
        const auto elements = static_cast<double>(std::max(element_count(node.shape), element_count(operand.shape)));
        work.operations += (node.dtype == operand.dtype ? 5 : 2.5) * elements * std::log2(n);
        work.dtype = part_of(node.dtype);
      }
      if (node.op != graph::Op::contract || !is_float(node.dtype)) continue;
      work.operations += 2 * static_cast<double>(element_count(node.shape) * kernel[node.operands[0]].shape.back());
      work.dtype = node.dtype;
    }
  }
  const auto bytes = [](DType dtype, const Shape& shape, const Strides& strides) {
    return std::min(element_count(shape), footprint(shape, strides).size()) * size_of(dtype);
  };
  for (const Port& port : program.inputs) work.bytes_read += bytes(port.dtype, port.shape, port.strides);
  for (const Tensor& tensor : program.constants)
    work.bytes_read += bytes(tensor.dtype(), tensor.shape(), tensor.strides());
  for (const Port& port : program.outputs) work.bytes_written += bytes(port.dtype, port.shape, port.strides);
  return work;
}

// A kernel that does `work` operations or moves `work` bytes, in its scratch memory alone.
struct Yardstick {
  ir::Module module;
  double work = 0;
};

// Independent chains of multiply-adds, enough of them to hide the latency.
Yardstick multiply_adds(const Target& target, int threads, DType dtype) {
  constexpr int chains = 12;
  constexpr int steps = 20'000;
  const int lanes = target.vector_bytes / size_of(dtype);
  Yardstick stick{.work = 2.0 * chains * steps * lanes * threads};
  const ir::Buffer memory = stick.module.add_scratch(dtype, std::int64_t{threads} * chains * lanes);
  ir::Builder b(target, threads);
  const auto place = [&](int chain) { return (b.task() * chains + chain) * lanes; };
  ir::Values sums;
  for (int chain = 0; chain < chains; ++chain) sums.push_back(b.load(memory, place(chain), lanes));
  sums = b.fold(0, steps, 1, sums, [&](ir::Value /*step*/, ir::Values values) {
    for (ir::Value& value : values) value = b.fma(value, 0.5, 1.0);
    return values;
  });
  for (int chain = 0; chain < chains; ++chain) b.store(memory, place(chain), sums[chain]);
  stick.module.steps.push_back(b.finish());
  return stick;
}

// Reads and writes about as many bytes as `work` does, each as one stream, with next to no arithmetic.
Yardstick plain_copy(const Target& target, int threads, const Work& work, bool past_the_caches) {
  // Vectors in one step. Any size far past the caches goes at one speed.
  constexpr int vectors = 12;
  constexpr int chains = 4;
  const std::int64_t wanted = work.bytes_read + work.bytes_written;
  const std::int64_t bytes = std::min(wanted, std::max<std::int64_t>(32 * target.l3_bytes, 256 << 20));
  const auto loads = static_cast<int>((work.bytes_read * vectors + wanted / 2) / wanted);
  const int stores = vectors - loads;
  const int lanes = target.vector_bytes / size_of(u32);
  const std::int64_t steps = ceil_div(bytes, std::int64_t{vectors} * target.vector_bytes * threads);

  Yardstick stick{.work = static_cast<double>(steps * threads * vectors * target.vector_bytes)};
  const ir::Buffer from = stick.module.add_scratch(u32, steps * threads * loads * lanes);
  const ir::Buffer to = stick.module.add_scratch(u32, steps * threads * stores * lanes);
  const ir::Buffer sink = stick.module.add_scratch(u32, std::int64_t{threads} * lanes);
  ir::Builder b(target, threads);
  const ir::Value first = b.task() * steps;
  const ir::Values start(chains, b.ramp({u32, lanes}));
  const ir::Values total = b.fold(first, first + steps, 1, start, [&](ir::Value step, ir::Values mixed) {
    for (int i = 0; i < loads; ++i)
      mixed[i % chains] = mixed[i % chains] + b.load(from, (step * loads + i) * lanes, lanes);
    for (int i = 0; i < stores; ++i) {
      const ir::Value at = (step * stores + i) * lanes;
      past_the_caches ? b.stream(to, at, mixed[0]) : b.store(to, at, mixed[0]);
    }
    return mixed;
  });
  b.store(sink, b.task() * lanes, total[0] + total[1] + total[2] + total[3]);
  stick.module.steps.push_back(b.finish());
  return stick;
}

// The best of a few samples: it is a limit, and noise only slows it.
double rate_of(const Yardstick& stick, const Planned& planned) {
  const runtime::Kernel kernel(backend::object_code(stick.module, planned.target));
  const std::shared_ptr<std::byte> scratch = allocate(kernel.sizes.scratch_bytes);
  std::memset(scratch.get(), 1, kernel.sizes.scratch_bytes);
  const runtime::ParallelFor& parallel = runtime::thread_pool(planned.threads);
  const auto run = [&] { kernel.run(nullptr, scratch.get(), &parallel); };
  run();
  double least = nanoseconds_per_call(1, run);
  for (const Stopwatch clock; clock.seconds() < 0.005;) {
    least = std::min(least, nanoseconds_per_call(std::llround(std::ceil(50e3 / std::max(least, 1.0))), run));
  }
  return stick.work / least;
}

}  // namespace

std::optional<Limit> measure_limit(const Planned& planned, const TuneOptions& options) {
  const Work work = work_of(planned);
  const std::int64_t bytes = work.bytes_read + work.bytes_written;
  if (bytes < 1024 || planned.size() == 0 || planned.target.is_gpu()) return std::nullopt;
  const tuner::DeviceLock lock("cpu", tuner::DeviceLock::Use::exclusive, options,
                               [&] { tuner::stop_if_interrupted(options); });
  Limit memory{"GB/s", static_cast<double>(bytes)};
  Limit arithmetic{"GFLOP/s", work.operations};
  // More threads are slower on a small copy or a busy machine, and a store that skips the caches pays only past them.
  for (const int threads : std::set{1, planned.threads}) {
    for (const bool past_the_caches : std::set{false, work.bytes_written > planned.target.l2_bytes}) {
      memory.rate = std::max(memory.rate, rate_of(plain_copy(planned.target, threads, work, past_the_caches), planned));
    }
    if (work.operations == 0) continue;
    arithmetic.rate = std::max(arithmetic.rate, rate_of(multiply_adds(planned.target, threads, work.dtype), planned));
  }
  return work.operations > 0 && arithmetic.work / arithmetic.rate > memory.work / memory.rate ? arithmetic : memory;
}

}  // namespace tensmith::api
