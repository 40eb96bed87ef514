// One draw of a well-formed batch, whichever optional arrays that has.
#pragma once

#include <ksdmon/draws.h>

#include <array>
#include <cmath>
#include <span>
#include <vector>

namespace ksdmon::cli {

using DrawArray = std::vector<double> DrawBatch::*;

// Those that every batch of a run has, or that none has.
inline constexpr std::array draw_arrays = {&DrawBatch::positions, &DrawBatch::scores,
                                           &DrawBatch::diffusion, &DrawBatch::diffusion_divergence};

inline std::span<const double> row_values(const DrawBatch& batch, DrawArray array,
                                          std::size_t row) {
  const std::size_t width = (batch.*array).size() / batch.count;
  return std::span(batch.*array).subspan(row * width, width);
}

inline double log_weight_at(const DrawBatch& batch, std::size_t row) {
  if (!batch.log_weights.empty()) {
    return batch.log_weights[row];
  }
  return batch.weights.empty() ? 0 : std::log(batch.weights[row]);
}

inline bool divergent_at(const DrawBatch& batch, std::size_t row) {
  return !batch.divergent.empty() && batch.divergent[row] != 0;
}

}  // namespace ksdmon::cli
