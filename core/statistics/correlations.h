// Stein's identities for the covariances: under the target, the mean of -g z' is I.
#pragma once

#include <cstddef>
#include <optional>

#include "core/frame/frame.h"
#include "core/statistics/batch_means.h"
#include "core/statistics/framed_sample.h"

namespace ksdmon::core {

struct WorstPair {
  std::size_t first = 0;
  std::size_t second = 0;
  Estimate error;     // Of their correlation.
  double search = 0;  // Among how many pairs.
};

// So that the search costs less than the KSD, parameters are paired only within runs of 256, or of
// half the number of draws if that is more. Empty for one parameter.
std::optional<WorstPair> worst_pair(const FramedSample& sample, const Frame& frame);

// |mean g z' + I|^2 / d without its noise, which sees many small errors in any frame. In many
// dimensions it is estimated from z's coordinates added up with random signs.
Estimate mean_square_covariance_error(const FramedSample& sample);

}  // namespace ksdmon::core
