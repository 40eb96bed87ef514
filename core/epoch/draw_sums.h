#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/statistics/moments.h"

namespace ksdmon::core {

// Sums over single draws, for a block, a chain, or any union of them.
struct DrawSums {
  [[nodiscard]] double mean(Moment::Index which, std::size_t j) const {
    return moments[(which * (moments.size() / Moment::count)) + j] / weight;
  }

  void add(const DrawSums& other) {
    draws += other.draws;
    divergent += other.divergent;
    weight += other.weight;
    square_weight += other.square_weight;
    diagonal += other.diagonal;
    if (moments.size() < other.moments.size()) {
      moments.resize(other.moments.size());
    }
    for (std::size_t k = 0; k < other.moments.size(); ++k) {
      moments[k] += other.moments[k];
    }
  }

  void scale_weights(double factor) {
    weight *= factor;
    square_weight *= factor * factor;
    diagonal *= factor;
    for (double& sum : moments) {
      sum *= factor;
    }
  }

  // Whether weight^2 is safe to divide by. Weights are relative to one of the run's largest.
  [[nodiscard]] bool has_weight() const { return weight > 1e-100; }

  // Kish's effective number of draws.
  [[nodiscard]] double effective_draws() const { return weight * weight / square_weight; }

  // Without the moments, which are large.
  template <typename Archive>
  void serialize(Archive& archive) {
    archive(draws, divergent, weight, square_weight, diagonal);
  }

  std::uint64_t draws = 0;
  std::uint64_t divergent = 0;
  double weight = 0;
  double square_weight = 0;
  double diagonal = 0;          // Of w k_p(x, x).
  std::vector<double> moments;  // As add_moments() sums them; of framed blocks only.
};

}  // namespace ksdmon::core
