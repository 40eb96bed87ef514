#pragma once

#include <ksdmon/draws.h>

#include <cstddef>
#include <cstdint>
#include <span>

namespace ksdmon {

// Consecutive draws of one chain in the caller's memory, laid out as in DrawBatch. It owns nothing.
struct DrawsView {
  std::size_t count = 0;
  std::span<const double> positions;
  std::span<const double> scores;
  std::span<const double> weights;
  std::span<const double> log_weights;
  std::span<const std::uint8_t> divergent;
  std::span<const double> diffusion;
  std::span<const double> diffusion_divergence;
};

inline DrawsView view_of(const DrawBatch& batch) {
  return {batch.count,       batch.positions, batch.scores,    batch.weights,
          batch.log_weights, batch.divergent, batch.diffusion, batch.diffusion_divergence};
}

}  // namespace ksdmon
