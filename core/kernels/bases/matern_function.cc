#include "core/kernels/bases/matern_function.h"

#include <boost/math/special_functions/bessel.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <cmath>

namespace ksdmon::core {
namespace {

using InDoubles = boost::math::policies::policy<boost::math::policies::promote_double<false>>;

// The series in Debye's expansion of K_nu(nu z), with p = 1 / sqrt(1 + z^2).
double debye_series(double nu, double p) {
  const double q = p * p;
  const double first = p * (3 - (5 * q)) / 24;
  const double second = q * (81 + (q * (-462 + (385 * q)))) / 1152;
  const double third = p * q * (30375 + (q * (-369603 + (q * (765765 - (425425 * q)))))) / 414720;
  return 1 - ((first - ((second - (third / nu)) / nu)) / nu);
}

double large_order_matern(double nu, double t) {
  const double z = t / nu;
  const double root = std::sqrt(1 + (z * z));
  const double excess = z * z / (1 + root);
  return std::exp(nu * (std::log1p(excess / 2) - excess)) / std::sqrt(root) *
         debye_series(nu, 1 / root) / debye_series(nu, 1);
}

// M_(nu-1), and the step from it to M_nu.
struct MaternPair {
  double lower;
  double step;
};

MaternPair matern_pair(double nu, double t) {
  if (t == 0) {
    return {1, 0};
  }
  if (nu >= matern_recurrence_limit) {
    return {large_order_matern(nu - 1, t),
            t * t * large_order_matern(nu - 2, t) / (4 * (nu - 1) * (nu - 2))};
  }
  if (t > 500) {
    return {0, 0};
  }
  const int climbs = static_cast<int>(std::ceil(nu)) - 2;
  const double start = nu - 1 - climbs;  // In (0, 1].
  const double scale = 2 * std::pow(t / 2, start) / boost::math::tgamma(start, InDoubles());
  MaternPair pair{
      .lower = scale * boost::math::cyl_bessel_k(start, t, InDoubles()),
      .step = scale * t / (2 * start) * boost::math::cyl_bessel_k(1 - start, t, InDoubles())};
  for (int k = 1; k <= climbs; ++k) {
    const double order = start + k;
    pair = {.lower = pair.lower + pair.step,
            .step = t * t * pair.lower / (4 * order * (order - 1))};
  }
  return pair;
}

}  // namespace

RadialTerms<double> matern_terms(const RadialProfile& profile, double square_distance) {
  const double nu = profile.shape;
  const double c = 2 * nu * profile.inverse_square_length;
  const MaternPair pair = matern_pair(nu, std::sqrt(c * square_distance));
  return {pair.lower + pair.step, c * pair.lower / (2 * (nu - 1)), -c * pair.step};
}

}  // namespace ksdmon::core
