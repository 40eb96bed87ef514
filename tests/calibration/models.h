// Posteriors of the kinds that people fit. Each call simulates new data. Their moments are unknown.
#pragma once

#include <cstddef>
#include <cstdint>

#include "tests/calibration/targets.h"

namespace ksdmon::calibration {

enum class Family : std::uint8_t { normal, logistic, poisson };

// A regression with an effect for each group, if there are groups. The parameters are the effects'
// mean and log scale, the coefficients, and the effects.
struct Regression {
  Family family = Family::normal;
  std::size_t rows = 0;
  std::size_t predictors = 0;
  std::size_t groups = 0;
  double group_scale = 1;  // The true one.
  bool centred = false;
};

Target regression(const Regression& design, Random& random);
Target schools(bool centred);  // Rubin (1981). The second parameter is log tau.
Target horseshoe(std::size_t rows, std::size_t predictors, Random& random);
Target stochastic_volatility(std::size_t days, Random& random);
Target local_level(std::size_t days, Random& random);
Target autoregression(std::size_t days, std::size_t order, Random& random);
// Of two normals, whose labels switch unless their means are ordered.
Target mixture(std::size_t rows, bool ordered, Random& random);
// The first parameter is the log scale of the others, and has this standard deviation.
Target funnel(std::size_t d, double deviation);

}  // namespace ksdmon::calibration
