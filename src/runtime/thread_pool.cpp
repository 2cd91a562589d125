// Libraries such as pthreadpool and OpenMP wait for every thread of the pool to check in, so on a busy machine a call
// of microseconds takes a whole time slice. Here the caller takes any task that nobody has started, and waits only for
// those that somebody has.

#include "runtime/thread_pool.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cmath>
#include <csignal>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

#include "base/memory.h"
#include "base/stopwatch.h"

namespace tensmith::runtime {
namespace {

// Polls until `done` holds or `seconds` have passed, and lets other threads have the core in between.
bool spin_until(const auto& done, double seconds) {
  constexpr int polls_between_yields = 64;
  if (done()) return true;
  for (const Stopwatch watch; watch.seconds() < seconds; std::this_thread::yield()) {
    for (int poll = 0; poll < polls_between_yields; ++poll) {
      if (done()) return true;
#ifdef __x86_64__
      __builtin_ia32_pause();
#endif
    }
  }
  return false;
}

// The tasks meant for one thread, so that from call to call it finds the same data in its caches.
struct alignas(2 * cache_line_bytes) Share {
  // Whoever lowers `unclaimed` may read the plain fields: they stay as they are until `unfinished` is 0.
  void work() {
    for (int left = unclaimed.load(std::memory_order_relaxed); left > 0;) {
      if (!unclaimed.compare_exchange_weak(left, left - 1, std::memory_order_acquire)) continue;
      task(context, end - left--);
      unfinished.fetch_sub(1, std::memory_order_release);
    }
  }

  // std::atomic's wait would need a newer C++ runtime than any wheel may ask for.
  void sleep_until_offered() {
    asleep = true;
    syscall(SYS_futex, &unclaimed, FUTEX_WAIT_PRIVATE, 0, nullptr);
    asleep = false;
  }

  void offer(int tasks) {
    unfinished.store(tasks, std::memory_order_relaxed);
    unclaimed = tasks;
    if (asleep) syscall(SYS_futex, &unclaimed, FUTEX_WAKE_PRIVATE, 1);
  }

  std::atomic<bool> asleep = false;
  std::atomic<int> unclaimed = 0;
  std::atomic<int> unfinished = 0;
  Task task = nullptr;
  void* context = nullptr;
  std::size_t end = 0;
};

class Pool : public ParallelFor {
 public:
  explicit Pool(int threads) : ParallelFor{&run_tasks}, shares_(threads) {}

  // A child process has none of the threads.
  void after_fork() {
    for (Share& share : shares_) share.unclaimed = 0;
    started_ = 1;
    busy_.clear();
  }

 private:
  static void run_tasks(const ParallelFor* self, Task task, void* context, std::size_t count) {
    const auto& pool = *static_cast<const Pool*>(self);
    if (pool.shares_.size() == 1 || pool.busy_.test_and_set(std::memory_order_acquire)) {
      for (std::size_t i = 0; i < count; ++i) task(context, i);
      return;
    }
    pool.share_out(task, context, count);
    pool.busy_.clear(std::memory_order_release);
  }

  void share_out(Task task, void* context, std::size_t count) const {
    const std::size_t threads = std::min(shares_.size(), count);
    if (started_ < threads) start_threads(threads);
    for (std::size_t i = threads; i-- > 0;) {
      Share& share = shares_[i];
      std::tie(share.task, share.context, share.end) = std::tuple{task, context, count * (i + 1) / threads};
      share.offer(static_cast<int>(share.end - count * i / threads));
    }
    for (std::size_t i = 0; i < threads; ++i) shares_[i].work();
    for (std::size_t i = 0; i < threads; ++i) {
      spin_until([&] { return shares_[i].unfinished.load(std::memory_order_acquire) == 0; }, INFINITY);
    }
  }

  // Signals are left to the program's own threads. If the system has no thread to give, the caller does the work.
  void start_threads(std::size_t count) const {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    try {
      for (; started_ < count; ++started_) std::thread(&Pool::serve, this, started_).detach();
    } catch (const std::system_error&) {
      started_ = count;
    }
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
  }

  [[noreturn]] void serve(std::size_t own) const {
    constexpr double seconds_awake = 0.002;
    constexpr std::size_t neighbours_helped = 3;
    Share& share = shares_[own];
    while (true) {
      if (!spin_until([&] { return share.unclaimed.load(std::memory_order_relaxed) > 0; }, seconds_awake))
        share.sleep_until_offered();
      for (std::size_t i = 0; i <= std::min(own, neighbours_helped); ++i) shares_[own - i].work();
    }
  }

  mutable std::vector<Share> shares_;
  mutable std::size_t started_ = 1;  // the caller counts
  mutable std::atomic_flag busy_;
};

struct Pools {
  std::mutex mutex;
  std::map<int, Pool> by_size;
};

// Never destroyed: a kernel may still be running on another thread while the process exits.
Pools& all_pools() {
  static Pools* const pools = [] {
    pthread_atfork([] { all_pools().mutex.lock(); }, [] { all_pools().mutex.unlock(); },
                   [] {
                     for (auto& [size, pool] : all_pools().by_size) pool.after_fork();
                     all_pools().mutex.unlock();
                   });
    return new Pools;
  }();
  return *pools;
}

}  // namespace

const ParallelFor& thread_pool(int threads) {
  Pools& pools = all_pools();
  const std::scoped_lock lock(pools.mutex);
  return pools.by_size.try_emplace(threads, threads).first->second;
}

}  // namespace tensmith::runtime
