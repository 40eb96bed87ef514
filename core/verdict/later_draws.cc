#include "core/verdict/later_draws.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace ksdmon::core {

Finding find_later_misfit(const EpochSums& sums, const Report& report) {
  if (report.verdict != Verdict::converged || sums.epoch().kind != Epoch::Kind::framed) {
    return std::nullopt;
  }
  const BlockLayout& layout = sums.layout();
  const std::size_t first_slot = layout.slot_of(*report.first_kept_draw + layout.slot_draws() - 1);
  const std::optional<double> ksd =
      sums.ksd_of_blocks(layout.block_at(first_slot, 0), layout.blocks());
  const double diagonal = sums.diagonals().typical(sums.epoch().n0);
  // More right draws raise the Stein ESS; a fall to a quarter of the target is beyond chance.
  const double stein_ess = ksd && diagonal > 0 ? diagonal / (*ksd * *ksd) : report.target_ess;
  if (stein_ess >= report.target_ess / 4) {
    return std::nullopt;
  }
  return Notice{
      "later_draws_misfit",
      fmt::format("the verdict covers the first {} draws of each chain, and later ones do "
                  "not fit: with them the Stein ESS is {:.0f}; do not trust this run before "
                  "you know why, and judge it again with a larger min_draws",
                  *report.decided_at, std::floor(stein_ess))};
}

}  // namespace ksdmon::core
