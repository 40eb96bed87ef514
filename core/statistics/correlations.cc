#include "core/statistics/correlations.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <span>
#include <vector>

#include "core/kernels/simd/loops.h"

namespace ksdmon::core {
namespace {

// Entry (a, b) is the weighted covariance of u_(first + a) and t_(first + b).
std::vector<double> cross_covariance(const FramedSample& sample,
                                     const std::vector<Covariation>& moments, std::size_t first,
                                     std::size_t width) {
  constexpr std::size_t at_once = 64;
  std::vector<double> cross(width * width);
  std::vector<double> u(at_once * width);
  std::vector<double> t(at_once * width);
  std::vector<double> means(width);
  std::ranges::transform(std::span(moments).subspan(first, width), means.begin(),
                         &Covariation::u_mean);
  for (std::size_t row = 0; row < sample.size(); row += at_once) {
    const std::size_t rows = std::min(at_once, sample.size() - row);
    for (std::size_t i = 0; i < rows; ++i) {
      const std::size_t at = ((row + i) * sample.dimension) + first;
      const double weight = sample.weights[row + i];
      for (std::size_t k = 0; k < width; ++k) {
        u[(i * width) + k] = weight * (sample.u[at + k] - means[k]);
      }
      std::copy_n(&sample.t[at], width, &t[i * width]);
    }
    multiply_add({.rows = width, .depth = rows, .columns = width, .left_transposed = true},
                 u.data(), t.data(), cross.data());
  }
  return cross;
}

Estimate pair_error(const FramedSample& sample, const std::vector<Covariation>& moments,
                    std::size_t a, std::size_t b, double in_frame) {
  const std::vector<BatchMean> of = sample.means(2, [&](std::size_t i, double* values) {
    const auto u = [&](std::size_t j) {
      return sample.u[(i * sample.dimension) + j] - moments[j].u_mean;
    };
    const auto t = [&](std::size_t j) {
      return sample.t[(i * sample.dimension) + j] - moments[j].t_mean;
    };
    values[0] = ((u(a) * (t(b) - (in_frame * t(a)))) + (u(b) * (t(a) - (in_frame * t(b))))) / 2;
    values[1] = values[0] * values[0];
  });
  // The largest of many estimates must not have the luck of a small error too.
  const double least = std::sqrt(of[1].value / sample.effective_draws());
  const double scale =
      std::max(std::sqrt(std::abs(moments[a].covariance * moments[b].covariance)), 1.0);
  return {of[0].value / scale, std::max(of[0].error, least) / scale};
}

}  // namespace

std::optional<WorstPair> worst_pair(const FramedSample& sample, const Frame& frame) {
  const std::size_t d = sample.dimension;
  const std::size_t run = std::min(d, std::max<std::size_t>(256, sample.size() / 2));
  const std::vector<Covariation>& moments = sample.covariations;
  const std::vector<double> correlations = frame.correlations();
  const auto in_frame = [&](std::size_t a, std::size_t b) {
    return correlations.empty() ? 0 : correlations[(a * d) + b];
  };

  WorstPair worst;
  double largest = 0;
  // Runs overlap, so that near neighbours are always paired.
  for (std::size_t first = 0, end = 0; end < d; first = end - (run / 16)) {
    end = std::min(d, first + run);
    const std::size_t width = end - first;
    const std::vector<double> cross = cross_covariance(sample, moments, first, width);
    for (std::size_t a = 1; a < width; ++a) {
      const Covariation& of_a = moments[first + a];
      for (std::size_t b = 0; b < a; ++b) {
        const Covariation& of_b = moments[first + b];
        const double error = cross[(a * width) + b] + cross[(b * width) + a] -
                             (in_frame(first + a, first + b) * (of_a.covariance + of_b.covariance));
        const double noise =
            (of_a.u_variance * of_b.t_variance) + (of_b.u_variance * of_a.t_variance);
        if (error * error > largest * noise && noise > 0) {
          largest = error * error / noise;
          worst.first = first + b;
          worst.second = first + a;
        }
      }
      worst.search += static_cast<double>(a);
    }
  }
  if (largest == 0) {
    return std::nullopt;
  }
  worst.error =
      pair_error(sample, moments, worst.first, worst.second, in_frame(worst.first, worst.second));
  return worst;
}

Estimate mean_square_covariance_error(const FramedSample& sample) {
  const std::size_t d = sample.dimension;
  const std::size_t buckets = std::min(d, std::clamp<std::size_t>(d / 32, 32, 256));
  std::mt19937_64 random(1);
  std::vector<double> signs(d);
  std::ranges::generate(signs, [&] { return random() % 2 == 0 ? 1.0 : -1.0; });

  const Grouping batches = batches_of(sample.groups, sample.cells);
  std::vector<std::vector<std::size_t>> rows(batches.groups);
  std::vector<std::vector<double>> folded(batches.groups);  // w z, in buckets.
  std::vector<double> weights(batches.groups);
  for (std::size_t i = 0; i < sample.size(); ++i) {
    const std::size_t batch = batches.group_of[sample.cell_of[i]];
    rows[batch].push_back(i);
    weights[batch] += sample.weights[i];
    folded[batch].resize(rows[batch].size() * buckets);
    double* to = &folded[batch][(rows[batch].size() - 1) * buckets];
    const double* z = &sample.z()[i * d];
    const double weight = sample.weights[i];
    for (std::size_t first = 0; first < d; first += buckets) {
      for (std::size_t k = 0; k < std::min(buckets, d - first); ++k) {
        to[k] += weight * signs[first + k] * z[first + k];
      }
    }
  }

  constexpr std::size_t at_once = 96;  // Coordinates of g.
  GroupGram gram(batches.groups);
  std::vector<std::vector<double>> errors(batches.groups);
  std::vector<double> scores;
  for (std::size_t first = 0; first < d; first += at_once) {
    const std::size_t width = std::min(at_once, d - first);
    for (std::size_t a = 0; a < batches.groups; ++a) {
      scores.clear();
      for (const std::size_t i : rows[a]) {
        const double* row = &sample.minus_g()[(i * d) + first];
        scores.insert(scores.end(), row, row + width);
      }
      errors[a].assign(buckets * width, 0.0);
      multiply_add(
          {.rows = buckets, .depth = rows[a].size(), .columns = width, .left_transposed = true},
          folded[a].data(), scores.data(), errors[a].data());
      for (std::size_t k = 0; k < width; ++k) {
        errors[a][((first + k) % buckets * width) + k] -= weights[a] * signs[first + k];
      }
      for (std::size_t b = 0; b < a; ++b) {
        gram(a, b) += inner_product(errors[a], errors[b].data()) / static_cast<double>(d);
        gram(b, a) = gram(a, b);
      }
    }
  }
  return cross_batch_mean(gram, weights);
}

}  // namespace ksdmon::core
