// What the names in `target_mcse` stand for.
#pragma once

#include <ksdmon/report.h>
#include <ksdmon/settings.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ksdmon::core {

struct Target {
  enum class Statistic : std::uint8_t { mean, sd, quantile };

  std::string name;
  std::size_t variable = 0;  // As parameter_name() counts: the parameters, then the quantities.
  Statistic statistic = Statistic::mean;
  double probability = 0;  // Of a quantile.
  double mcse = 0;
};

// A quantity goes before a parameter of the same name. An array's name gives a target for each of
// its elements that has none of its own. Throws std::invalid_argument, which names the target.
std::vector<Target> targets_of(const RunSpec& spec);

// The targets as a report has them before anything is estimated.
std::vector<TargetPrecision> unknown_precisions(const RunSpec& spec);

// "theta" of "theta[1, 2]", and of Stan's "theta.1.2".
std::string_view array_name_of(std::string_view name);

}  // namespace ksdmon::core
