// The demo's target, a Gaussian in mixed units, and its two samplers.
#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

namespace ksdmon::cli {

using DemoVector = Eigen::Matrix<double, 5, 1>;

struct DemoTarget {
  std::vector<std::string> names = {"intercept", "slope", "dose", "log_sigma", "log_tau"};
  DemoVector mean{12.0, -0.4, 0.03, 0.7, -1.5};
  DemoVector sd{2.5, 0.1, 0.004, 0.2, 0.6};
};

// One chain of Langevin steps, scaled to the target. With the Metropolis test it is MALA, and
// exact. Without, its variances are 1 / (1 - step / 2) times too large. Not thread-safe.
class LangevinChain {
 public:
  // Starts well away from the mean. The target must outlive this.
  LangevinChain(const DemoTarget& target, bool metropolis, std::uint64_t seed);

  void step();

  [[nodiscard]] DemoVector position() const;
  [[nodiscard]] DemoVector score() const;
  [[nodiscard]] double log_density() const { return -standard_.squaredNorm() / 2; }

 private:
  DemoVector noise();

  const DemoTarget& target_;
  bool metropolis_;
  std::mt19937_64 random_;
  DemoVector standard_;  // (position - mean) / sd
};

}  // namespace ksdmon::cli
