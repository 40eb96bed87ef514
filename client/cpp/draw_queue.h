#pragma once

#include <ksdmon/draws.h>
#include <ksdmon/settings.h>

#include <cstddef>
#include <deque>
#include <optional>
#include <span>

#include "core/parallel/mutex.h"

namespace ksdmon::client {

// A draw in the sampler's own memory.
struct DrawView {
  std::span<const double> position;
  std::span<const double> score;
  std::optional<double> weight;
  std::optional<double> log_weight;
  bool divergent = false;
  std::span<const double> diffusion;
  std::span<const double> diffusion_divergence;
};

// The most that one draw of this run takes, in memory and on the wire.
std::size_t bytes_per_draw(const RunSpec& spec);

// One chain's draws on their way from the sampler to the sender, in batches. Thread-safe.
class DrawQueue {
 public:
  explicit DrawQueue(std::size_t draw_bytes);

  // False, and no change, after close().
  bool push(const DrawView& draw);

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
