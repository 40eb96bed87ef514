// The KSD straight from its definition, with derivatives by hyper-dual numbers. It shares no
// formula with the core.
#pragma once

#include <ksdmon/draws.h>
#include <ksdmon/settings.h>

#include <cmath>
#include <vector>

namespace ksdmon::core::definition {

// value + x e1 + y e2 + xy e1 e2, where e1^2 = e2^2 = 0.
struct Dual {
  double value = 0;
  double x = 0;
  double y = 0;
  double xy = 0;

  Dual operator+(const Dual& b) const { return {value + b.value, x + b.x, y + b.y, xy + b.xy}; }
  Dual operator*(const Dual& b) const {
    return {value * b.value, (x * b.value) + (value * b.x), (y * b.value) + (value * b.y),
            (xy * b.value) + (x * b.y) + (y * b.x) + (value * b.xy)};
  }
  [[nodiscard]] Dual power(double p) const {
    const double f = std::pow(value, p);
    const double slope = p * f / value;
    return {f, slope * x, slope * y, (slope * xy) + ((p - 1) * slope / value * x * y)};
  }
};

// The IMQ moment kernel, differentiated in coordinate j of both points.
inline Dual kernel(const Settings& settings, const double* x, const double* y, std::size_t d,
                   std::size_t j) {
  const Dual tau2{*settings.tau * *settings.tau};
  Dual u;
  Dual ax = tau2;
  Dual ay = tau2;
  Dual inner = tau2;
  for (std::size_t k = 0; k < d; ++k) {
    const Dual a{x[k], k == j ? 1.0 : 0.0, 0};
    const Dual b{y[k], 0, k == j ? 1.0 : 0.0};
    const Dual gap = a + (b * Dual{-1});
    u = u + (gap * gap);
    ax = ax + (a * a);
    ay = ay + (b * b);
    inner = inner + (a * b);
  }
  const Dual base =
      (Dual{1} + (u * Dual{std::pow(*settings.lengthscale, -2)})).power(settings.imq_beta);
  return settings.moments == 0 ? base
                               : (ax * ay).power((settings.moments - 1) / 2) *
                                     (base + (inner * (ax * ay).power(-0.5)));
}

// For Langevin's diffusion.
inline double ksd(const Settings& settings, const DrawBatch& draws) {
  const std::size_t d = draws.positions.size() / draws.count;
  double sum = 0;
  double total = 0;
  for (std::size_t a = 0; a < draws.count; ++a) {
    const double weight = draws.weights.empty() ? 1 : draws.weights[a];
    total += weight;
    for (std::size_t b = 0; b < draws.count; ++b) {
      for (std::size_t j = 0; j < d; ++j) {
        const Dual k = kernel(settings, &draws.positions[a * d], &draws.positions[b * d], d, j);
        const double s = draws.scores[(a * d) + j];
        const double t = draws.scores[(b * d) + j];
        sum += weight * (draws.weights.empty() ? 1 : draws.weights[b]) *
               ((s * t * k.value) + (s * k.y) + (t * k.x) + k.xy);
      }
    }
  }
  return std::sqrt(sum) / total;
}

}  // namespace ksdmon::core::definition
