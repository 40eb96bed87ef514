#include "core/remedies/run_errors.h"

#include <algorithm>
#include <cmath>

#include "core/epoch/epoch.h"
#include "core/kernels/simd/loops.h"
#include "core/remedies/control_variates.h"
#include "core/statistics/witness.h"
#include "core/verdict/thresholds.h"

namespace ksdmon::core {
namespace {

constexpr std::size_t most_correlated = 1024;

// Calls use(cell, k, weight, value) for each known value of the k-th variable.
void each_value(const KeptRun& run, const CellLayout& layout,
                std::span<const std::size_t> variables, const auto& use) {
  const std::size_t d = run.spec.dimension;
  const std::size_t named = run.spec.quantity_names.size();
  const std::vector<std::uint64_t> lengths = run.lengths();
  run.each_batch([&](std::size_t chain, std::uint64_t first, const DrawBatch& batch) {
    const std::span<const double> weights = run.weights(chain, first, batch.count);
    for (std::size_t i = 0; i < batch.count; ++i) {
      const std::size_t cell = layout.cell_of(chain, first + i, lengths[chain]);
      for (std::size_t k = 0; k < variables.size() && weights[i] > 0; ++k) {
        const std::size_t j = variables[k];
        if (j < d || !batch.quantities.empty()) {
          const double value =
              j < d ? batch.positions[(i * d) + j] : batch.quantities[(i * named) + j - d];
          if (std::isfinite(value)) {
            use(cell, k, weights[i], std::clamp(value, -1e140, 1e140));
          }
        }
      }
    }
  });
}

// If the draws follow p(x) exp(-b x), the mean score is b, and their means are off by about -Cov(x)
// b. The identities of the covariances give the variances' errors likewise.
std::vector<Estimate> tilts_of(const SplitSample& sample) {
  const SampleHalf all = sample.joined();
  const std::size_t d = sample.dimension();
  Matrix z = centred(all.positions, all.weights);
  Matrix t = all.scores;
  for (std::size_t j = 0; j < d; ++j) {
    const double sd = std::sqrt(weighted_product(all.weights, z[j], z[j])) + 1e-150;
    std::ranges::transform(z[j], z[j].begin(), [=](double x) { return x / sd; });
    std::ranges::transform(t[j], t[j].begin(),
                           [=](double s) { return std::clamp(-s * sd, -1e50, 1e50); });
  }
  if (d <= most_correlated) {
    t = product(covariance_of(z, all.weights), t);
  }
  std::vector<Estimate> errors;
  for (std::size_t j = 0; j < d; ++j) {
    std::ranges::transform(z[j], t[j], z[j].begin(), std::multiplies<>());
    const double ratio = inner_product(all.weights, z[j].data());
    const double width = std::sqrt(std::max(ratio, 0.05));
    errors.push_back(
        {inner_product(all.weights, t[j].data()) / width, sample.error_of(t[j]) / width});
    errors.push_back(
        {std::log(std::max(ratio, 0.02)) / 2, sample.error_of(z[j]) / 2 / std::max(ratio, 1.0)});
  }
  return errors;
}

// A Gaussian or mean-field fit at its optimum meets those identities, however narrow it is.
double lost_shape_of(const SplitSample& sample, ThreadPool& pool) {
  double largest = 0;
  for (const Witness& witness : search_for_witnesses(sample, pool).witnesses) {
    const bool is_lost_shape = witness.aspect > Aspect::variance && witness.of_target > 0.6;
    if (is_lost_shape || witness.aspect == Aspect::correlation) {
      largest = std::max(largest, (witness.mean.value - (threshold::sure * witness.mean.error)) /
                                      std::pow(witness.width, 0.25));
    }
  }
  return std::min(largest, 1.0);
}

}  // namespace

std::vector<VariableMoments> moments_of_variables(const KeptRun& run,
                                                  std::span<const std::size_t> variables) {
  const CellLayout layout(run.spec, 1);
  std::vector<VariableMoments> moments(variables.size());
  std::vector<double> totals(variables.size());
  each_value(run, layout, variables,
             [&](std::size_t /*cell*/, std::size_t k, double weight, double value) {
               const double gap = value - moments[k].mean;
               totals[k] += weight;
               moments[k].mean += gap * (weight / totals[k]);
               moments[k].sd += weight * gap * (value - moments[k].mean);
             });
  for (std::size_t k = 0; k < moments.size(); ++k) {
    moments[k].sd = totals[k] > 0 ? std::sqrt(moments[k].sd / totals[k]) : 0;
  }
  Matrix sums(layout.size(), 2 * variables.size());
  Cells cells{
      .groups = layout.groups,
      .width = sums.columns,
      .weights = std::vector<double>(layout.size(), 1 / static_cast<double>(layout.size()))};
  each_value(run, layout, variables,
             [&](std::size_t cell, std::size_t k, double weight, double value) {
               const double z = moments[k].sd > 0 ? (value - moments[k].mean) / moments[k].sd : 0;
               sums[cell][2 * k] += weight / totals[k] * z;
               sums[cell][(2 * k) + 1] += weight / totals[k] * ((z * z) - 1) / 2;
             });
  for (std::size_t cell = 0; cell < sums.rows; ++cell) {
    cells.sums.push_back(sums[cell].data());
  }
  const std::vector<BatchMean> means = batch_means(cells);
  const Repeats repeats = run.repeats();
  const auto noise = [&](std::size_t at) {
    return std::max(means[at].likely_error * std::sqrt(repeats.factor),
                    1 / std::sqrt(repeats.worth));
  };
  for (std::size_t k = 0; k < moments.size(); ++k) {
    moments[k].mean_noise = noise(2 * k);
    moments[k].log_sd_noise = noise((2 * k) + 1);
  }
  return moments;
}

ScoredErrors errors_by_scores(const KeptRun& run, ThreadPool& pool) {
  constexpr double by_chance = 1.6;  // The mean of squared standard scores.
  const std::optional<SplitSample> sample = run.sample();
  if (!sample || sample->is_empty()) {
    return {.square_bias = 1};
  }
  ScoredErrors found{tilts_of(*sample)};
  double squares = 0;
  double scores = 1e-300;
  for (const Estimate& error : found.errors) {
    squares += error.value * error.value;
    scores += std::pow(std::min(std::abs(error.value) / error.error, 1e6), 2);
  }
  const auto count = static_cast<double>(found.errors.size());
  const double shown = squares / count * std::max(1 - (by_chance * count / scores), 0.0);
  found.square_bias = std::max(shown, std::pow(lost_shape_of(*sample, pool), 2));
  found.unexplained = 1 - ((shown + 1e-12) / (found.square_bias + 1e-12));
  return found;
}

}  // namespace ksdmon::core
