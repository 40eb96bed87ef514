#pragma once

#include <ksdmon/draws.h>
#include <ksdmon/draws_view.h>

#include <cstddef>
#include <deque>
#include <optional>

#include "core/parallel/mutex.h"

namespace ksdmon::client {

// One chain's draws on their way from the sampler to the sender, in batches. Thread-safe.
class DrawQueue {
 public:
  explicit DrawQueue(std::size_t draw_bytes);

  // Takes one draw. False, and no change, after close().
  bool push(const DrawsView& draw);

  // The oldest full batch, or else, if `even_partial`, whatever there is.
  std::optional<DrawBatch> pop(bool even_partial);

  void close();

  // Closes, and frees the draws.
  void discard();

  // Closed, and empty.
  [[nodiscard]] bool drained() const;

 private:
  std::size_t batch_draws_;
  mutable Mutex mutex_;
  std::deque<DrawBatch> full_ KSDMON_GUARDED_BY(mutex_);
  DrawBatch filling_ KSDMON_GUARDED_BY(mutex_);
  bool closed_ KSDMON_GUARDED_BY(mutex_) = false;
};

}  // namespace ksdmon::client
