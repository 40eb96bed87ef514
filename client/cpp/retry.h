#pragma once

#include <algorithm>
#include <chrono>

namespace ksdmon::client {

using Clock = std::chrono::steady_clock;

// When to try a failed call again: soon at first, and at least once a second. Not thread-safe.
class Retry {
 public:
  [[nodiscard]] bool due() const { return Clock::now() >= next_attempt_; }
  [[nodiscard]] bool failing() const { return pause_ > Clock::duration::zero(); }

  void note_success() { pause_ = Clock::duration::zero(); }

  void note_failure() {
    pause_ = std::clamp<Clock::duration>(2 * pause_, std::chrono::milliseconds(50),
                                         std::chrono::seconds(1));
    next_attempt_ = Clock::now() + pause_;
  }

 private:
  Clock::duration pause_{};
  Clock::time_point next_attempt_;
};

}  // namespace ksdmon::client
