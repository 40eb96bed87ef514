#pragma once

#include <cstddef>
#include <functional>

#include "core/parallel/thread_pool.h"

namespace ksdmon::core {

// parallel_for, unless the whole loop takes less time than waking a thread.
inline void parallel_if_long(ThreadPool& pool, std::size_t count, double total_nanoseconds,
                             const std::function<void(std::size_t)>& body) {
  if (total_nanoseconds > 100'000) {
    pool.parallel_for(count, body);
    return;
  }
  for (std::size_t index = 0; index < count; ++index) {
    body(index);
  }
}

}  // namespace ksdmon::core
