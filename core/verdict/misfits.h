// Holds the identities to their tolerances.
#pragma once

#include <cmath>
#include <vector>

#include "core/verdict/evidence.h"

namespace ksdmon::core {

// Each parameter's mean and variance in turn, and then the average variance.
std::vector<Misfit> misfits_of_moments(Evidence& evidence);

// Searches for witnesses too. Those that pass are left out, and the cause comes first.
std::vector<Misfit> ranked_misfits(Evidence& evidence);

// Whether the mean's identity gives its true size, though the target is only nearly Gaussian.
inline bool has_true_small_mean(const ParameterMoments& of) {
  return of.linearity > threshold::small_mean_linearity &&
         std::abs(of.mean_identity.value) < threshold::small_mean;
}

// Whether a run's block sums alone seem to show a bias.
bool seems_biased(const Moments& moments, double unit);

}  // namespace ksdmon::core
