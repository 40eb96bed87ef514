#pragma once

#include <ksdmon/report.h>
#include <ksdmon/settings.h>

#include <cstdint>
#include <optional>
#include <vector>

#include "core/draws/draw_source.h"

namespace ksdmon::core {

// The warnings about all of a run's draws so far, which need no look and no mixing. They are
// worked out anew only when a chain has grown by a share of its length. Not thread-safe.
class LiveWarnings {
 public:
  // Both must outlive this.
  LiveWarnings(const RunSpec& spec, const DrawSource& source) : spec_(spec), source_(source) {}

  // `known` are those of the latest look, which gives way to none of these. While the sums are
  // behind, the draws are not inspected anew.
  std::vector<Notice> about(const std::vector<std::uint64_t>& lengths, const Report& report,
                            std::vector<Notice> known, bool is_behind);

 private:
  void inspect(const std::vector<std::uint64_t>& lengths, std::uint64_t burn_in);
  const std::optional<Notice>& heavy_tails(std::vector<std::uint64_t> lengths,
                                           std::uint64_t burn_in);

  const RunSpec& spec_;
  const DrawSource& source_;
  std::vector<std::uint64_t> inspected_;  // The chains' lengths, and the burn-in.
  std::vector<Notice> faults_;
  std::vector<std::uint64_t> tails_inspected_;
  std::optional<Notice> tails_;
};

}  // namespace ksdmon::core
