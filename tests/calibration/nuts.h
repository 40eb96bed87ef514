// The multinomial No-U-Turn sampler, with a diagonal metric.
#pragma once

#include "tests/calibration/targets.h"

namespace ksdmon::calibration {

struct Tuning {
  double step = 0;
  Point scales;
};

struct Transition {
  double acceptance = 0;
  bool divergent = false;
};

Transition nuts_step(const Target& target, const Tuning& tuning, Random& random, Point& x);

// As Stan does: dual averaging for the step, and the scales from windows that double.
Tuning warm_up(const Target& target, double acceptance, Random& random, Point& x);

// With the target's own standard deviations as scales.
Tuning tuning_for(const Target& target, double step);

}  // namespace ksdmon::calibration
