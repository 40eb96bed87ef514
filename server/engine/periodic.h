#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <stop_token>
#include <thread>
#include <utility>

namespace ksdmon::server {

// False if the stop came first.
inline bool sleep_unless_stopped(const std::stop_token& stop, std::chrono::milliseconds time) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, time, [] { return false; });
  return !stop.stop_requested();
}

// A thread that calls `work` at once and then after each pause, until it is destroyed.
template <typename Work>
std::jthread repeat_every(std::chrono::milliseconds pause, Work work) {
  return std::jthread([pause, work = std::move(work)](const std::stop_token& stop) mutable {
    do {
      work();
    } while (sleep_unless_stopped(stop, pause));
  });
}

}  // namespace ksdmon::server
