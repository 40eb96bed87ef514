// A Stein identity held to its tolerance. They catch what the KSD alone passes in many dimensions,
// and they say what is wrong.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/statistics/batch_means.h"

namespace ksdmon::core {

struct Identity {
  enum class Kind : std::uint8_t {
    mean,
    variance,
    skew,
    peak,
    lower_tail,
    upper_tail,
    pair,  // Its correlation.
    combination_mean,
    combination_variance,
    covariances,  // All of them, pooled.
  };
  static constexpr std::size_t pooled = SIZE_MAX;

  // It stands in the way of `converged`.
  [[nodiscard]] bool fails() const { return std::abs(estimate.value) > allowance; }
  // By how many standard errors it is beyond its tolerance.
  [[nodiscard]] double excess() const {
    return (std::abs(estimate.value) - tolerance) / estimate.error;
  }
  [[nodiscard]] bool surely_fails() const { return fails() && excess() > sure; }

  Kind kind = Kind::mean;
  std::size_t subject = 0;  // A parameter, `pooled` for their average, or a Suspect::Kind.
  Estimate estimate;
  double tolerance = 0;
  double allowance = 0;  // The tolerance, or more where chance explains more.
  double sure = 4;
};

using Identities = std::vector<Identity>;

}  // namespace ksdmon::core
