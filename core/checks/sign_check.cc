#include <fmt/format.h>

#include <cmath>

#include "core/checks/checks.h"
#include "core/checks/listing.h"
#include "core/draws/window.h"

namespace ksdmon::core {

Notice negated_scores_notice() {
  return {"negated_scores",
          "the scores point away from the draws' centre, so their sign is probably wrong; send the "
          "gradient of the log density, not of the potential energy or loss"};
}

// Under the target, <x - mean x, s - mean s> has mean -d, and it is negative at every draw of a
// log-concave one, mixed or not.
Finding find_negated_scores(const RunSpec& spec, const ChainSample& sample) {
  const std::size_t d = spec.dimension;
  double count = 0;
  double sum = 0;
  double votes = 0;
  double square_votes = 0;
  for (const ChainWindow& window : sample) {
    const DrawBatch& draws = window.draws;
    const std::vector<double> x = column_means(draws.positions, d);
    const std::vector<double> s = column_means(draws.scores, d);
    for (std::size_t i = 0; i < draws.count; ++i) {
      if (!has_moved(draws, i)) {
        continue;
      }
      double product = 0;
      for (std::size_t j = 0; j < d; ++j) {
        product += (draws.positions[(i * d) + j] - x[j]) * (draws.scores[(i * d) + j] - s[j]);
      }
      const double vote = product / (std::abs(product) + 0.1);  // Bounded: no draw decides alone.
      count += 1;
      sum += product;
      votes += vote;
      square_votes += vote * vote;
    }
  }
  // The floor on the mean spares a chain that is crossing a flat tail, where log p is convex.
  const bool clear = votes > 4 * std::sqrt(square_votes) && sum > 0.6 * count;
  return clear ? Finding(negated_scores_notice()) : std::nullopt;
}

Finding find_zero_scores(const RunSpec& spec, const ChainSample& sample) {
  std::vector<bool> scored(spec.dimension);
  for (const ChainWindow& window : sample) {
    for (std::size_t at = 0; at < window.draws.scores.size(); ++at) {
      if (window.draws.scores[at] != 0) {
        scored[at % spec.dimension] = true;
      }
    }
  }
  std::vector<std::string> unscored;
  for (std::size_t j = 0; j < spec.dimension; ++j) {
    if (!scored[j]) {
      unscored.push_back(parameter_name(spec, j));
    }
  }
  if (unscored.empty()) {
    return std::nullopt;
  }
  return Notice{"zero_scores",
                fmt::format("every score of {} is 0, which fits no unbounded target; send the "
                            "gradient of the log density at each draw",
                            listing(unscored))};
}

}  // namespace ksdmon::core
