#include "core/epoch/chain_spread.h"

#include <cmath>

namespace ksdmon::core {

ChainSpread::ChainSpread(std::uint64_t n0, std::size_t chains, std::size_t dimension)
    : stretch_draws_(n0 / 8),
      chains_(chains),
      d_(dimension),
      sums_(n0 > 0 ? chains * stretches * 2 * dimension : 0) {}

void ChainSpread::add(std::size_t chain, std::uint64_t draw, const double* u) {
  const std::uint64_t stretch = sums_.empty() ? 0 : draw / stretch_draws_;
  if (stretch < first_stretch || stretch >= first_stretch + stretches) {
    return;
  }
  double* sums = &sums_[place(chain, stretch)];
  for (std::size_t j = 0; j < d_; ++j) {
    sums[2 * j] += u[j];
    sums[(2 * j) + 1] += u[j] * u[j];
  }
}

RHat ChainSpread::split_r_hat(std::uint64_t n) const {
  RHat largest;
  if (sums_.empty()) {
    return largest;
  }
  const std::size_t end = n / stretch_draws_;
  const std::size_t piece = end / 4;  // In stretches; each chain has two.
  const auto length = static_cast<double>(piece * stretch_draws_);
  const auto pieces = static_cast<double>(2 * chains_);
  for (std::size_t j = 0; j < d_; ++j) {
    double means = 0;
    double square_means = 0;
    double within = 0;
    for (std::size_t k = 0; k < 2 * chains_; ++k) {
      double mean = 0;
      double square = 0;
      for (std::size_t back = 1; back <= piece; ++back) {
        const double* sums = &sums_[place(k / 2, end - (k % 2 * piece) - back) + (2 * j)];
        mean += sums[0] / length;
        square += sums[1] / length;
      }
      means += mean;
      square_means += mean * mean;
      within += (square - (mean * mean)) * length / (length - 1) / pieces;
    }
    const double between = (square_means - (means * means / pieces)) / (pieces - 1);
    const double r_hat = within > 0 ? std::sqrt(1 - (1 / length) + (between / within)) : 0;
    if (r_hat > largest.value) {
      largest = {r_hat, j};
    }
  }
  return largest;
}

}  // namespace ksdmon::core
