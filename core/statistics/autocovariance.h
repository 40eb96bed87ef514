#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace ksdmon::core {

// The mean autocovariance of equally long, centred chains. The first lags are summed as they are
// asked for; a chain that needs more gets them all from a Fourier transform.
class Autocovariance {
 public:
  // `centred` holds chain after chain, and must outlive this.
  Autocovariance(std::span<const double> centred, std::size_t chains)
      : centred_(centred), length_(centred.size() / chains) {}

  double at(std::size_t lag);

 private:
  void transform();

  std::span<const double> centred_;
  std::size_t length_;
  std::vector<double> all_sums_;
};

}  // namespace ksdmon::core
