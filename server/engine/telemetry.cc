#include "server/engine/telemetry.h"

#include <algorithm>

namespace ksdmon::server {

std::int64_t unix_ms_now() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::milliseconds>(now).count();
}

void LatencyHistogram::observe(Clock::duration duration) {
  const double seconds = std::chrono::duration<double>(duration).count();
  ++buckets_.at(std::ranges::lower_bound(bounds_seconds, seconds) - bounds_seconds.begin());
  sum_seconds_ += seconds;
}

void Telemetry::refused(const Refusal& refusal, std::string_view call, const std::string& peer) {
  ++refusals_.at(static_cast<std::size_t>(refusal.cause()));

  // A client in a loop must not fill the disk that holds the log.
  constexpr int most_lines_a_second = 50;
  const std::int64_t second = unix_ms_now() / 1000;
  if (logging_second_.exchange(second) != second) {
    logged_this_second_ = 0;
  }
  if (++logged_this_second_ <= most_lines_a_second) {
    log(Level::warning, "refusal",
        {{"cause", std::string(refusal.cause_name())},
         {"call", std::string(call)},
         {"peer", peer},
         {"message", refusal.what()}});
  }
}

}  // namespace ksdmon::server
