// Stein's identities beyond the variance: t f(u) - f'(u) has mean 0 for any smooth f. Each
// parameter is first moved and scaled until its mean and variance fit, so these see shape alone.
#pragma once

#include <vector>

#include "core/statistics/batch_means.h"
#include "core/statistics/framed_sample.h"

namespace ksdmon::core {

struct ParameterShape {
  // One draw's noise in these is 1 on a Gaussian target.
  Estimate skew;  // Positive: further to the right than the target's.
  Estimate peak;  // Positive: a sharper peak and heavier tails.
  // How far the draws beyond 1.3 deviations reach, over what the scores there imply, less 1.
  Estimate lower_tail;
  Estimate upper_tail;
};

struct Shapes {
  std::vector<ParameterShape> parameters;
  Estimate pooled_skew;  // Averages over the parameters.
  Estimate pooled_peak;
};

Shapes shapes_of(const FramedSample& sample);

// Whether one draw, far less extreme in its position, makes up an eighth of the scores' variance.
// Then the errors of that parameter's identities hang on how many such draws there happen to be.
std::vector<bool> ruled_by_one_score(const FramedSample& sample);

}  // namespace ksdmon::core
