#include "core/statistics/directions.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <initializer_list>
#include <numbers>
#include <random>

#include "core/kernels/simd/loops.h"

namespace ksdmon::core {
namespace {

// The first or second half of every chain.
class Half {
 public:
  Half(const FramedSample& sample, std::size_t which)
      : sample_(sample), d_(sample.dimension), z_{sample.z()}, inward_{sample.minus_g()} {
    double total = 0;
    for (std::size_t i = 0; i < sample.size(); ++i) {
      if (2 * sample.cell_of[i] / sample.cells == which) {
        if (rows.empty() || rows.back() + 1 != i) {
          stretch_starts_.push_back(rows.size());
        }
        rows.push_back(i);
        weights.push_back(sample.weights[i]);
        total += weights.back();
      }
    }
    stretch_starts_.push_back(rows.size());
    for (double& weight : weights) {
      weight = total > 0 ? weight / total : 0;
    }
    for (Matrix* matrix : {&z_, &inward_}) {
      matrix->mean = sum_rows({{matrix->values, [this](std::size_t k) { return weights[k]; }}});
    }
  }

  [[nodiscard]] std::vector<double> along(const std::vector<double>& matrix,
                                          const Direction& direction) const {
    std::vector<double> values(rows.size());
    for (std::size_t k = 0; k < rows.size(); ++k) {
      values[k] = along(matrix, direction, k);
    }
    return values;
  }

  [[nodiscard]] std::vector<double> centred(std::vector<double> values) const {
    const double mean = inner_product(weights, values.data());
    for (double& value : values) {
      value -= mean;
    }
    return values;
  }

  [[nodiscard]] std::array<Direction, Suspect::kinds> suspects(const Direction& start) const {
    const auto [with_scores, with_itself, of_steps] = d_ <= 32 ? by_matrices() : by_draws();
    const ExtremeDirections misfits = lanczos(with_scores, start, 10);
    Direction shifted = inward_.mean;
    normalise(shifted);
    // What looks narrow or shifted may be only slow, so that search starts from there.
    Direction accused(d_);
    for (std::size_t j = 0; j < d_; ++j) {
      accused[j] = shifted[j] + (0.6 * misfits.lowest[j]) + (0.3 * misfits.highest[j]);
    }
    return {misfits.lowest, misfits.highest, shifted, lanczos(with_itself, start, 6).highest,
            lanczos(of_steps, accused, 20).lowest};
  }

  std::vector<std::size_t> rows;
  std::vector<double> weights;

 private:
  struct Matrix {
    const std::vector<double>& values;
    Direction mean;  // Over this half.
  };

  // The half's rows of `values`, each times factor(k), which is asked for in order.
  struct Term {
    const std::vector<double>& values;
    std::function<double(std::size_t)> factor;
  };

  [[nodiscard]] double along(const std::vector<double>& matrix, const Direction& direction,
                             std::size_t k) const {
    return k < rows.size() ? inner_product(direction, &matrix[rows[k] * d_]) : 0;
  }

  // Products with Cov(z, -g) made symmetric, with Cov(z), and with the steps' second moments.
  using Products = std::array<std::function<Direction(const Direction&)>, 3>;

  [[nodiscard]] Products by_draws() const {
    const auto covary = [this](const Matrix& of, const Matrix& with, const Direction& v) {
      const double mean = inner_product(v, with.mean.data());
      return Term{of.values, [=, this, &with, &v](std::size_t k) {
                    return weights[k] * (along(with.values, v, k) - mean);
                  }};
    };
    return {[=, this](const Direction& v) {
              return sum_rows({covary(z_, inward_, v), covary(inward_, z_, v)});
            },
            [=, this](const Direction& v) { return sum_rows({covary(z_, z_, v)}); },
            [this](const Direction& v) { return sum_rows({steps_along(v)}); }};
  }

  // In few dimensions the matrices themselves cost less.
  [[nodiscard]] Products by_matrices() const {
    const Direction& mean = z_.mean;
    std::array<std::vector<double>, 4> parts;
    parts.fill(std::vector<double>(rows.size() * d_));
    auto& [weighted, inward, z, steps] = parts;
    for (std::size_t k = 0; k < rows.size(); ++k) {
      const bool follows = k > 0 && rows[k] == rows[k - 1] + 1;
      for (std::size_t j = 0, at = k * d_; j < d_; ++j, ++at) {
        z[at] = sample_.z()[(rows[k] * d_) + j];
        inward[at] = sample_.minus_g()[(rows[k] * d_) + j];
        weighted[at] = weights[k] * (z[at] - mean[j]);
        steps[at] = follows ? z[at] - z[at - d_] : 0;
      }
    }
    const auto symmetric = [this](const std::vector<double>& a, const std::vector<double>& b) {
      std::vector<double> matrix(d_ * d_);
      multiply_add({.rows = d_, .depth = rows.size(), .columns = d_, .left_transposed = true},
                   a.data(), b.data(), matrix.data());
      return [matrix](const Direction& v) {
        const std::size_t d = v.size();
        Direction product(d);
        for (std::size_t k = 0; k < matrix.size(); ++k) {
          product[k / d] += matrix[k] * v[k % d];
          product[k % d] += matrix[k] * v[k / d];
        }
        return product;
      };
    };
    return {symmetric(weighted, inward), symmetric(weighted, z), symmetric(steps, steps)};
  }

  // The rows add up to the sum of each step times its own length along the direction.
  [[nodiscard]] Term steps_along(const Direction& v) const {
    return {z_.values,
            [this, &v, here = along(z_.values, v, 0), step = 0.0](std::size_t k) mutable {
              const bool is_last = k + 1 == rows.size();
              const double next = is_last ? 0 : along(z_.values, v, k + 1);
              const double before = step;
              step = !is_last && rows[k + 1] == rows[k] + 1 ? next - here : 0;
              here = next;
              return before - step;
            }};
  }

  // A few rows at a time, so that those that a factor has read are still in the cache.
  [[nodiscard]] Direction sum_rows(std::initializer_list<Term> terms) const {
    std::array<double, 4> factors{};
    Direction sum(d_);
    for (std::size_t k = 0; k + 1 < stretch_starts_.size(); ++k) {
      const std::size_t end = stretch_starts_[k + 1];
      for (std::size_t at = stretch_starts_[k]; at < end; at += factors.size()) {
        const std::size_t count = std::min(factors.size(), end - at);
        for (const Term& term : terms) {
          for (std::size_t i = 0; i < count; ++i) {
            factors[i] = term.factor(at + i);
          }
          multiply_add({.rows = 1, .depth = count, .columns = d_}, factors.data(),
                       &term.values[rows[at] * d_], sum.data());
        }
      }
    }
    return sum;
  }

  const FramedSample& sample_;
  std::size_t d_;
  std::vector<std::size_t> stretch_starts_;
  Matrix z_;
  Matrix inward_;
};

struct SuspectSum {
  enum Index : std::uint8_t { t, ut, u, u_squared, u_fourth, count };
};

// Fills the half's rows of `terms`, which has SuspectSum::count numbers for each draw.
void test_along(const FramedSample& sample, const Half& half, const Direction& direction,
                std::vector<double>& terms) {
  const std::vector<double> u = half.centred(half.along(sample.z(), direction));
  const std::vector<double> t = half.along(sample.minus_g(), direction);
  const double t_mean = inner_product(half.weights, t.data());
  double variance = 0;
  double covariance = 0;
  for (std::size_t k = 0; k < u.size(); ++k) {
    variance += half.weights[k] * u[k] * u[k];
    covariance += half.weights[k] * u[k] * t[k];
  }
  const double target_deviation = std::sqrt(std::max(variance / std::max(covariance, 1.0), 1.0));
  const double scale = variance > 0 ? 1 / std::sqrt(variance) : 0;
  for (std::size_t k = 0; k < u.size(); ++k) {
    double* to = &terms[half.rows[k] * SuspectSum::count];
    to[SuspectSum::t] = t[k] * target_deviation;
    to[SuspectSum::ut] = variance > 0 ? (u[k] * (t[k] - t_mean)) - 1 : 0;
    to[SuspectSum::u] = u[k] * scale;
    to[SuspectSum::u_squared] = std::pow(u[k] * scale, 2);
    to[SuspectSum::u_fourth] = std::pow(to[SuspectSum::u_squared], 2);
  }
}

// The two halves' views of one direction, added up, and how well they agree.
double add_aligned(Direction& a, Direction b) {
  normalise(a);
  normalise(b);
  const double cosine = inner_product(a, b.data());
  for (std::size_t j = 0; j < a.size(); ++j) {
    a[j] += std::copysign(1.0, cosine) * b[j];
  }
  normalise(a);
  return std::abs(cosine);
}

}  // namespace

Suspects suspects_of(const FramedSample& sample) {
  std::mt19937_64 random(1);
  Direction start(sample.dimension);
  std::ranges::generate(start, [&] { return static_cast<double>(random() % 2000) - 999.5; });
  const std::array halves{Half(sample, 0), Half(sample, 1)};
  const std::array found{halves[0].suspects(start), halves[1].suspects(start)};

  Suspects suspects;
  std::vector<double> terms(sample.size() * SuspectSum::count);
  for (std::size_t kind = 0; kind < Suspect::kinds; ++kind) {
    Suspect& suspect = suspects[kind];
    suspect.found = {found[0][kind], found[1][kind]};
    // An eigenvector's sign is arbitrary, and the halves' must agree.
    if (kind != Suspect::shifted && inner_product(suspect.found[0], suspect.found[1].data()) < 0) {
      std::ranges::transform(suspect.found[1], suspect.found[1].begin(), std::negate<>());
    }
    test_along(sample, halves[1], suspect.found[0], terms);
    test_along(sample, halves[0], suspect.found[1], terms);
    const std::vector<BatchMean> of =
        sample.means(SuspectSum::count, [&](std::size_t i, double* values) {
          std::copy_n(&terms[i * SuspectSum::count], SuspectSum::count, values);
        });
    // The two tests share their draws, so they may be no better than one.
    const auto of_one = [](const Estimate& both) {
      return Estimate{both.value, both.error * std::numbers::sqrt2};
    };
    const BatchMean& square = of[SuspectSum::u_squared];
    suspect.mean_identity = of_one(of[SuspectSum::t]);
    suspect.variance_identity = of_one(of[SuspectSum::ut]);
    suspect.mixing_ess = std::min(
        effective_size(square.value, of[SuspectSum::u]),
        effective_size(of[SuspectSum::u_fourth].value - (square.value * square.value), square));
  }
  return suspects;
}

// A combination's weights are the clearer where the target is narrow along it, and the parameters'
// correlations with it where it is broad.
Direction loadings_of(const Suspect& suspect, const Frame& frame) {
  Direction weights = frame.weights_in(suspect.found[0]);
  Direction correlations = frame.correlations_with(suspect.found[0]);
  const double of_weights = add_aligned(weights, frame.weights_in(suspect.found[1]));
  return of_weights >= add_aligned(correlations, frame.correlations_with(suspect.found[1]))
             ? weights
             : correlations;
}

double variance_error_implied(const Suspect& suspect, const Frame& frame,
                              const std::vector<double>& variance_errors) {
  double error = 0;
  for (const Direction& direction : suspect.found) {
    const Direction weights = frame.weights_in(direction);
    const Direction correlations = frame.correlations_with(direction);
    for (std::size_t j = 0; j < weights.size(); ++j) {
      error += weights[j] * correlations[j] * variance_errors[j] / 2;
    }
  }
  return error;
}

}  // namespace ksdmon::core
