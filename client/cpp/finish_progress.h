#pragma once

#include <ksdmon/run.h>

#include <chrono>
#include <cstddef>
#include <cstdint>

namespace ksdmon::client {

// Shows how far the server has counted while a run finishes. One thread at a time may use it.
class FinishProgress {
 public:
  // `options` must outlive this.
  explicit FinishProgress(const RunOptions& options);
  ~FinishProgress();  // Erases its line.
  FinishProgress(const FinishProgress&) = delete;
  FinishProgress& operator=(const FinishProgress&) = delete;

  // Whether anyone would see it now.
  [[nodiscard]] bool is_wanted() const;
  void show(std::uint64_t counted, std::uint64_t total);

 private:
  const RunOptions& options_;
  const std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  const bool at_terminal_;
  int width_ = 0;  // Of the line that stands.
};

}  // namespace ksdmon::client
