// The integral of the density over each mode, from the draws and their log densities alone.
#pragma once

#include <optional>
#include <vector>

#include "core/statistics/density_gaps.h"
#include "core/statistics/matrix.h"
#include "core/statistics/split_sample.h"

namespace ksdmon::core {

struct Mass {
  Estimate mass;
  double excess_error = 0;  // Of the mode's share of the draws less its mass.
  double factor = 1;        // By which its draws' weights must grow.
};

struct Masses {
  std::vector<Mass> modes;  // Empty if one that matters has too few draws.
  Estimate log_total;
  bool has_heavy_terms = false;  // An envelope reaches beyond its mode, so errors may be too small.
  std::vector<DensityGap>
      gaps;  // Where the log densities seem to contradict the scores, within a mode.
  // By about so much a term that the log densities lack could move a log mass, and not be seen.
  double unseen_tilt = 0;
  std::vector<Identities> within;  // In the coordinates of each draw's own mode.
};

// `all` is sample.joined(), and has log densities. The memberships are as ModeMap gives them.
Masses masses_of(const SplitSample& sample, const SampleHalf& all, const Matrix& memberships);

// For each mode, the draws' weights as shares of its own.
Matrix weights_within(const Matrix& memberships, std::span<const double> weights);

// The share of a mode's draws that might as well be another's.
double overlap_of(std::span<const double> memberships, std::span<const double> weights);

}  // namespace ksdmon::core
