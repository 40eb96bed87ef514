#include "core/statistics/clumps.h"

#include <array>
#include <cmath>
#include <numbers>
#include <vector>

#include "core/draws/window.h"
#include "core/statistics/lanczos.h"
#include "core/statistics/quantile.h"
#include "core/statistics/whitening.h"

namespace ksdmon::core {

double scatter_of_clumps(const SplitSample& sample) {
  constexpr std::size_t waves = 24;
  // In radians for each standard deviation. At 3, a Gaussian's characteristic function is 0.01.
  constexpr double longest = 2.6;
  constexpr double shortest = 4.4;
  constexpr double normal_median = 0.6745;
  constexpr double by_chance = 1.6;

  const std::array<View, 2> views = whitened(sample.halves[0], sample.halves[1]);
  Matrix directions(waves, sample.dimension());
  for (std::size_t at = 0; at < directions.values.size(); ++at) {
    directions.values[at] = (static_cast<double>(scrambled(at + 1) >> 11U) * 0x1p-52) - 1;
  }
  for (std::size_t k = 0; k < waves; ++k) {
    normalise(directions[k]);
  }
  const std::array along{projected(views[0], directions), projected(views[1], directions)};
  std::vector<double> sizes;
  for (std::size_t k = 0; k < waves; ++k) {
    const double frequency = std::lerp(longest, shortest, static_cast<double>(k) / waves);
    for (const double phase : {0.0, std::numbers::pi / 2}) {
      Terms terms;
      for (std::size_t h = 0; h < 2; ++h) {
        for (std::size_t at = 0; at < along[h].u.columns; ++at) {
          const double angle = (frequency * along[h].u[k][at]) + phase;
          terms[h].push_back((along[h].t[k][at] * std::sin(angle)) - (frequency * std::cos(angle)));
        }
      }
      const Estimate mean = sample.batch_mean_of(terms);
      sizes.push_back(std::abs(mean.value) / (mean.error + 1e-300));
    }
  }
  const double scatter = quantile_of(sizes, 0.499) / normal_median;
  return scatter > by_chance ? scatter : 1;
}

}  // namespace ksdmon::core
