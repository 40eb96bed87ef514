#include "core/kernels/bases/scale_mixture.h"

#include <boost/math/special_functions/gamma.hpp>

namespace ksdmon::core {

double mixture_quantile(const RadialProfile& profile, double probability) {
  const boost::math::policies::policy<boost::math::policies::promote_double<false>> in_doubles;
  switch (profile.base) {
    case BaseKernel::imq:
      return boost::math::gamma_p_inv(-profile.imq_beta, probability, in_doubles);
    case BaseKernel::matern:
      return profile.matern_nu /
             (2 * boost::math::gamma_q_inv(profile.matern_nu, probability, in_doubles));
    case BaseKernel::gaussian:
      break;
  }
  return 0.5;
}

}  // namespace ksdmon::core
