// A sampler that monitors itself, with no server: unadjusted Langevin on a standard normal. Its
// variance is 1 / (1 - step / 2), so a small step converges and a large one is called biased.
#include <ksdmon/local_monitor.h>
#include <ksdmon/names.h>

#include <cmath>
#include <iostream>
#include <random>
#include <vector>

namespace {

ksdmon::Report sample(double step) {
  constexpr std::size_t dimension = 10;
  std::mt19937_64 random(1);
  std::normal_distribution<double> normal;
  std::vector<double> x(dimension);
  std::vector<double> score(dimension);

  ksdmon::LocalMonitor monitor({.dimension = dimension, .settings = {.max_draws = 100'000}});
  while (!monitor.should_stop()) {
    for (std::size_t j = 0; j < dimension; ++j) {
      x[j] += (step * score[j]) + (std::sqrt(2 * step) * normal(random));
      score[j] = -x[j];
    }
    monitor.push(0, x, score);
  }
  return monitor.report();
}

}  // namespace

int main() try {
  for (const double step : {0.08, 0.8}) {
    const ksdmon::Report report = sample(step);
    std::cout << "step " << step << ": " << ksdmon::name_of(report.verdict) << " after "
              << report.draws << " draws: " << report.reason << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
