#include "core/statistics/framed_sample.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <utility>

#include "core/draws/window.h"
#include "core/kernels/points.h"
#include "core/kernels/simd/loops.h"

namespace ksdmon::core {
namespace {

std::vector<Covariation> covariations_of(const FramedSample& sample) {
  const std::size_t d = sample.dimension;
  const auto mean_of = [&](const std::vector<double>& rows) {
    std::vector<double> mean(d);
    multiply_add({.rows = 1, .depth = sample.size(), .columns = d}, sample.weights.data(),
                 rows.data(), mean.data());
    return mean;
  };
  const std::vector<double> u_mean = mean_of(sample.u);
  const std::vector<double> t_mean = mean_of(sample.t);
  std::vector<double> u_variance(d);
  std::vector<double> t_variance(d);
  std::vector<double> covariance(d);
  const auto add = [&](std::size_t i, double* __restrict uu, double* __restrict tt,
                       double* __restrict ut) {
    const double weight = sample.weights[i];
    for (std::size_t j = 0; j < d; ++j) {
      const double u = sample.u[(i * d) + j] - u_mean[j];
      const double t = sample.t[(i * d) + j] - t_mean[j];
      uu[j] += weight * u * u;
      tt[j] += weight * t * t;
      ut[j] += weight * u * t;
    }
  };
  vectorised([&] {
    for (std::size_t i = 0; i < sample.size(); ++i) {
      add(i, u_variance.data(), t_variance.data(), covariance.data());
    }
  });
  std::vector<Covariation> all(d);
  for (std::size_t j = 0; j < d; ++j) {
    all[j] = {u_mean[j], t_mean[j], u_variance[j], t_variance[j], covariance[j]};
  }
  return all;
}

}  // namespace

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
    const double stands_for =
        std::log(static_cast<double>(window.span) / static_cast<double>(draws.count));
    for (const double log_weight : log_weights_of(draws)) {
      log_weights.push_back(log_weight + stands_for);
    }
    for (std::size_t i = 0; i < draws.count; ++i) {
      cell_of.push_back((i * (cells / groups) / draws.count * groups) + (window.chain % groups));
    }
  }
  weights = shares_of(std::move(log_weights));
  covariations = covariations_of(*this);
}

double FramedSample::effective_draws() const {
  return 1 / dot(weights.data(), weights.data(), size());
}

}  // namespace ksdmon::core
