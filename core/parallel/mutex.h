// std::mutex with the annotations that clang's -Wthread-safety checks. Other compilers ignore them.
#pragma once

#include <condition_variable>
#include <mutex>

#ifdef __clang__
#define KSDMON_LOCK_NOTE(note) __attribute__((note))
#else
#define KSDMON_LOCK_NOTE(note)
#endif

#define KSDMON_GUARDED_BY(mutex) KSDMON_LOCK_NOTE(guarded_by(mutex))
#define KSDMON_REQUIRES(...) KSDMON_LOCK_NOTE(requires_capability(__VA_ARGS__))
#define KSDMON_EXCLUDES(...) KSDMON_LOCK_NOTE(locks_excluded(__VA_ARGS__))

namespace ksdmon {

class KSDMON_LOCK_NOTE(capability("mutex")) Mutex {
 private:
  friend class Lock;
  std::mutex mutex_;
};

// Holds a mutex while it lives. To wait, loop over the condition in the function that has the lock:
// the analysis does not follow a lock into a predicate.
class KSDMON_LOCK_NOTE(scoped_lockable) Lock {
 public:
  explicit Lock(Mutex& mutex) KSDMON_LOCK_NOTE(acquire_capability(mutex)) : lock_(mutex.mutex_) {}
  // NOLINTNEXTLINE(modernize-use-equals-default): a defaulted one takes no annotation.
  ~Lock() KSDMON_LOCK_NOTE(release_capability()) {}
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;

  void unlock() KSDMON_LOCK_NOTE(release_capability()) { lock_.unlock(); }
  void lock() KSDMON_LOCK_NOTE(acquire_capability()) { lock_.lock(); }

  void wait(std::condition_variable& condition) { condition.wait(lock_); }

  // False once the deadline has passed.
  template <typename TimePoint>
  bool wait_until(std::condition_variable& condition, const TimePoint& deadline) {
    return condition.wait_until(lock_, deadline) == std::cv_status::no_timeout;
  }

 private:
  std::unique_lock<std::mutex> lock_;
};

}  // namespace ksdmon
