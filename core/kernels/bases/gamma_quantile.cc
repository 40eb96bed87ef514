#include "core/kernels/bases/gamma_quantile.h"

#include <boost/math/special_functions/erf.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <cmath>

namespace ksdmon::core {

double gamma_quantile(double shape, double probability) {
  const boost::math::policies::policy<boost::math::policies::promote_double<false>> in_doubles;
  if (shape < 1e5) {
    return boost::math::gamma_p_inv(shape, probability, in_doubles);
  }
  // Boost's series give up at huge shapes, where the distribution is normal.
  return shape + (std::sqrt(2 * shape) * boost::math::erf_inv((2 * probability) - 1, in_doubles));
}

}  // namespace ksdmon::core
