#include "tests/calibration/models.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <random>
#include <vector>

namespace ksdmon::calibration {
namespace {

// `add_terms` adds to a score of zeros, and returns the log density.
Target posterior(std::size_t d, const auto& add_terms) {
  return {.log_density =
              [=](const Point& x, Point& score) {
                std::ranges::fill(score, 0.0);
                return add_terms(x, score);
              },
          .mean = Point(d)};
}

double logistic(double x) { return 1 / (1 + std::exp(-x)); }

// These return a log density, and add its derivatives.
double normal_prior(double x, double deviation, double& score) {
  score -= x / (deviation * deviation);
  return -x * x / (2 * deviation * deviation);
}

double log_of_half_t(double x, double nu, double scale, double& score) {
  const double square = std::exp(2 * x) / (nu * scale * scale);
  score += 1 - ((nu + 1) * square / (1 + square));
  return x - ((nu + 1) / 2 * std::log1p(square));
}

double normal_with_log_scale(double residual, double log_scale, double precision,
                             double& by_residual, double& by_log_scale) {
  by_residual = -residual * precision;
  by_log_scale += (residual * residual * precision) - 1;
  return -log_scale - (residual * residual * precision / 2);
}

struct Observation {
  Point predictors;
  double response = 0;
  double deviation = 1;
};

double likelihood(Family family, const Observation& row, double eta, double& by_eta) {
  if (family == Family::normal) {
    by_eta = (row.response - eta) / (row.deviation * row.deviation);
    return -by_eta * (row.response - eta) / 2;
  }
  const double odds = std::exp(eta);
  by_eta = row.response - (family == Family::poisson ? odds : odds / (1 + odds));
  return (row.response * eta) - (family == Family::poisson ? odds : std::log1p(odds));
}

double regression_prior(const Regression& design, double prior_scale, const Point& x, Point& s) {
  const std::size_t first = design.groups > 0 ? 2 : 1;
  const std::size_t effects = first + design.predictors;
  double sum = normal_prior(x[0], 5, s[0]);
  for (std::size_t j = first; j < effects; ++j) {
    sum += normal_prior(x[j], 2.5, s[j]);
  }
  const double tau = design.groups > 0 ? std::exp(x[1]) : 0;
  sum += design.groups > 0 ? log_of_half_t(x[1], 1, prior_scale, s[1]) : 0;
  for (std::size_t j = effects; j < x.size(); ++j) {
    double slope = 0;
    sum += design.centred ? normal_with_log_scale(x[j] - x[0], x[1], 1 / (tau * tau), slope, s[1])
                          : normal_prior(x[j], 1, s[j]);
    s[j] += slope;
    s[0] -= slope;
  }
  return sum;
}

Target regression_on(const Regression& design, const std::vector<Observation>& rows,
                     double prior_scale) {
  const std::size_t first = design.groups > 0 ? 2 : 1;
  const std::size_t effects = first + design.predictors;
  return posterior(effects + design.groups, [=](const Point& x, Point& s) {
    double sum = regression_prior(design, prior_scale, x, s);
    const double tau = std::exp(x[1]);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const Point& a = rows[i].predictors;
      const std::size_t own = design.groups > 0 ? effects + (i % design.groups) : 0;
      const bool is_plain = design.centred || design.groups == 0;
      const double level = is_plain ? x[own] : x[0] + (tau * x[own]);
      double slope = 0;
      sum += likelihood(design.family, rows[i],
                        std::inner_product(a.begin(), a.end(), x.data() + first, level), slope);
      for (std::size_t j = 0; j < a.size(); ++j) {
        s[first + j] += slope * a[j];
      }
      s[own] += is_plain ? slope : slope * tau;
      if (!is_plain) {
        s[0] += slope;
        s[1] += slope * tau * x[own];
      }
    }
    return sum;
  });
}

Point correlated_predictors(std::size_t count, Random& random) {
  Point row = random.normals(count);
  const double common = 0.6 * random.normal();
  std::ranges::for_each(row, [common](double& value) { value += common; });
  return row;
}

}  // namespace

Target regression(const Regression& design, Random& random) {
  const Point coefficients = random.normals(design.predictors);
  const Point effects = random.normals(design.groups + 1);
  std::vector<Observation> rows(design.rows);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const Point& a = rows[i].predictors = correlated_predictors(design.predictors, random);
    const double eta = 0.5 +
                       (design.groups > 0 ? design.group_scale * effects[i % design.groups] : 0) +
                       (std::inner_product(a.begin(), a.end(), coefficients.begin(), 0.0) /
                        std::sqrt(static_cast<double>(2 * a.size()) + 2));
    if (design.family == Family::poisson) {
      rows[i].response = std::poisson_distribution<int>(std::exp(eta))(random.engine);
    } else {
      rows[i].response = design.family == Family::normal
                             ? eta + random.normal()
                             : static_cast<double>(random.uniform() < logistic(eta));
    }
  }
  return regression_on(design, rows, 1);
}

Target schools(bool centred) {
  return regression_on({.groups = 8, .centred = centred},
                       {{{}, 28, 15},
                        {{}, 8, 10},
                        {{}, -3, 16},
                        {{}, 7, 11},
                        {{}, -1, 9},
                        {{}, 1, 11},
                        {{}, 18, 10},
                        {{}, 12, 18}},
                       5);
}

// The log global scale, then each coefficient's standard normal and log local scale.
Target horseshoe(std::size_t rows, std::size_t predictors, Random& random) {
  std::vector<Observation> data(rows);
  for (Observation& row : data) {
    row.predictors = random.normals(predictors);
    row.response = (0.6 * row.predictors[0]) - (0.4 * row.predictors[1]) + random.normal();
  }
  return posterior(1 + (2 * predictors), [=](const Point& x, Point& s) {
    double sum = log_of_half_t(x[0], 3, 0.1, s[0]);
    Point scales(predictors);
    Point beta(predictors);
    Point by_beta(predictors);
    for (std::size_t j = 0; j < predictors; ++j) {
      sum += normal_prior(x[1 + (2 * j)], 1, s[1 + (2 * j)]) +
             log_of_half_t(x[2 + (2 * j)], 3, 1, s[2 + (2 * j)]);
      scales[j] = std::exp(x[0] + x[2 + (2 * j)]);
      beta[j] = scales[j] * x[1 + (2 * j)];
    }
    for (const Observation& row : data) {
      double slope = 0;
      sum += likelihood(Family::normal, row,
                        std::inner_product(beta.begin(), beta.end(), row.predictors.begin(), 0.0),
                        slope);
      for (std::size_t j = 0; j < predictors; ++j) {
        by_beta[j] += slope * row.predictors[j];
      }
    }
    for (std::size_t j = 0; j < predictors; ++j) {
      s[1 + (2 * j)] += by_beta[j] * scales[j];
      s[2 + (2 * j)] += by_beta[j] * beta[j];
      s[0] += by_beta[j] * beta[j];
    }
    return sum;
  });
}

// The mean log variance, the log size of its shocks, the logit of its persistence, and the shocks.
Target stochastic_volatility(std::size_t days, Random& random) {
  Point squares(days);
  double level = 0;
  for (double& square : squares) {
    level = (0.9 * level) + (0.4 * random.normal());
    square = std::exp(level) * std::pow(random.normal(), 2);
  }
  return posterior(3 + days, [=](const Point& x, Point& s) {
    const double sigma = std::exp(x[1]);
    const double phi = logistic(x[2]);
    double sum = normal_prior(x[0], 2, s[0]) + normal_prior(x[1] + 1, 0.5, s[1]) +
                 normal_prior(x[2] - 2, 0.7, s[2]);
    Point h(days + 1);
    for (std::size_t i = 0; i < days; ++i) {
      h[i + 1] = (phi * h[i]) + (sigma * x[3 + i]);
    }
    double by_h = 0;
    for (std::size_t i = days; i-- > 0;) {
      const double scaled = squares[i] * std::exp(-x[0] - h[i + 1]);
      sum += normal_prior(x[3 + i], 1, s[3 + i]) - ((x[0] + h[i + 1] + scaled) / 2);
      s[0] += (scaled - 1) / 2;
      by_h = (phi * by_h) + ((scaled - 1) / 2);
      s[3 + i] += by_h * sigma;
      s[1] += by_h * sigma * x[3 + i];
      s[2] += by_h * h[i] * phi * (1 - phi);
    }
    return sum;
  });
}

// The log size of a random walk's steps, and the walk, which is seen with noise.
Target local_level(std::size_t days, Random& random) {
  std::vector<Observation> seen(days, {.deviation = 0.7});
  double level = 0;
  for (Observation& day : seen) {
    level += random.normal();
    day.response = level + (day.deviation * random.normal());
  }
  return posterior(1 + days, [=](const Point& x, Point& s) {
    double sum = log_of_half_t(x[0], 3, 1, s[0]);
    const double precision = std::exp(-2 * x[0]);
    for (std::size_t i = 1; i <= days; ++i) {
      double slope = 0;
      sum += likelihood(Family::normal, seen[i - 1], x[i], s[i]);
      if (i > 1) {
        sum += normal_with_log_scale(x[i] - x[i - 1], x[0], precision, slope, s[0]);
        s[i] += slope;
        s[i - 1] -= slope;
      }
    }
    return sum;
  });
}

// The log size of the noise, and the coefficients.
Target autoregression(std::size_t days, std::size_t order, Random& random) {
  Point y = random.normals(days);
  for (std::size_t i = 2; i < days; ++i) {
    y[i] += (1.2 * y[i - 1]) - (0.35 * y[i - 2]);
  }
  return posterior(1 + order, [=](const Point& x, Point& s) {
    double sum = log_of_half_t(x[0], 1, 2.5, s[0]);
    const double precision = std::exp(-2 * x[0]);
    for (std::size_t i = order; i < days; ++i) {
      double slope = 0;
      sum += normal_with_log_scale(
          y[i] - std::inner_product(x.begin() + 1, x.end(), &y[i - order], 0.0), x[0], precision,
          slope, s[0]);
      for (std::size_t j = 0; j < order; ++j) {
        s[1 + j] -= slope * y[i - order + j];
      }
    }
    return sum;
  });
}

// The two means (ordered: the first, and the log of their gap), the log scales, and the logit
// weight.
Target mixture(std::size_t rows, bool ordered, Random& random) {
  Point y = random.normals(rows);
  std::ranges::for_each(y, [&](double& value) { value += random.uniform() < 0.4 ? -2.5 : 2.5; });
  return posterior(5, [=](const Point& x, Point& s) {
    const double gap = std::exp(x[1]);
    const std::array means{x[0], ordered ? x[0] + gap : x[1]};
    const std::array precisions{std::exp(-2 * x[2]), std::exp(-2 * x[3])};
    const double share = logistic(x[4]);
    const std::array log_shares{std::log(share), std::log1p(-share)};
    std::array<double, 2> by_mean{};
    double sum = normal_prior(means[0], 3, by_mean[0]) + normal_prior(means[1], 3, by_mean[1]) +
                 normal_prior(x[2], 0.4, s[2]) + normal_prior(x[3], 0.4, s[3]) +
                 normal_prior(x[4], 0.7, s[4]);
    for (const double value : y) {
      std::array<double, 2> logs{};
      std::array<double, 2> slopes{};
      std::array<double, 2> by_scale{};
      for (std::size_t k = 0; k < 2; ++k) {
        logs[k] = log_shares[k] + normal_with_log_scale(means[k] - value, x[2 + k], precisions[k],
                                                        slopes[k], by_scale[k]);
      }
      const double ratio = std::exp(-std::abs(logs[0] - logs[1]));
      const double first = (logs[0] > logs[1] ? 1 : ratio) / (1 + ratio);
      sum += std::max(logs[0], logs[1]) + std::log1p(ratio);
      s[4] += first - share;
      const std::array belongs{first, 1 - first};
      for (std::size_t k = 0; k < 2; ++k) {
        by_mean[k] += belongs[k] * slopes[k];
        s[2 + k] += belongs[k] * by_scale[k];
      }
    }
    s[0] = by_mean[0] + (ordered ? by_mean[1] : 0);
    s[1] = ordered ? (by_mean[1] * gap) + 1 : by_mean[1];
    return sum + (ordered ? x[1] : 0);
  });
}

Target funnel(std::size_t d, double deviation) {
  Target target = posterior(d, [=](const Point& x, Point& s) {
    double sum = normal_prior(x[0], deviation, s[0]);
    for (std::size_t j = 1; j < d; ++j) {
      sum += normal_with_log_scale(x[j], x[0], std::exp(-2 * x[0]), s[j], s[0]);
    }
    return sum;
  });
  target.draw = [=](Random& random) {
    Point x = random.normals(d);
    x[0] *= deviation;
    std::for_each(x.begin() + 1, x.end(), [&](double& value) { value *= std::exp(x[0]); });
    return x;
  };
  return target;
}

}  // namespace ksdmon::calibration
