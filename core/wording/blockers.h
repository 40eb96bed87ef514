// Verdicts, and what stands in their way, in words.
#pragma once

#include <fmt/format.h>
#include <ksdmon/settings.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>

#include "core/statistics/agreement.h"
#include "core/verdict/identity.h"
#include "core/wording/names.h"

namespace ksdmon::core::say {

inline std::string converged(double effective_draws) {
  return fmt::format(
      "the draws fit the target in means, variances, shapes and correlations, and are worth about "
      "{:.0f} independent ones or more",
      std::floor(effective_draws));
}

inline std::string unnamed_bias() {
  return "the draws do not match the scores, though each mean, variance, shape and correlation is "
         "within its tolerance: the fault is spread over many of them";
}

inline std::string unscaled() {
  return "with `scale = none` the KSD has no yardstick, so there is no verdict";
}

inline std::string no_weight() { return "the latest half of the draws has no weight"; }

inline std::string too_few_draws(std::uint64_t needed, std::size_t chain, std::uint64_t draws) {
  return fmt::format("the first look needs {} draws of every chain, and chain {} has {}", needed,
                     chain, draws);
}

inline std::string min_draws(std::uint64_t least, std::uint64_t look) {
  return fmt::format("`min_draws` is {}, and the first look from there on is at {} draws per chain",
                     least, look);
}

inline std::string not_mixed(const std::string& subject, double ess, double needed) {
  return fmt::format("{} has not mixed yet: mixing ESS is {:.0f} of {:.0f}", subject,
                     std::floor(ess), needed);
}

inline std::string perhaps_slow(const std::string& fault) {
  return fault + "; with so many parameters that cannot be told from slow mixing";
}

inline std::string few_weighty_draws(double ess, double needed) {
  return fmt::format("few draws hold most of the weight: mixing ESS is {:.0f} of {:.0f}",
                     std::floor(ess), needed);
}

inline std::string heavy_weights(double index) {
  return fmt::format(
      "the weights are heavy-tailed (tail index {:.2g}), so errors cannot be trusted: a large "
      "weight may be yet to come; widen the proposal",
      index);
}

inline std::string chains_not_mixed(const RunSpec& spec, const RHat& r_hat, double largest) {
  return fmt::format(
      "single chains have not yet covered the range of {}: split R-hat is {:.2f}, and must be at "
      "most {}",
      parameter_name(spec, r_hat.parameter), r_hat.value, largest);
}

inline std::string stein_ess(double ess, double target) {
  return fmt::format("Stein ESS is {:.0f} of {:.0f}", std::floor(ess), target);
}

inline std::string imprecise(const RunSpec& spec, std::size_t parameter) {
  return fmt::format("the moments of {} are still too uncertain", parameter_name(spec, parameter));
}

inline std::string too_divergent(double share, double most) {
  return fmt::format(
      "{:.3g}% of the draws are divergent, and at most {:.3g}% may be; try a smaller step (a "
      "higher target acceptance rate)",
      100 * share, 100 * most);
}

inline std::string doubt(const Identity& identity) {
  if (identity.excess() > 4) {
    return "";
  }
  return std::abs(identity.estimate.value) > 5 * identity.estimate.error
             ? ", though not surely beyond its tolerance"
             : ", which may be chance";
}

}  // namespace ksdmon::core::say
