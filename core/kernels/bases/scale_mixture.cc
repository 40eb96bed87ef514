#include "core/kernels/bases/scale_mixture.h"

#include <boost/math/special_functions/erf.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <cmath>

namespace ksdmon::core {
namespace {

double gamma_quantile(double shape, double probability) {
  const boost::math::policies::policy<boost::math::policies::promote_double<false>> in_doubles;
  if (shape < 1e5) {
    return boost::math::gamma_p_inv(shape, probability, in_doubles);
  }
  // Boost's series give up at huge shapes, where the distribution is normal.
  return shape + (std::sqrt(2 * shape) * boost::math::erf_inv((2 * probability) - 1, in_doubles));
}

}  // namespace

double mixture_quantile(const RadialProfile& profile, double probability) {
  switch (profile.base) {
    case BaseKernel::imq:
      return gamma_quantile(-profile.imq_beta, probability);
    case BaseKernel::matern:
      return profile.matern_nu / (2 * gamma_quantile(profile.matern_nu, 1 - probability));
    case BaseKernel::gaussian:
      break;
  }
  return 0.5;
}

}  // namespace ksdmon::core
