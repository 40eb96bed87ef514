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

struct Envelope {
  std::vector<double> logs;  // Of phi / p at each tested draw, and -infinity outside phi.
  double overreach = 0;      // Roughly, the share of phi that lies where no draws come.
};

// It is fitted to one mode's draws, and its family is chosen by those of `tested` that are
// `of_mode`. Both have log densities.
Envelope envelope_of(const SampleHalf& fitted, const SampleHalf& tested,
                     std::span<const std::uint8_t> of_mode);

}  // namespace ksdmon::core
