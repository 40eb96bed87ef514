#include "core/statistics/marginals.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "core/parallel/vectorised.h"

namespace ksdmon::core {
namespace {

// The sums of some neighbouring parameters. They are relative to the sample's first draw, so that a
// constant has a variance of exactly 0.
class MarginalSums {
 public:
  static constexpr std::size_t most =
      248;  // No power of two, so that the rows share no cache sets.

  MarginalSums(const DrawBatch& origin, std::size_t d, std::size_t first)
      : d_(d), first_(first), width_(std::min(most, d - first)) {
    std::copy_n(&origin.positions[first], width_, origin_.begin());
    std::copy_n(&origin.scores[first], width_, score_origin_.begin());
    lowest_ = highest_ = origin_;
    least_step_.fill(std::numeric_limits<double>::infinity());
  }

  // Adds draws begin ... end - 1, and sets their own moments in `half`, which has all parameters.
  void add_half(const DrawBatch& draws, std::size_t begin, std::size_t end, MeanAndVariance* half) {
    std::copy_n(&draws.positions[(begin * d_) + first_], width_, start_.begin());
    std::fill_n(in_half_.begin(), width_, 0.0);
    std::fill_n(squares_in_half_.begin(), width_, 0.0);
    vectorised([&] {
      for (std::size_t i = begin; i < end; ++i) {
        const double* x = &draws.positions[(i * d_) + first_];
        add(x, i == 0 ? x : x - d_, &draws.scores[(i * d_) + first_]);
      }
    });
    const auto count = static_cast<double>(end - begin);
    for (std::size_t k = 0; k < width_; ++k) {
      const double mean = in_half_[k] / count;
      half[first_ + k] = {start_[k] + mean,
                          std::max((squares_in_half_[k] / count) - (mean * mean), 0.0)};
    }
  }

  void finish(double n, std::vector<Marginal>& all) const {
    for (std::size_t k = 0; k < width_; ++k) {
      const double mean = positions_[k] / n;
      const double score = scores_[k] / n;
      const double steps = square_steps_[k] / n;
      const double variance = std::max((squares_[k] / n) - (mean * mean), 0.0);
      all.push_back(
          {.mean = origin_[k] + mean,
           .variance = variance,
           .lowest = lowest_[k],
           .highest = highest_[k],
           .score_mean = score_origin_[k] + score,
           .score_variance = std::max((square_scores_[k] / n) - (score * score), 0.0),
           .push = (mean * score) - (products_[k] / n),
           .correlation_time = steps > 0 ? std::clamp((4 * variance / steps) - 1, 1.0, n) : n,
           .least_step = least_step_[k]});
    }
  }

 private:
  using Row = std::array<double, most>;

  void add(const double* __restrict x, const double* __restrict before,
           const double* __restrict s) {
    for (std::size_t k = 0; k < width_; ++k) {
      const double value = x[k];
      const double position = value - origin_[k];
      const double score = s[k] - score_origin_[k];
      const double step = std::abs(value - before[k]);
      const double if_moved = step > 0 ? step : std::numeric_limits<double>::infinity();
      positions_[k] += position;
      squares_[k] += position * position;
      lowest_[k] = std::min(double{lowest_[k]}, value);
      highest_[k] = std::max(double{highest_[k]}, value);
      scores_[k] += score;
      square_scores_[k] += score * score;
      products_[k] += position * score;
      square_steps_[k] += step * step;
      least_step_[k] = std::min(double{least_step_[k]}, if_moved);
      in_half_[k] += value - start_[k];
      squares_in_half_[k] += (value - start_[k]) * (value - start_[k]);
    }
  }

  std::size_t d_;
  std::size_t first_;
  std::size_t width_;
  Row origin_{};
  Row score_origin_{};
  Row positions_{};
  Row squares_{};
  Row lowest_{};
  Row highest_{};
  Row scores_{};
  Row square_scores_{};
  Row products_{};
  Row square_steps_{};
  Row least_step_{};
  Row start_{};
  Row in_half_{};
  Row squares_in_half_{};
};

}  // namespace

Marginals marginals_of(const ChainSample& sample, std::size_t dimension) {
  Marginals marginals{.halves = std::vector<MeanAndVariance>(2 * sample.size() * dimension),
                      .chains = sample.size(),
                      .draws = draws_in(sample)};
  for (std::size_t first = 0; first < dimension; first += MarginalSums::most) {
    MarginalSums sums(sample.front().draws, dimension, first);
    for (std::size_t half = 0; half < 2 * sample.size(); ++half) {
      const DrawBatch& draws = sample[half / 2].draws;
      sums.add_half(draws, draws.count * (half % 2) / 2, draws.count * ((half % 2) + 1) / 2,
                    &marginals.halves[half * dimension]);
    }
    sums.finish(static_cast<double>(marginals.draws), marginals.parameters);
  }
  return marginals;
}

}  // namespace ksdmon::core
