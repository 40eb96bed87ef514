#include "client/cli/demo/langevin.h"

#include <cmath>

namespace ksdmon::cli {
namespace {

constexpr double langevin_step = 0.6;

// log [p(from) q(to | from)], up to a constant.
double log_flow(const DemoVector& from, const DemoVector& to) {
  return (-from.squaredNorm() / 2) -
         ((to - (1 - langevin_step) * from).squaredNorm() / (4 * langevin_step));
}

}  // namespace

LangevinChain::LangevinChain(const DemoTarget& target, bool metropolis, std::uint64_t seed)
    : target_(target), metropolis_(metropolis), random_(seed), standard_(6 * noise()) {}

void LangevinChain::step() {
  const DemoVector proposal =
      (1 - langevin_step) * standard_ + std::sqrt(2 * langevin_step) * noise();
  const double uniform = std::uniform_real_distribution<double>()(random_);
  if (!metropolis_ ||
      std::log(uniform) < log_flow(proposal, standard_) - log_flow(standard_, proposal)) {
    standard_ = proposal;
  }
}

DemoVector LangevinChain::position() const {
  return target_.mean + target_.sd.cwiseProduct(standard_);
}

DemoVector LangevinChain::score() const { return -standard_.cwiseQuotient(target_.sd); }

DemoVector LangevinChain::noise() {
  std::normal_distribution<double> normal;
  DemoVector values;
  for (double& value : values) {
    value = normal(random_);
  }
  return values;
}

}  // namespace ksdmon::cli
