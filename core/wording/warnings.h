// The warnings that need no look, in words: the cause, then what to do.
#pragma once

#include <fmt/format.h>
#include <ksdmon/settings.h>

#include <cstddef>
#include <cstdint>
#include <string>

#include "core/statistics/broken_chains.h"
#include "core/statistics/heavy_tails.h"
#include "core/wording/names.h"

namespace ksdmon::core::say {

inline std::string missing(const RunSpec& spec, const Indices& found) {
  return fmt::format("{} {} sent no draws; a verdict needs all {} declared chains", chains(found),
                     found.size() == 1 ? "has" : "have", spec.chains);
}

inline std::string heavy_tails(const RunSpec& spec, const HeavyTails& found) {
  const Diffusion diffusion = spec.settings.diffusion;
  return fmt::format(
      "the tails of {} look heavy: the diffusion pulls far draws back too weakly, so the KSD may "
      "miss outliers and wrong moments; {}{}",
      found.parameter ? parameter_name(spec, *found.parameter) : "the target",
      diffusion == Diffusion::supplied ? "supply one that grows like |x|^2, or " : "",
      diffusion == Diffusion::student_t ? "lower `diffusion_nu`" : "use `diffusion = student-t`");
}

inline std::string divergences(std::uint64_t divergent, std::uint64_t draws, bool in_funnel) {
  return fmt::format(
      "{} of {} draws {} divergent{}", divergent, draws, divergent == 1 ? "is" : "are",
      in_funnel ? ", as is usual in a funnel"
                : ": the sampler may be missing a narrow region, which the KSD cannot see");
}

inline std::string later_draws(std::uint64_t judged, const std::string& finding) {
  return fmt::format(
      "the verdict covers the first {} draws of each chain, and later ones belie it: {}; do not "
      "rely on it before you know why: judge all the draws with `whole`, or a new run with a "
      "larger `min_draws`",
      judged, finding);
}

inline std::string excursion(const RunSpec& spec, std::size_t parameter, bool is_outlier) {
  return fmt::format("they reach values of {} far from all before, {}",
                     parameter_name(spec, parameter),
                     is_outlier ? "which the target does not allow" : "perhaps another mode");
}

inline std::string later_draws_fit() { return "the latest half fits the target"; }

}  // namespace ksdmon::core::say
