#include "core/statistics/bounds.h"

#include <algorithm>
#include <cmath>

namespace ksdmon::core {
namespace {

// Looks at the lowest fifth of the draws, those below q. At an edge two things hold. They fill
// their range evenly instead of thinning out. And no score holds them in: without an edge,
// Stein's identity makes the mean of (q - x) s over them as large as the overall push. Or else
// the score has a pole.
bool has_lower_edge(std::vector<ScoredValue>& draws, const Marginal& marginal) {
  const auto quantile = draws.begin() + static_cast<std::ptrdiff_t>(draws.size() / 5);
  std::ranges::nth_element(draws, quantile, {}, &ScoredValue::x);
  const std::span lowest(draws.begin(), quantile);
  const auto count = static_cast<double>(lowest.size());
  double deepest = 0;
  double depth = 0;
  double push = 0;
  double square_push = 0;
  for (const ScoredValue& draw : lowest) {
    const double gap = quantile->x - draw.x;
    deepest = std::max(deepest, gap);
    depth += gap / count;
    push += gap * draw.score / count;
    square_push += gap * draw.score * gap * draw.score / count;
  }
  const double noise = std::sqrt(marginal.correlation_time / count);
  if (depth <= (0.46 - (0.6 * noise)) * deepest) {
    return false;
  }
  const double error = noise * std::sqrt(std::max(square_push - (push * push), 0.0));
  // A real edge takes its share out of the overall push, which wrongly skewed draws do not.
  const bool unheld = marginal.push < 0.8 &&
                      push <= 0.01 + ((0.45 - (1.5 * noise)) * marginal.push) &&
                      1 - push > 12 * error;
  std::ranges::sort(lowest, {}, &ScoredValue::x);
  const Rise rise = rise_of(lowest);
  return rise == Rise::pole || (unheld && rise != Rise::wall);
}

}  // namespace

Rise rise_of(std::span<const ScoredValue> lowest) {
  const ScoredValue& outermost = lowest.front();
  const ScoredValue& near = lowest[lowest.size() / 8];
  const ScoredValue& middle = lowest[lowest.size() / 2];
  const auto excess = [&](const ScoredValue& draw) { return draw.score - lowest.back().score; };
  const bool dominant =
      2 * std::ranges::count_if(
              lowest,
              [&](const ScoredValue& draw) { return 7 * std::abs(draw.score) < outermost.score; }) >
      std::ssize(lowest);
  const bool steady =
      excess(outermost) > excess(near) && excess(near) > excess(middle) && excess(middle) > 0;
  if (steady && std::log(excess(outermost) / excess(near)) * (middle.x - near.x) <
                    1.5 * std::log(excess(near) / excess(middle)) * (near.x - outermost.x)) {
    return dominant || excess(outermost) > 20 * excess(middle) ? Rise::wall : Rise::none;
  }
  // Far from a wall the rise is lost in rounding.
  if (excess(outermost) > 1e4 * std::abs(excess(middle))) {
    return Rise::wall;
  }
  return dominant ? Rise::pole : Rise::none;
}

std::vector<std::size_t> bounded_parameters(const ChainSample& sample, const Marginals& marginals) {
  constexpr double least_effective_draws = 100;
  constexpr double farthest_edge = 2.1;  // In standard deviations from the mean.
  const std::size_t d = marginals.parameters.size();
  std::vector<std::size_t> bounded;
  std::vector<ScoredValue> draws;
  for (std::size_t j = 0; j < d; ++j) {
    const Marginal& of = marginals.parameters[j];
    const auto has_edge = [&](double sign, double reach) {
      if (reach > farthest_edge * std::sqrt(of.variance)) {
        return false;
      }
      draws.clear();
      for (const ChainWindow& window : sample) {
        for (std::size_t at = j; at < window.draws.positions.size(); at += d) {
          draws.push_back({sign * window.draws.positions[at], sign * window.draws.scores[at]});
        }
      }
      return has_lower_edge(draws, of);
    };
    if (static_cast<double>(marginals.draws) >= least_effective_draws * of.correlation_time &&
        of.push > -0.1 &&
        (has_edge(1, of.mean - of.lowest) || has_edge(-1, of.highest - of.mean))) {
      bounded.push_back(j);
    }
  }
  return bounded;
}

}  // namespace ksdmon::core
