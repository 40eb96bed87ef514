// Stein's identities for each parameter's mean and variance, and how well it has mixed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/statistics/batch_means.h"

namespace ksdmon::core {

// What is summed, each as a row over the parameters; frame.h defines u and t.
struct Moment {
  enum Index : std::uint8_t { t, t_squared, ut, ut_squared, u, u_squared, u_fourth, count };
};

// Adds one draw of weight w.
void add_moments(double w, const double* u, const double* t, std::size_t d, double* sums);

struct ParameterMoments {
  Estimate mean_identity;      // Mean t: 0 under the target.
  Estimate variance_identity;  // Mean ut - 1: 0 under the target.
  double variance_excess = 0;  // Cov(u, t) - 1: the same, less what a wrong mean adds to it.
  double variance_noise =
      1;  // One draw's noise in that identity, over that of right Gaussian draws.
  // The squared correlation of u and t. At 1 the identities give the errors' true sizes.
  double linearity = 0;
  double square_error = 0;  // The standard error of mean u^2, where the target's is about 1.
  double mixing_ess = 0;    // The smaller of u's and u^2's.
  // The mean identity times this is the mean's error in standard deviations. Off a Gaussian target
  // it is above 1.
  double deviation = 1;
};

struct Moments {
  std::vector<ParameterMoments> parameters;
  Estimate pooled_variance;  // The average over the parameters of mean ut - 1.
};

// The cells hold what add_moments() sums.
Moments moments_of(const Cells& cells);

}  // namespace ksdmon::core
