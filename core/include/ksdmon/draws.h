#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace ksdmon {

// Consecutive draws of one chain. Arrays hold one draw after another; an optional one is either
// empty or covers every draw.
struct DrawBatch {
  std::size_t count = 0;
  std::vector<double> positions;  // count x dimension, unconstrained.
  std::vector<double> scores;     // count x dimension: the gradient of the log density.

  std::vector<double> weights;          // Optional, at least 0.
  std::vector<double> log_weights;      // Optional, instead of weights; -infinity is weight 0.
  std::vector<std::uint8_t> divergent;  // Optional, nonzero for a divergent transition.

  // With a supplied diffusion m only. A full matrix is given row by row.
  std::vector<double> diffusion;             // count x diffusion_width(spec).
  std::vector<double> diffusion_divergence;  // count x dimension: entry j is sum_i dm_ij/dx_i.

  bool operator==(const DrawBatch&) const = default;
};

}  // namespace ksdmon
