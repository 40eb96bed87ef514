// A density phi that is known with its constant, and resembles one mode. Over right draws the mean
// of phi / p is 1 / Z: Gelfand and Dey (1994). Its variance is finite since phi ends before the
// mode's tails begin, as in Metodiev et al. (2024), "Easily computed marginal likelihoods from
// posterior simulation using the THAMES estimator".
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/statistics/split_sample.h"

namespace ksdmon::core {

// log(phi / p) at each draw of `tested`, and -infinity outside phi. It is fitted to one mode's
// draws, and its family is chosen by those of `tested` that are `of_mode`. Both have log densities.
std::vector<double> log_envelope_ratios(const SampleHalf& fitted, const SampleHalf& tested,
                                        std::span<const std::uint8_t> of_mode);

}  // namespace ksdmon::core
