#include "core/statistics/shape.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include "core/kernels/simd/loops.h"

namespace ksdmon::core {
namespace {

// u^2 and u^3, damped by about exp(-u^2 / 8) so that outliers do not rule them, with their slopes.
struct DampedPowers {
  explicit DampedPowers(double u) {
    const double u2 = u * u;
    const double q = std::max(1 - (u2 / 64), 0.0);
    const double q2 = q * q;
    const double q7 = q2 * q2 * q2 * q;
    square = u2 * q7 * q;
    square_slope = u * q7 * ((2 * q) - (u2 / 4));
    cube = u * square;
    cube_slope = square + (u * square_slope);
  }

  double square;
  double square_slope;
  double cube;
  double cube_slope;
};

// Makes those two identities orthonormal, under a Gaussian target, to the mean's and variance's.
class ShapeIdentities {
 public:
  ShapeIdentities() {
    level_ = gaussian_mean([](double u) { return DampedPowers(u).square; });
    slope_ = gaussian_mean([](double u) { return u * DampedPowers(u).cube; });
    skew_scale_ =
        1 /
        std::sqrt(gaussian_mean([&](double u) { return std::pow(skew(DampedPowers(u), u), 2); }));
    peak_scale_ = 1 / std::sqrt(gaussian_mean(
                          [&](double u) { return std::pow(peak(DampedPowers(u), u, u), 2); }));
  }

  [[nodiscard]] double skew(const DampedPowers& f, double t) const {
    return skew_scale_ * ((t * (f.square - level_)) - f.square_slope);
  }
  [[nodiscard]] double peak(const DampedPowers& f, double u, double t) const {
    return peak_scale_ * ((t * (f.cube - (slope_ * u))) - (f.cube_slope - slope_));
  }

 private:
  static double gaussian_mean(const auto& f) {
    double sum = 0;
    double mass = 0;
    for (int step = -80; step <= 80; ++step) {
      const double density = std::exp(-step * step / 200.0);
      sum += density * f(step / 10.0);
      mass += density;
    }
    return sum / mass;
  }

  double level_ = 0;
  double slope_ = 0;
  double skew_scale_ = 1;
  double peak_scale_ = 1;
};

struct ShapeSum {
  enum Index : std::uint8_t { skew, peak, lower, lower_count, upper, upper_count, count };
};

constexpr double tail_start = 1.3;
constexpr Estimate no_evidence{0, 1};

// For f = max(u - tail_start, 0). Its terms are skewed like exponentials, so a low mean comes with
// too low an error, and the second term makes up for that.
Estimate tail_reach(const BatchMean& identity, const BatchMean& share) {
  if (share.value < 1e-6) {
    return no_evidence;
  }
  const double shortfall = identity.value / share.value;
  const double reach = std::clamp(1 + shortfall, 0.0, 1.0);
  const double own = std::pow(identity.error, 2) - std::pow(shortfall * share.error, 2);
  const double missing = 0.75 * (1 - (reach * reach)) * std::pow(share.likely_error, 2);
  return {shortfall,
          std::sqrt(std::max(own, identity.error * identity.error / 4) + missing) / share.value};
}

// The terms of some neighbouring parameters, as a row for each ShapeSum.
class ShapeTerms {
 public:
  static constexpr std::size_t most = 128;  // Parameters whose cells the cache holds.

  ShapeTerms(const ShapeIdentities& identities, const FramedSample& sample, std::size_t first)
      : width(std::min(most, sample.dimension - first)),
        identities_(identities),
        sample_(sample),
        first_(first) {
    for (std::size_t k = 0; k < width; ++k) {
      const Covariation& of = sample.covariations[first + k];
      u_mean_[k] = of.u_mean;
      t_mean_[k] = of.t_mean;
      // Scores that do not pull inward have no shape to compare with.
      if (of.covariance > 0.01) {
        u_scale_[k] = 1 / std::sqrt(of.u_variance);
        t_scale_[k] = 1 / (u_scale_[k] * of.covariance);
      }
    }
  }

  [[nodiscard]] bool has_shape(std::size_t k) const { return u_scale_[k] > 0; }

  void fill(std::size_t draw, double* values) {
    const std::size_t at = (draw * sample_.dimension) + first_;
    standardise(&sample_.u[at], &sample_.t[at]);
    fill_bulk(values + (ShapeSum::skew * width), values + (ShapeSum::peak * width));
    fill_tail(-1, values + (ShapeSum::lower * width), values + (ShapeSum::lower_count * width));
    fill_tail(1, values + (ShapeSum::upper * width), values + (ShapeSum::upper_count * width));
  }

  const std::size_t width;

 private:
  using Row = std::array<double, most>;

  void standardise(const double* __restrict u, const double* __restrict t) {
    for (std::size_t k = 0; k < width; ++k) {
      u_[k] = (u[k] - u_mean_[k]) * u_scale_[k];
      t_[k] = (t[k] - t_mean_[k]) * t_scale_[k];
    }
  }

  void fill_bulk(double* __restrict skew, double* __restrict peak) const {
    const ShapeIdentities identities = identities_;
    for (std::size_t k = 0; k < width; ++k) {
      const DampedPowers f(u_[k]);
      const double if_shaped = identities.peak(f, u_[k], t_[k]);
      skew[k] = identities.skew(f, t_[k]);
      peak[k] = has_shape(k) ? if_shaped : 0;
    }
  }

  void fill_tail(double side, double* __restrict identity, double* __restrict count) const {
    for (std::size_t k = 0; k < width; ++k) {
      count[k] = side * u_[k] > tail_start ? 1 : 0;
      identity[k] = count[k] * ((t_[k] * (u_[k] - (side * tail_start))) - 1);
    }
  }

  ShapeIdentities identities_;
  const FramedSample& sample_;
  std::size_t first_;
  Row u_mean_{};
  Row t_mean_{};
  Row u_scale_{};
  Row t_scale_{};
  Row u_{};
  Row t_{};
};

}  // namespace

Shapes shapes_of(const FramedSample& sample) {
  static const ShapeIdentities identities;
  const std::size_t d = sample.dimension;
  Shapes shapes{.parameters = std::vector<ParameterShape>(
                    d, {no_evidence, no_evidence, no_evidence, no_evidence})};
  const std::vector<double> ones(ShapeTerms::most, 1);
  std::vector<double> pooled(2 * sample.size());
  for (std::size_t first = 0; first < d; first += ShapeTerms::most) {
    ShapeTerms terms(identities, sample, first);
    const std::size_t width = terms.width;
    const std::vector<BatchMean> means =
        sample.means(width * ShapeSum::count, [&](std::size_t i, double* values) {
          terms.fill(i, values);
          pooled[2 * i] += inner_product({values + (ShapeSum::skew * width), width}, ones.data());
          pooled[(2 * i) + 1] +=
              inner_product({values + (ShapeSum::peak * width), width}, ones.data());
        });
    for (std::size_t k = 0; k < width; ++k) {
      const auto of = [&](ShapeSum::Index which) { return means[(which * width) + k]; };
      if (terms.has_shape(k)) {
        shapes.parameters[first + k] = {of(ShapeSum::skew), of(ShapeSum::peak),
                                        tail_reach(of(ShapeSum::lower), of(ShapeSum::lower_count)),
                                        tail_reach(of(ShapeSum::upper), of(ShapeSum::upper_count))};
      }
    }
  }
  const std::vector<BatchMean> averages = sample.means(2, [&](std::size_t i, double* values) {
    values[0] = pooled[2 * i] / static_cast<double>(d);
    values[1] = pooled[(2 * i) + 1] / static_cast<double>(d);
  });
  shapes.pooled_skew = averages[0];
  shapes.pooled_peak = averages[1];
  return shapes;
}

std::vector<bool> ruled_by_one_score(const FramedSample& sample) {
  const std::size_t d = sample.dimension;
  const std::vector<Covariation>& moments = sample.covariations;
  std::vector<bool> ruled(d);
  for (std::size_t i = 0; i < sample.size(); ++i) {
    for (std::size_t j = 0; j < d; ++j) {
      const double u = sample.u[(i * d) + j] - moments[j].u_mean;
      const double t = sample.t[(i * d) + j] - moments[j].t_mean;
      if (sample.weights[i] * t * t > 0.12 * moments[j].t_variance &&
          3 * u * u * moments[j].t_variance < t * t * moments[j].u_variance) {
        ruled[j] = true;
      }
    }
  }
  return ruled;
}

}  // namespace ksdmon::core
