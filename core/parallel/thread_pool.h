#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <memory>
#include <thread>
#include <vector>

#include "core/parallel/mutex.h"

namespace ksdmon::core {

// The one set of threads that does arithmetic. Thread-safe.
class ThreadPool {
 public:
  static constexpr std::chrono::milliseconds longest_wait{50};

  // 0 threads means one for each core. When none has begun a task for `longest_wait`, one of the
  // `spares` begins the next, and long tasks take turns with it at their calls of give_way().
  explicit ThreadPool(std::size_t threads, std::size_t spares = 0);
  // Waits for running tasks and drops the queued ones.
  ~ThreadPool();
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  [[nodiscard]] std::size_t size() const { return size_; }

  // Tasks start in the order given, and must not throw.
  void submit(std::function<void()> task);

  // Calls body(0) ... body(count - 1) on at most size() threads, the caller's among them, so a task
  // may call it. Returns when all are done, and rethrows the first exception.
  void parallel_for(std::size_t count, const std::function<void(std::size_t)>& body);

  // For a task, where it holds nothing that another may need. Pauses a long task for a while if
  // more than size() are at work. parallel_for() calls it between the bodies.
  void give_way();

 private:
  using Clock = std::chrono::steady_clock;
  class Loop;

  void work();
  // Empty once the pool closes.
  std::function<void()> next_task(Lock& lock) KSDMON_REQUIRES(mutex_);
  void note_load() KSDMON_REQUIRES(mutex_);

  std::size_t size_;
  std::atomic<bool> overloaded_ = false;
  Mutex mutex_;
  std::condition_variable wake_;
  std::condition_variable resume_;
  std::deque<std::function<void()>> tasks_ KSDMON_GUARDED_BY(mutex_);
  std::deque<std::shared_ptr<Loop>> loops_ KSDMON_GUARDED_BY(mutex_);  // Once for each helper.
  std::size_t busy_ KSDMON_GUARDED_BY(mutex_) = 0;
  std::size_t paused_ KSDMON_GUARDED_BY(mutex_) = 0;  // Among the busy.
  Clock::time_point last_start_ KSDMON_GUARDED_BY(mutex_);
  bool closing_ KSDMON_GUARDED_BY(mutex_) = false;
  std::vector<std::jthread> workers_;
};

}  // namespace ksdmon::core
