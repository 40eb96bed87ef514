#pragma once

#include "core/kernels/stein_kernel.h"

namespace ksdmon::core {

// Every base kernel is the mean of exp(-g r^2 / lengthscale^2) over a random g: this is g's
// quantile.
double mixture_quantile(const RadialProfile& profile, double probability);

}  // namespace ksdmon::core
