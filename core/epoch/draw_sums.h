#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace ksdmon::core {

// Sums over single draws, for a block, a chain, or any union of them.
struct DrawSums {
  // Weighted sums of these, for each coordinate; frame.h defines u and t.
  enum Moment : std::uint8_t { t, ut_minus_1, u, u_squared, u_fourth, moment_count };

  void add_moments(double w, const double* us, const double* ts, std::size_t d) {
    moments.resize(moment_count * d);
    for (std::size_t j = 0; j < d; ++j) {
      double* sums = &moments[j * moment_count];
      const double square = us[j] * us[j];
      sums[t] += w * ts[j];
      sums[ut_minus_1] += w * ((us[j] * ts[j]) - 1);
      sums[u] += w * us[j];
      sums[u_squared] += w * square;
      sums[u_fourth] += w * square * square;
    }
  }

  [[nodiscard]] double moment(Moment which, std::size_t j) const {
    return moments.empty() ? 0 : moments[(j * moment_count) + which];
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

  template <typename Archive>
  void serialize(Archive& archive) {
    archive(draws, divergent, weight, square_weight, diagonal, moments);
  }

  std::uint64_t draws = 0;
  std::uint64_t divergent = 0;
  double weight = 0;
  double square_weight = 0;
  double diagonal = 0;  // Of w k_p(x, x).
  std::vector<double> moments;
};

}  // namespace ksdmon::core
