#include "core/remedies/corrected_moments.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "core/remedies/inverse_factor.h"
#include "core/statistics/batch_means.h"

namespace ksdmon::core {
namespace {

struct Correction {
  std::size_t controls;
  std::uint32_t order;
};

constexpr auto corrections = std::to_array<Correction>({{0, 0}, {1, 1}, {2, 1}, {4, 2}, {6, 2}});

// A longer correction must lower the held-out variance to this share. Otherwise the luckiest of
// several equal ones would be chosen, and its error would be too small.
constexpr double required_share = 0.75;

// No standard error is below this share of the standard deviation, which rounding could give.
constexpr double least_relative_error = 1e-12;

using CellSums = std::vector<double>;
using Residuals = std::array<CellSums, corrections.size()>;

// The controls' coefficients are fitted to the cells' means and not to single draws, since it is a
// mean whose variance counts. With autocorrelation or noisy scores the two differ.
class CellRegression {
 public:
  CellRegression(const TermSums& terms, std::size_t quantity, const CellLayout& layout)
      : terms_(terms), quantity_(quantity), layout_(layout), by_fold_(layout.folds) {
    for (std::size_t cell = 0; cell < layout.size(); ++cell) {
      const double weight = terms.weights[cell];
      std::array<double, width> row{weight};
      std::copy_n(sums(cell), Term::count, &row[1]);
      Products& products = by_fold_[layout.fold_of(cell)];
      for (std::size_t a = 0; a < width && weight > 0; ++a) {
        const double mean = row[a] / weight;
        for (std::size_t b = 0; b < width; ++b) {
          products[(a * width) + b] += mean * row[b];
        }
      }
    }
  }

  // What each correction leaves of the cells' sums: of y, and of y^2.
  [[nodiscard]] std::pair<Residuals, Residuals> residuals() const {
    std::pair<Residuals, Residuals> both;
    both.first.fill(CellSums(layout_.size()));
    both.second.fill(CellSums(layout_.size()));
    for (std::size_t fold = 0; fold < layout_.folds; ++fold) {
      std::vector<double> others(width * width);
      for (std::size_t other = 0; other < layout_.folds; ++other) {
        for (std::size_t at = 0; at < others.size() && other != fold; ++at) {
          others[at] += by_fold_[other][at];
        }
      }
      const InverseFactor factor(others, width, 1e-13);
      correct(fold, factor, others, Term::value, both.first);
      correct(fold, factor, others, Term::square, both.second);
    }
    return both;
  }

 private:
  static constexpr std::size_t width = 1 + Term::count;
  using Products = std::array<double, width * width>;

  [[nodiscard]] const double* sums(std::size_t cell) const {
    return &terms_.sums[((cell * terms_.raw.means.size()) + quantity_) * Term::count];
  }

  void correct(std::size_t fold, const InverseFactor& factor, const std::vector<double>& products,
               Term::Index response, Residuals& residuals) const {
    const std::span<const double> right(&products[(1 + response) * width], width);
    for (std::size_t k = 0; k < corrections.size(); ++k) {
      const std::size_t controls = corrections[k].controls;
      const std::vector<double> slopes = factor.solve(right, 1, 1 + controls);
      for (std::size_t cell = 0; cell < layout_.size(); ++cell) {
        if (fold_of_[cell] == fold) {
          residuals[k][cell] =
              sums(cell)[response] -
              std::inner_product(slopes.begin() + 1, slopes.end(), sums(cell), 0.0);
        }
      }
    }
  }

  static std::vector<std::size_t> folds_of(const CellLayout& layout) {
    std::vector<std::size_t> folds(layout.size());
    for (std::size_t cell = 0; cell < folds.size(); ++cell) {
      folds[cell] = layout.fold_of(cell);
    }
    return folds;
  }

  const TermSums& terms_;
  std::size_t quantity_;
  const CellLayout& layout_;
  std::vector<std::size_t> fold_of_ = folds_of(layout_);
  std::vector<Products> by_fold_;
};

// The first of each of those, where there is no control to fit.
std::pair<Residuals, Residuals> plain_sums(const TermSums& terms, std::size_t quantity) {
  std::pair<Residuals, Residuals> both;
  for (std::size_t cell = 0; cell < terms.weights.size(); ++cell) {
    const double* sums = &terms.sums[((cell * terms.raw.means.size()) + quantity) * Term::count];
    both.first[0].push_back(sums[Term::value]);
    both.second[0].push_back(sums[Term::square]);
  }
  return both;
}

// The size of the skewness of the cells' total.
double skew_of(const CellSums& sums, const std::vector<double>& weights) {
  const double mean = std::accumulate(sums.begin(), sums.end(), 0.0);
  double squares = 0;
  double cubes = 0;
  for (std::size_t cell = 0; cell < sums.size(); ++cell) {
    const double deviation = sums[cell] - (weights[cell] * mean);
    squares += deviation * deviation;
    cubes += deviation * deviation * deviation;
  }
  const double skew = std::abs(cubes) / (squares * std::sqrt(squares));
  return std::isfinite(skew) ? skew : 0;
}

// A mean of skewed terms is small, and so is its error, until their rare large values have come.
// So two standard errors on either side hold the truth too seldom, unless they are widened. The
// constants are from trials on targets with exponential and with polynomial tails.
Estimate mean_of_cells(const CellSums& sums, const TermSums& terms, const CellLayout& layout,
                       bool may_be_skewed) {
  Cells cells{.groups = layout.groups, .width = 1, .weights = terms.weights};
  for (const double& sum : sums) {
    cells.sums.push_back(&sum);
  }
  Estimate mean = batch_means(cells).front();
  const double skew = may_be_skewed ? skew_of(sums, terms.weights) : 0;
  mean.error *= std::clamp(1 + (4.5 * (skew - 0.07)), 1.0, 1.7);
  mean.error = std::max(mean.error, least_relative_error);
  return mean;
}

double scatter_of(const CellSums& sums, const std::vector<double>& weights) {
  const double mean = std::accumulate(sums.begin(), sums.end(), 0.0);
  double scatter = 0;
  for (std::size_t cell = 0; cell < sums.size(); ++cell) {
    const double deviation = sums[cell] - (weights[cell] * mean);
    scatter += deviation * deviation;
  }
  return scatter;
}

std::size_t best_correction(const Residuals& residuals, const std::vector<double>& weights,
                            std::size_t usable) {
  std::size_t best = 0;
  double least = scatter_of(residuals[0], weights);
  for (std::size_t k = 1; k < corrections.size() && corrections[k].controls <= usable; ++k) {
    const double scatter = scatter_of(residuals[k], weights);
    if (scatter < required_share * least && least > least_relative_error * least_relative_error) {
      best = k;
      least = scatter;
    }
  }
  return best;
}

}  // namespace

void add_moments(const TermSums& terms, std::size_t quantity, const CellLayout& layout,
                 std::size_t usable, double variance_factor, SummaryRow& row) {
  const double centre = terms.raw.means[quantity];
  const double unit = terms.raw.deviations[quantity];
  auto [values, squares] = usable == 0 ? plain_sums(terms, quantity)
                                       : CellRegression(terms, quantity, layout).residuals();
  // The cells of a symmetric quantity with heavy tails look skewed by chance. Its quantiles do not.
  const bool lopsided = std::abs(row.q95 + row.q5 - (2 * row.q50)) >= 0.3 * (row.q95 - row.q5);
  const auto mean_of = [&](const CellSums& sums) {
    return mean_of_cells(sums, terms, layout, lopsided);
  };
  const auto variance_of = [&](const CellSums& sums) {
    return mean_of_cells(sums, terms, layout, true);
  };
  const Estimate raw_mean = mean_of(values[0]);
  const Estimate raw_variance = variance_of(squares[0]);
  row.mean = row.raw_mean = centre;
  row.mean_se = row.raw_mean_se = unit * raw_mean.error;
  row.sd = row.raw_sd = unit * std::sqrt(variance_factor);
  row.sd_se = row.raw_sd_se = unit * raw_variance.error / 2;
  if (unit == 0 || usable == 0) {
    return;
  }

  std::size_t chosen = best_correction(values, terms.weights, usable);
  double shift = 0;
  if (const Estimate mean = mean_of(values[chosen]); chosen > 0 && mean.error < raw_mean.error) {
    shift = mean.value;
    row.mean = centre + (unit * shift);
    row.mean_se = std::max(unit * mean.error, std::min(1e-15 * std::abs(centre), *row.mean_se));
    row.order = corrections[chosen].order;
  } else {
    chosen = 0;
  }

  // To first order, mean y^2 - (mean y)^2 errs as the mean of y^2 - 2 shift y.
  for (std::size_t k = 1; k < corrections.size(); ++k) {
    for (std::size_t cell = 0; cell < layout.size(); ++cell) {
      squares[k][cell] += shift * ((shift * terms.weights[cell]) - (2 * values[chosen][cell]));
    }
  }
  chosen = best_correction(squares, terms.weights, usable);
  const Estimate variance = variance_of(squares[chosen]);
  if (chosen > 0 && variance.value > 0 &&
      variance.error / std::sqrt(variance.value) < raw_variance.error) {
    row.sd = unit * std::sqrt(variance.value);
    row.sd_se = unit * variance.error / std::sqrt(variance.value) / 2;
    row.sd_order = corrections[chosen].order;
  }
}

}  // namespace ksdmon::core
