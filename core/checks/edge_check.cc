#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "core/checks/checks.h"
#include "core/checks/listing.h"

namespace ksdmon::core {
namespace {

// One parameter's positions with their scores.
using Marginal = std::vector<std::pair<double, double>>;

double mean_position(const Marginal& draws) {
  double sum = 0;
  for (const auto& [x, s] : draws) {
    sum += x;
  }
  return sum / static_cast<double>(draws.size());
}

// How many draws tell as much as one independent draw, from the correlation at lag 1.
double correlation_time(const Marginal& draws) {
  const double mean = mean_position(draws);
  double squares = 0;
  double steps = 0;
  for (std::size_t i = 1; i < draws.size(); ++i) {
    squares += std::pow(draws[i].first - mean, 2);
    steps += std::pow(draws[i].first - draws[i - 1].first, 2);
  }
  return steps > 0 ? std::max(1.0, (4 * squares / steps) - 1) : static_cast<double>(draws.size());
}

// -Cov(x, s), which is 1 under the target and follows a sampler's wrong variance or sign.
double overall_push(const Marginal& draws) {
  const auto n = static_cast<double>(draws.size());
  const double mean = mean_position(draws);
  double push = 0;
  for (const auto& [x, s] : draws) {
    push += (mean - x) * s / n;
  }
  return push;
}

// A density that falls to 0 like a small power of the distance has a score that blows up there.
bool has_pole(std::span<const Marginal::value_type> lowest) {
  const double outermost = std::min_element(lowest.begin(), lowest.end())->second;
  const auto far_smaller = std::count_if(lowest.begin(), lowest.end(), [=](const auto& draw) {
    return 7 * std::abs(draw.second) < outermost;
  });
  return 2 * far_smaller > std::ssize(lowest);
}

// Looks at the lowest fifth of the draws, those below q. At an edge two things hold. They fill
// their range evenly instead of thinning out. And no score holds them in: without an edge,
// Stein's identity makes the mean of (q - x) s over them as large as the overall push. Or else
// the score has a pole.
bool has_lower_edge(Marginal& draws, double time, double overall) {
  const auto quantile = draws.begin() + static_cast<std::ptrdiff_t>(draws.size() / 5);
  std::nth_element(draws.begin(), quantile, draws.end());
  const auto count = static_cast<double>(quantile - draws.begin());
  double deepest = 0;
  double depth = 0;
  double push = 0;
  double square_push = 0;
  for (auto draw = draws.begin(); draw != quantile; ++draw) {
    const double gap = quantile->first - draw->first;
    deepest = std::max(deepest, gap);
    depth += gap / count;
    push += gap * draw->second / count;
    square_push += std::pow(gap * draw->second, 2) / count;
  }
  const double noise = std::sqrt(time / count);
  const double error = noise * std::sqrt(std::max(square_push - (push * push), 0.0));
  const bool even = depth > (0.46 - (0.6 * noise)) * deepest;
  const bool unheld = push <= 0.01 + ((0.45 - (1.5 * noise)) * overall) && 1 - push > 12 * error;
  return overall > -0.1 && even && (unheld || has_pole({draws.begin(), quantile}));
}

}  // namespace

Finding find_bounded_support(const RunSpec& spec, const ChainSample& sample) {
  constexpr double least_effective_draws = 100;
  const std::size_t d = spec.dimension;
  std::vector<std::string> bounded;
  Marginal draws;
  for (std::size_t j = 0; j < d; ++j) {
    draws.clear();
    for (std::size_t k = 0; k < sample.size() && draws.size() < 4096; ++k) {
      const DrawBatch& batch = sample[k].draws;
      for (std::size_t i = 0; i < batch.count; ++i) {
        draws.emplace_back(batch.positions[(i * d) + j], batch.scores[(i * d) + j]);
      }
    }
    const double time = correlation_time(draws);
    if (static_cast<double>(draws.size()) < least_effective_draws * time) {
      continue;
    }
    const double overall = overall_push(draws);
    const bool below = has_lower_edge(draws, time, overall);
    for (auto& [x, s] : draws) {
      x = -x;
      s = -s;
    }
    if (below || has_lower_edge(draws, time, overall)) {
      bounded.push_back(parameter_name(spec, j));
    }
  }
  if (bounded.empty()) {
    return std::nullopt;
  }
  return Notice{
      "bounded_support",
      fmt::format("the draws of {} pile up against an edge, where the KSD does not hold; "
                  "they were probably sent constrained: send unconstrained draws (the log "
                  "of a scale, the logit of a probability) with their scores",
                  listing(bounded))};
}

}  // namespace ksdmon::core
