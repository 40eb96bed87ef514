// A change of coordinates that undoes bends and funnels: where one parameter sets the centre or the
// spread of others, as a hierarchy's scale does, those others are standardised given it.
#pragma once

#include <array>
#include <optional>

#include "core/statistics/split_sample.h"

namespace ksdmon::core {

// Both sets of draws, with their scores and log densities, in coordinates that the first decides.
// Empty if it shows no such parameter.
std::optional<std::array<SampleHalf, 2>> straightened(const SampleHalf& fitted,
                                                      const SampleHalf& tested);

}  // namespace ksdmon::core
