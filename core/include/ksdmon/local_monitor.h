#pragma once

#include <ksdmon/draws_view.h>
#include <ksdmon/report.h>
#include <ksdmon/settings.h>

#include <cstddef>
#include <memory>
#include <span>

namespace ksdmon {

// Monitors a sampler in its own process, and keeps its draws in memory. Chains may push from
// threads of their own. Bad input throws std::invalid_argument and changes nothing.
class LocalMonitor {
 public:
  // `threads` do the sums; 0 is one for each core.
  explicit LocalMonitor(const RunSpec& spec, std::size_t threads = 1);
  ~LocalMonitor();
  LocalMonitor(const LocalMonitor&) = delete;
  LocalMonitor& operator=(const LocalMonitor&) = delete;

  // Copies the draws. It never waits for the sums.
  void push(std::size_t chain, std::span<const double> position, std::span<const double> score,
            bool divergent = false);
  void push(std::size_t chain, const DrawsView& draws);

  // Cheap, except when the chains have reached the rule's next look: then one caller does the sums.
  bool should_stop();

  // Brings every draw into the sums first.
  Report report();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace ksdmon
