// What is said of a run without a finding.
#pragma once

#include <fmt/format.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>

namespace ksdmon::core::say {

inline std::string converged(double effective_draws) {
  return fmt::format(
      "the draws fit the target in means, variances, shapes and dependence, and are worth about "
      "{:.0f} independent ones or more",
      std::floor(effective_draws));
}

inline std::string fitted() {
  return "the draws or their weights were fitted to the scores, as by thin or reweight, so they "
         "would pass the checks whether right or wrong; judge the run that they came from";
}

inline std::string unscaled() {
  return "with `scale = none` the KSD has no yardstick, so there is no verdict";
}

inline std::string no_weight() { return "the latest half of the draws has no weight"; }

inline std::string too_few_draws(std::uint64_t needed, std::size_t chain, std::uint64_t draws) {
  return fmt::format("the first look needs {} draws of every chain, and chain {} has {}", needed,
                     chain, draws);
}

}  // namespace ksdmon::core::say
