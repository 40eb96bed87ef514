// What one run, by itself, shows of its estimates' errors. A variable has two estimates, its mean
// and the log of its standard deviation, and errors are in its standard deviations.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/parallel/thread_pool.h"
#include "core/remedies/kept_run.h"
#include "core/statistics/batch_means.h"

namespace ksdmon::core {

struct VariableMoments {
  double mean = 0;
  double sd = 0;
  double mean_noise = 0;  // Standard errors.
  double log_sd_noise = 0;
};

// A run's variables are its parameters and then its quantities. Unknown values are left out.
std::vector<VariableMoments> moments_of_variables(const KeptRun& run,
                                                  std::span<const std::size_t> variables);

struct ScoredErrors {
  std::vector<Estimate> errors;  // Of each parameter's mean, and then of its log sd. May be empty.
  double square_bias = 0;        // Their mean square beyond chance, or that of a lost shape.
  double unexplained = 0;        // The share of that which `errors` do not show.
};

ScoredErrors errors_by_scores(const KeptRun& run, ThreadPool& pool);

}  // namespace ksdmon::core
