#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <utility>

#include "server/engine/telemetry.h"

namespace ksdmon::server {

// When a run's sums are worth a checkpoint, and how large it may be. A checkpoint only saves time,
// so its bytes are earned: by the draws that come, and by the work that it would save.
class CheckpointPace {
 public:
  // `draw_bytes` are those of all the run's draws.
  void note_work(Clock::duration work, std::uint64_t draw_bytes) {
    constexpr double bytes_a_second = 512 << 10;
    unsaved_ += work;
    unasked_ += work;
    earned_ += bytes_a_second * std::chrono::duration<double>(work).count();
    earned_ += static_cast<double>(draw_bytes - std::exchange(draw_bytes_, draw_bytes)) / 4;
  }

  // The most bytes for a checkpoint amid the work. 0 except once for every 2 s of that.
  std::uint64_t periodic_allowance() {
    if (unasked_ < std::chrono::seconds(2)) {
      return 0;
    }
    unasked_ = {};
    return static_cast<std::uint64_t>(earned_);
  }

  // Likewise for sums that leave memory.
  [[nodiscard]] std::uint64_t last_allowance() const {
    constexpr std::uint64_t always_allowed = 8 << 20;
    return unsaved_ < std::chrono::milliseconds(200)
               ? 0
               : std::max(
                     {always_allowed, static_cast<std::uint64_t>(earned_), draw_bytes_ * 2 / 5});
  }

  void note_checkpoint(std::uint64_t bytes) {
    earned_ = std::max(earned_ - static_cast<double>(bytes), 0.0);
    unsaved_ = {};
  }

 private:
  Clock::duration unsaved_{};
  Clock::duration unasked_{};
  std::uint64_t draw_bytes_ = 0;
  double earned_ = 0;
};

}  // namespace ksdmon::server
