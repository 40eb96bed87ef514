// Stein's identities for means and variances. They catch what the KSD alone passes in high
// dimension, and they name the parameter at fault.
#pragma once

#include <ksdmon/report.h>
#include <ksdmon/settings.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "core/verdict/look.h"

namespace ksdmon::core {

struct Identity {
  enum class Kind : std::uint8_t { mean, variance, all_variances };

  // By how many standard errors it is beyond its tolerance; negative while it holds.
  [[nodiscard]] double excess() const {
    return (std::abs(estimate.value) - tolerance) / estimate.error;
  }

  Kind kind = Kind::mean;
  std::size_t parameter = 0;
  Estimate estimate;
  double tolerance = 0;
};

// All 2d + 1 of them, the largest excess first.
std::vector<Identity> ranked_identities(const Look& look, double target_ess);

// The few parameters that are furthest from their tolerance.
std::vector<ParameterError> worst_parameters(const RunSpec& spec, const Look& look,
                                             const std::vector<Identity>& identities);

// The first identity in plain words: "the variance of tau is about 40% too large".
std::string describe_worst(const RunSpec& spec, const Look& look,
                           const std::vector<Identity>& identities);

}  // namespace ksdmon::core
