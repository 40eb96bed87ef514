// Faults along combinations of the parameters. Each half of the draws proposes suspects and the
// other half tests them, so the search cannot find its own noise.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/frame/frame.h"
#include "core/statistics/batch_means.h"
#include "core/statistics/framed_sample.h"
#include "core/statistics/lanczos.h"

namespace ksdmon::core {

struct Suspect {
  enum Kind : std::uint8_t {
    narrow,   // The draws' variance is furthest below what the scores imply.
    wide,     // And above.
    shifted,  // The mean score.
    broad,    // The draws' first principal component, which a diagonal frame leaves untested.
    slow,     // The steps are shortest.
    kinds
  };

  std::array<Direction, 2> found;  // Unit vectors in z, by each half.
  Estimate mean_identity;          // In standard deviations.
  Estimate variance_identity;      // About its own mean.
  double mixing_ess = 0;
};

using Suspects = std::array<Suspect, Suspect::kinds>;

Suspects suspects_of(const FramedSample& sample);

// How much each parameter takes part in a suspect, with signs; a unit vector.
Direction loadings_of(const Suspect& suspect, const Frame& frame);

// The suspect's variance identity, if nothing were wrong but these relative errors in the
// parameters' own variances.
double variance_error_implied(const Suspect& suspect, const Frame& frame,
                              const std::vector<double>& variance_errors);

}  // namespace ksdmon::core
