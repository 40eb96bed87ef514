#pragma once

#include <ksdmon/report.h>
#include <ksdmon/settings.h>

#include <cstdint>
#include <vector>

#include "core/checks/checks.h"
#include "core/draws/draw_source.h"

namespace ksdmon::core {

// The warnings about all of a run's draws so far, which need no look and no mixing. They are
// worked out anew only when a chain has grown by a share of its length. Not thread-safe.
class LiveWarnings {
 public:
  // Both must outlive this.
  LiveWarnings(const RunSpec& spec, const DrawSource& source) : spec_(spec), source_(source) {}

  std::vector<Notice> about(const std::vector<std::uint64_t>& lengths, std::uint64_t divergent);

 private:
  void inspect(const std::vector<std::uint64_t>& lengths);

  const RunSpec& spec_;
  const DrawSource& source_;
  std::vector<std::uint64_t> inspected_;
  std::vector<Finding> findings_;
  std::vector<std::uint64_t> tails_inspected_;
  Finding tails_;
};

}  // namespace ksdmon::core
