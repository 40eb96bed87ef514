#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <thread>
#include <vector>

#include "core/parallel/mutex.h"

namespace ksdmon::core {

// The one set of threads that does arithmetic. Thread-safe.
class ThreadPool {
 public:
  // 0 threads means one for each core.
  explicit ThreadPool(std::size_t threads);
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

 private:
  void work();

  std::size_t size_;
  Mutex mutex_;
  std::condition_variable wake_;
  std::deque<std::function<void()>> tasks_ KSDMON_GUARDED_BY(mutex_);
  bool closing_ KSDMON_GUARDED_BY(mutex_) = false;
  std::vector<std::jthread> workers_;
};

}  // namespace ksdmon::core
