#include "core/remedies/harm.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <string>

#include "core/remedies/run_errors.h"

namespace ksdmon::core {
namespace {

constexpr std::size_t most_shown = 5;
constexpr double farthest = 1e3;  // In standard deviations, as for a run that has diverged.
// The scores' estimate of an error is right only to first order, and leaves this share of its
// square.
constexpr double left_by_correction = 0.1;
// A run's bias is known only roughly, so its error has at least this relative standard error.
constexpr double least_doubt = 0.05;

// Each variable's mean, and then its log sd, in common units.
struct RunEstimates {
  std::vector<VariableMoments> moments;
  ScoredErrors scored;
  std::vector<double> values;
  std::vector<double> noises;  // Variances.
  double noise = 0;            // Their mean.
  double square_bias = 0;
};

// By run, the places of the quantities that all runs have.
std::vector<std::vector<std::size_t>> common_quantities(const std::vector<KeptRun>& runs) {
  std::vector<std::vector<std::size_t>> places(runs.size());
  for (const std::string& name : runs.front().spec.quantity_names) {
    const auto has_it = [&](const KeptRun& run) {
      return std::ranges::count(run.spec.quantity_names, name) > 0;
    };
    for (std::size_t r = 0; r < runs.size() && std::ranges::all_of(runs, has_it); ++r) {
      const std::vector<std::string>& names = runs[r].spec.quantity_names;
      places[r].push_back(runs[r].spec.dimension +
                          static_cast<std::size_t>(std::ranges::find(names, name) - names.begin()));
    }
  }
  return places;
}

// The units are those of the run that looks best by itself. Constants are left out.
void standardise(std::vector<RunEstimates>& all, std::vector<std::size_t>& kept) {
  for (RunEstimates& run : all) {
    for (const VariableMoments& of : run.moments) {
      run.noise += (std::pow(of.mean_noise, 2) + std::pow(of.log_sd_noise, 2)) / 2 /
                   static_cast<double>(run.moments.size());
    }
  }
  const RunEstimates& best = *std::ranges::min_element(
      all, {}, [](const RunEstimates& run) { return run.noise + run.square_bias; });
  for (std::size_t k = 0; k < best.moments.size(); ++k) {
    const VariableMoments& unit = best.moments[k];
    if (unit.sd == 0) {
      continue;
    }
    kept.push_back(k);
    for (RunEstimates& run : all) {
      const VariableMoments& of = run.moments[k];
      const double ratio = std::clamp(of.sd / unit.sd, 1 / farthest, farthest);
      run.values.push_back(std::clamp((of.mean - unit.mean) / unit.sd, -farthest, farthest));
      run.values.push_back(std::log(ratio));
      // One variable's noise is itself noisy, and narrow draws gain nothing from having less.
      run.noises.push_back((std::pow(of.mean_noise * std::max(ratio, 1.0), 2) + run.noise) / 2);
      run.noises.push_back((std::pow(of.log_sd_noise, 2) + run.noise) / 2);
    }
  }
}

struct Pooled {
  std::vector<double> squares;  // By run, the mean of its expected squared errors.
  double doubt = 0;             // The part of those that is the truth's uncertainty.
};

Pooled pooled(const std::vector<RunEstimates>& all, const std::vector<double>& square_biases,
              const std::vector<std::size_t>& kept, bool are_parameters) {
  Pooled found{std::vector<double>(all.size())};
  const auto count = static_cast<double>(2 * kept.size());
  for (std::size_t at = 0; at < 2 * kept.size(); ++at) {
    double precision = 0;
    double sum = 0;
    for (std::size_t r = 0; r < all.size(); ++r) {
      const double own = 1 / (all[r].noises[at] + square_biases[r] + 1e-12);
      precision += own;
      sum += own * all[r].values[at];
      if (are_parameters && !all[r].scored.errors.empty()) {
        const Estimate& error = all[r].scored.errors[(2 * kept[at / 2]) + (at % 2)];
        const double corrected =
            1 /
            ((error.error * error.error) + 1e-12 + (all[r].scored.unexplained * square_biases[r]) +
             (left_by_correction * (square_biases[r] + (error.value * error.value))));
        precision += corrected;
        sum += corrected * (all[r].values[at] - error.value);
      }
    }
    found.doubt += 1 / precision / count;
    for (std::size_t r = 0; r < all.size(); ++r) {
      found.squares[r] +=
          (std::pow(all[r].values[at] - (sum / precision), 2) + (1 / precision)) / count;
    }
  }
  return found;
}

// Those in which the runs differ most.
std::vector<std::size_t> shown_of(const std::vector<RunEstimates>& all,
                                  const std::vector<std::size_t>& kept) {
  std::vector<double> spreads(kept.size());
  for (const RunEstimates& run : all) {
    for (std::size_t at = 0; at < run.values.size(); ++at) {
      spreads[at / 2] += run.values[at] * run.values[at];
    }
  }
  std::vector<std::size_t> order(kept.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::greater<>(), [&](std::size_t k) { return spreads[k]; });
  order.resize(std::min(order.size(), most_shown));
  std::ranges::transform(order, order.begin(), [&](std::size_t k) { return kept[k]; });
  return order;
}

}  // namespace

void add_harm(const std::vector<KeptRun>& runs, std::span<const double> known_squares,
              ThreadPool& pool, std::vector<RankedRun>& ranked) {
  std::vector<std::vector<std::size_t>> variables = common_quantities(runs);
  const bool are_parameters = variables.front().empty();
  std::vector<RunEstimates> all;
  std::vector<double> square_biases;
  for (std::size_t r = 0; r < runs.size(); ++r) {
    if (are_parameters) {
      variables[r].resize(runs[r].spec.dimension);
      std::iota(variables[r].begin(), variables[r].end(), 0);
    }
    all.push_back({moments_of_variables(runs[r], variables[r]), errors_by_scores(runs[r], pool)});
    square_biases.push_back(all[r].square_bias = all[r].scored.square_bias + known_squares[r]);
  }
  std::vector<std::size_t> kept;
  standardise(all, kept);
  // The scores give only the rough size of a bias. How far a run lies from the others refines it.
  Pooled found;
  for (int step = 0; step < 8; ++step) {
    found = pooled(all, square_biases, kept, are_parameters);
    for (std::size_t r = 0; r < runs.size(); ++r) {
      square_biases[r] = std::sqrt(all[r].square_bias *
                                   std::max(found.squares[r] - all[r].noise, all[r].noise / 4));
    }
  }
  // The variables move together, so they count as fewer.
  const double separate = std::sqrt(std::max(2 * static_cast<double>(kept.size()), 1.0));
  for (std::size_t r = 0; r < runs.size(); ++r) {
    // The luck of one run says nothing of its sampler, so its noise counts in full.
    ranked[r].error = std::sqrt(std::max({found.squares[r], all[r].noise, known_squares[r]}));
    ranked[r].error_se = std::hypot(std::sqrt((found.doubt + (all[r].noise / 2)) / separate),
                                    least_doubt * ranked[r].error);
    for (const std::size_t k : shown_of(all, kept)) {
      const VariableMoments& of = all[r].moments[k];
      ranked[r].estimates.push_back(
          {parameter_name(runs.front().spec, variables.front()[k]), of.mean, of.sd});
    }
  }
}

}  // namespace ksdmon::core
