// What the server counts and logs about itself.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "server/engine/refusal.h"

namespace ksdmon::server {

using Clock = std::chrono::steady_clock;

std::int64_t unix_ms_now();

// Thread-safe.
class LatencyHistogram {
 public:
  static constexpr std::array bounds_seconds = {0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1,
                                                0.25,  0.5,    1.0,   2.5,  5.0,   10.0};

  void observe(Clock::duration duration);

  // Not cumulative. The last bucket holds what is above every bound.
  [[nodiscard]] std::uint64_t bucket(std::size_t index) const { return buckets_.at(index); }
  [[nodiscard]] double sum_seconds() const { return sum_seconds_; }

 private:
  std::array<std::atomic<std::uint64_t>, bounds_seconds.size() + 1> buckets_{};
  std::atomic<double> sum_seconds_ = 0;
};

enum class Level : std::uint8_t { info, warning, error };
using LogFields =
    std::vector<std::pair<std::string_view, std::variant<std::string, std::uint64_t>>>;

// Called from any thread, with locks held: it must not block.
using Log = std::function<void(Level, std::string_view event, const LogFields&)>;

// Thread-safe.
class Telemetry {
 public:
  explicit Telemetry(Log sink) : log(std::move(sink)) {}

  // Counts every refusal, and logs as many as a person could want.
  void refused(const Refusal& refusal, std::string_view call, const std::string& peer);
  [[nodiscard]] std::uint64_t refusals(std::size_t cause) const { return refusals_.at(cause); }

  const Log log;
  const std::int64_t started_unix_ms = unix_ms_now();
  std::atomic<std::uint64_t> stored_draws = 0;
  LatencyHistogram acknowledgement;  // From a batch's arrival until it is on disk.
  LatencyHistogram compute;          // One slice of one run's sums.

 private:
  std::array<std::atomic<std::uint64_t>, cause_names.size()> refusals_{};
  std::atomic<std::int64_t> logging_second_ = 0;
  std::atomic<int> logged_this_second_ = 0;
};

}  // namespace ksdmon::server
