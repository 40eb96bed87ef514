#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <limits>

#include "core/parallel/mutex.h"
#include "core/parallel/thread_pool.h"
#include "server/engine/budget.h"
#include "server/engine/committer.h"
#include "server/engine/limits.h"
#include "server/engine/reader_memory.h"
#include "server/engine/storage.h"
#include "server/engine/telemetry.h"

namespace ksdmon::server {

// What all runs share. Every member is thread-safe.
struct Services {
  Services(const Limits& server_limits, std::size_t threads, Storage& server_storage,
           Telemetry& server_telemetry)
      : limits(server_limits),
        storage(server_storage),
        telemetry(server_telemetry),
        memory(limits.memory),
        streams(limits.streams),
        committer(storage),
        pool(threads, /*spares=*/4) {}

  const Limits limits;
  Storage& storage;
  Telemetry& telemetry;
  Budget memory;  // Of the runs.
  mutable ReaderMemory reader_memory{memory};
  Mutex reader_at_store;  // Readers take turns, which leaves the other connections to the sums.
  Budget streams;
  Budget unstored_bytes{std::numeric_limits<std::uint64_t>::max()};  // Admitted, not yet on disk.
  std::atomic<bool> memory_freed = false;
  // Last, so that their threads end, and let go of their runs, before the budgets do.
  Committer committer;
  core::ThreadPool pool;
};

}  // namespace ksdmon::server
