#include "core/statistics/framed_sample.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <utility>

#include "core/draws/window.h"
#include "core/kernels/points.h"

namespace ksdmon::core {

FramedSample::FramedSample(ChainSample sample, const Frame& frame, std::size_t chain_groups)
    : dimension(frame.dimension()),
      groups(chain_groups),
      cells(groups * std::max<std::size_t>(32, 64 / groups * 2)) {
  const std::size_t numbers = draws_in(sample) * dimension;
  u.reserve(numbers);
  t.reserve(numbers);
  std::vector<double> log_weights;
  for (ChainWindow& window : sample) {
    DrawBatch draws = std::move(window.draws);
    const Standardised standard = frame.apply(draws);
    u.insert(u.end(), standard.u.begin(), standard.u.end());
    t.insert(t.end(), standard.t.begin(), standard.t.end());
    if (frame.undoes_correlations()) {
      z_.insert(z_.end(), draws.positions.begin(), draws.positions.end());
      std::ranges::transform(draws.scores, std::back_inserter(minus_g_), std::negate<>());
    }
    // Each draw stands for those that the sample skips around it.
    const double stands_for = static_cast<double>(window.span) / static_cast<double>(draws.count);
    for (const double log_weight : log_weights_of(draws)) {
      log_weights.push_back(log_weight + std::log(stands_for));
    }
    for (std::size_t i = 0; i < draws.count; ++i) {
      cell_of.push_back((i * (cells / groups) / draws.count * groups) + (window.chain % groups));
    }
  }
  weights = shares_of(std::move(log_weights));
}

double FramedSample::effective_draws() const {
  return 1 / dot(weights.data(), weights.data(), size());
}

std::vector<Covariation> covariations(const FramedSample& sample) {
  const std::size_t d = sample.dimension;
  std::vector<Covariation> all(d);
  for (std::size_t i = 0; i < sample.size(); ++i) {
    for (std::size_t j = 0; j < d; ++j) {
      all[j].u_mean += sample.weights[i] * sample.u[(i * d) + j];
      all[j].t_mean += sample.weights[i] * sample.t[(i * d) + j];
    }
  }
  for (std::size_t i = 0; i < sample.size(); ++i) {
    const double weight = sample.weights[i];
    for (std::size_t j = 0; j < d; ++j) {
      const double u = sample.u[(i * d) + j] - all[j].u_mean;
      const double t = sample.t[(i * d) + j] - all[j].t_mean;
      all[j].u_variance += weight * u * u;
      all[j].t_variance += weight * t * t;
      all[j].covariance += weight * u * t;
    }
  }
  return all;
}

}  // namespace ksdmon::core
