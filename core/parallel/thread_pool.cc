#include "core/parallel/thread_pool.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <memory>
#include <utility>

namespace ksdmon::core {
namespace {

// Shared with helper tasks, which may start after the loop is over and then find nothing to do.
class Loop {
 public:
  Loop(std::size_t count, const std::function<void(std::size_t)>& body)
      : count_(count), body_(&body) {}

  void take_part() {
    for (std::size_t index = next_++; index < count_; index = next_++) {
      std::exception_ptr failure;
      try {
        (*body_)(index);
      } catch (...) {
        failure = std::current_exception();
      }
      const Lock lock(mutex_);
      if (!failure_) {
        failure_ = std::move(failure);
      }
      if (++done_ == count_) {
        finished_.notify_one();
      }
    }
  }

  void wait() {
    Lock lock(mutex_);
    while (done_ != count_) {
      lock.wait(finished_);
    }
    if (failure_) {
      std::rethrow_exception(std::exchange(failure_, nullptr));
    }
  }

 private:
  std::size_t count_;
  const std::function<void(std::size_t)>* body_;
  std::atomic<std::size_t> next_ = 0;
  Mutex mutex_;
  std::condition_variable finished_;
  std::size_t done_ KSDMON_GUARDED_BY(mutex_) = 0;
  std::exception_ptr failure_ KSDMON_GUARDED_BY(mutex_);
};

}  // namespace

ThreadPool::ThreadPool(std::size_t threads)
    : size_(threads > 0 ? threads : std::max(1U, std::thread::hardware_concurrency())) {
  workers_.reserve(size_);
  for (std::size_t i = 0; i < size_; ++i) {
    workers_.emplace_back([this] { work(); });
  }
}

ThreadPool::~ThreadPool() {
  {
    const Lock lock(mutex_);
    closing_ = true;
  }
  wake_.notify_all();
  workers_.clear();
}

void ThreadPool::submit(std::function<void()> task) {
  {
    const Lock lock(mutex_);
    tasks_.push_back(std::move(task));
  }
  wake_.notify_one();
}

void ThreadPool::parallel_for(std::size_t count, const std::function<void(std::size_t)>& body) {
  const auto loop = std::make_shared<Loop>(count, body);
  for (std::size_t helper = 1; helper < std::min(count, size_); ++helper) {
    submit([loop] { loop->take_part(); });
  }
  loop->take_part();
  loop->wait();
}

void ThreadPool::work() {
  while (true) {
    std::function<void()> task;
    {
      Lock lock(mutex_);
      while (!closing_ && tasks_.empty()) {
        lock.wait(wake_);
      }
      if (closing_) {
        return;
      }
      task = std::move(tasks_.front());
      tasks_.pop_front();
    }
    task();
  }
}

}  // namespace ksdmon::core
