// The few directions in which modes can lie apart. Within a Gaussian mode the draws are a linear
// function of the scores, so what such a function leaves of them is the offsets between modes.
#pragma once

#include "core/statistics/matrix.h"
#include "core/statistics/split_sample.h"

namespace ksdmon::core {

// A row for each direction, and none if the target is nearly Gaussian.
struct Subspace {
  Matrix directions;  // Over the parameters.
  Matrix values;      // Of the draws along them, centred, in units of a mode's width.
  Matrix scores;
  Matrix offsets;  // What the scores leave of the values.
};

Subspace subspace_of_modes(const SampleHalf& draws);

}  // namespace ksdmon::core
