#pragma once

#include "tests/calibration/targets.h"

namespace ksdmon::calibration {

// One transition of the multinomial No-U-Turn sampler, with the target's variances as its metric.
void nuts_step(const Target& target, double step_size, Random& random, Point& x);

}  // namespace ksdmon::calibration
