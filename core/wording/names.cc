#include "core/wording/names.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

namespace ksdmon::core::say {

std::string listing(const std::vector<std::string>& items) {
  const std::size_t shown = items.size() > 4 ? 3 : items.size();
  std::string text;
  for (std::size_t i = 0; i < shown; ++i) {
    if (i > 0) {
      text += i + 1 == items.size() ? " and " : ", ";
    }
    text += items[i];
  }
  return shown == items.size() ? text : fmt::format("{} and {} more", text, items.size() - shown);
}

std::string names(const RunSpec& spec, const std::vector<std::size_t>& parameters) {
  std::vector<std::string> all(parameters.size());
  std::ranges::transform(parameters, all.begin(),
                         [&](std::size_t j) { return parameter_name(spec, j); });
  return listing(all);
}

std::string chains(const std::vector<std::size_t>& indices) {
  std::vector<std::string> all(indices.size());
  std::ranges::transform(indices, all.begin(),
                         [](std::size_t chain) { return std::to_string(chain); });
  return (indices.size() == 1 ? "chain " : "chains ") + listing(all);
}

std::string all_parameters(const RunSpec& spec) {
  return spec.dimension == 2 ? "both parameters" : fmt::format("all {} parameters", spec.dimension);
}

std::string combination(const RunSpec& spec, const std::vector<double>& loadings) {
  const auto d = static_cast<double>(loadings.size());
  if (d > 2 &&
      std::abs(std::accumulate(loadings.begin(), loadings.end(), 0.0)) > 0.75 * std::sqrt(d)) {
    return "the sum of " + all_parameters(spec);
  }
  std::vector<std::size_t> order(loadings.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::greater<>(),
                    [&](std::size_t j) { return std::pair(std::abs(loadings[j]), j); });
  // The few that make up most of it.
  std::vector<std::size_t> leaders;
  double share = 0;
  while (leaders.size() < std::min<std::size_t>(3, order.size()) && share < 0.8) {
    leaders.push_back(order[leaders.size()]);
    share += std::pow(loadings[leaders.back()], 2);
  }
  std::ranges::sort(leaders);
  if (share < 0.7) {
    return "a combination of many parameters (most of all " + names(spec, leaders) + ")";
  }
  if (leaders.size() == 2) {
    return (loadings[leaders[0]] * loadings[leaders[1]] > 0 ? "the sum of "
                                                            : "the difference of ") +
           names(spec, leaders);
  }
  if (leaders.size() == 1 && share > 0.9) {
    return names(spec, leaders);
  }
  return (leaders.size() == 1 ? "a combination that is mostly " : "a combination of ") +
         names(spec, leaders);
}

std::string subject(const RunSpec& spec, const Subject& which) {
  if (which.parameter) {
    return parameter_name(spec, *which.parameter);
  }
  return which.is_many() ? "many parameters" : combination(spec, which.loadings);
}

}  // namespace ksdmon::core::say
