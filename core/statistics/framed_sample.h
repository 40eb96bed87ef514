// A split sample in a run's frame, for the identities of each parameter's own distribution.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <vector>

#include "core/frame/frame.h"
#include "core/statistics/moments.h"
#include "core/statistics/split_sample.h"

namespace ksdmon::core {

// How a parameter's draws differ from a target that is nearly Gaussian.
struct GaussianShape {
  Estimate skewness;
  Estimate kurtosis;    // In excess.
  Estimate tail_share;  // Relative, beyond 1.64 sd, on the side where it is more surely off.
};

class FramedSample {
 public:
  // `sample` must outlive this.
  FramedSample(const SplitSample& sample, const Frame& frame);

  [[nodiscard]] Moments moments() const;

  // The terms of a parameter's identities. With no parameter, the average of all variances'.
  [[nodiscard]] Terms mean_terms(std::size_t j) const;
  [[nodiscard]] Terms variance_terms(std::optional<std::size_t> j) const;

  [[nodiscard]] GaussianShape shape(std::size_t j) const;
  [[nodiscard]] Estimate correlation(std::size_t i, std::size_t j) const;

 private:
  [[nodiscard]] Terms terms(const auto& of_draw) const;
  [[nodiscard]] Terms standard_values(std::size_t j) const;

  const SplitSample& sample_;
  std::size_t d_;
  std::array<Standardised, 2> halves_;
};

// The errors of the draws' means and variances if the target is the Gaussian that fits their scores
// best, by score matching (Hyvaerinen, 2005). Unlike the identities, noise in the scores does not
// distort them. Empty if no Gaussian fits.
struct MatchedError {
  double mean = 0;      // In the target's standard deviations.
  double variance = 0;  // Relative.
};
std::vector<MatchedError> matched_errors(const SplitSample& sample);

}  // namespace ksdmon::core
