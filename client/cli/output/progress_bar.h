#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include "client/cli/output/terminal.h"

namespace ksdmon::cli {

// Work done, on standard error. It shows only at a terminal, and only once the work has proved
// long. Not thread-safe.
class ProgressBar {
 public:
  // Without a noun it shows no counts.
  ProgressBar(std::string label, std::uint64_t total, std::string noun = "draw");

  [[nodiscard]] static bool can_show() { return Display::of(stderr).is_terminal; }

  void update(std::uint64_t done);

 private:
  std::string label_;
  std::uint64_t total_;
  std::string noun_;
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  Seconds next_drawing_{0.3};
  LiveLines line_{stderr};
};

}  // namespace ksdmon::cli
