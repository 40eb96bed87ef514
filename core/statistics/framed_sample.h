#pragma once

#include <cstddef>
#include <vector>

#include "core/draws/chain_sample.h"
#include "core/frame/frame.h"
#include "core/parallel/vectorised.h"
#include "core/statistics/batch_means.h"

namespace ksdmon::core {

// The weighted moments of one parameter's u and t.
struct Covariation {
  double u_mean = 0;
  double t_mean = 0;
  double u_variance = 0;
  double t_variance = 0;
  double covariance = 0;
};

// Draws in a frame, as rows of d numbers, each in a cell of its group of chains. The cells of the
// first half of every chain come before `cells / 2`.
class FramedSample {
 public:
  FramedSample(ChainSample sample, const Frame& frame, std::size_t chain_groups);

  [[nodiscard]] std::size_t size() const { return weights.size(); }
  // In a diagonal frame these are u and t themselves.
  [[nodiscard]] const std::vector<double>& z() const { return z_.empty() ? u : z_; }
  [[nodiscard]] const std::vector<double>& minus_g() const { return z_.empty() ? t : minus_g_; }

  // The weighted means of `width` quantities, which fill(row, values) gives for each draw.
  template <typename Fill>
  [[nodiscard]] std::vector<BatchMean> means(std::size_t width, const Fill& fill) const {
    std::vector<double> sums(cells * width);
    std::vector<double> values(width);
    Cells all{.groups = groups, .width = width, .weights = std::vector<double>(cells)};
    vectorised([&] {
      for (std::size_t i = 0; i < size(); ++i) {
        fill(i, values.data());
        const double weight = weights[i];
        double* cell = &sums[cell_of[i] * width];
        for (std::size_t k = 0; k < width; ++k) {
          cell[k] += weight * values[k];
        }
        all.weights[cell_of[i]] += weight;
      }
    });
    for (std::size_t cell = 0; cell < cells; ++cell) {
      all.sums.push_back(&sums[cell * width]);
    }
    return batch_means(all);
  }

  // Kish's effective number of draws.
  [[nodiscard]] double effective_draws() const;

  std::size_t dimension;
  std::size_t groups;
  std::size_t cells;
  std::vector<double> u;
  std::vector<double> t;
  std::vector<double> weights;  // They add up to 1.
  std::vector<std::size_t> cell_of;
  std::vector<Covariation> covariations;

 private:
  std::vector<double> z_;
  std::vector<double> minus_g_;
};

}  // namespace ksdmon::core
