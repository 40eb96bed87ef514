#include "core/statistics/rank_diagnostics.h"

#include <algorithm>
#include <boost/math/special_functions/erf.hpp>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>
#include <utility>
#include <vector>

#include "core/statistics/autocovariance.h"

namespace ksdmon::core {
namespace {

constexpr double undefined = std::numeric_limits<double>::quiet_NaN();

bool is_undefined(const ChainValues& draws) {
  return draws.length() < 4 || std::ranges::min(draws.values) == std::ranges::max(draws.values);
}

// The halves of each chain, as chains. The middle draw of a chain of odd length is left out.
std::vector<double> split_chains(const ChainValues& draws) {
  const std::size_t half = draws.length() / 2;
  std::vector<double> halves;
  for (std::size_t chain = 0; chain < draws.chains; ++chain) {
    const auto own = draws.values.subspan(chain * draws.length(), draws.length());
    for (const auto part : {own.first(half), own.last(half)}) {
      halves.insert(halves.end(), part.begin(), part.end());
    }
  }
  return halves;
}

// z = Phi^-1((rank - 3/8) / (size + 1/4)), where ties share their mean rank.
std::vector<double> normal_scores(const std::vector<double>& values) {
  using InDouble = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  std::vector<std::pair<double, std::size_t>> order(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    order[i] = {values[i], i};
  }
  std::ranges::sort(order);
  std::vector<double> scores(values.size());
  for (std::size_t first = 0, end = 0; first < order.size();) {
    while (end < order.size() && order[end].first == order[first].first) {
      ++end;
    }
    const double rank = static_cast<double>(first + end + 1) / 2;
    const double share = (rank - 0.375) / (static_cast<double>(values.size()) + 0.25);
    const double z = -std::numbers::sqrt2 * boost::math::erfc_inv(2 * share, InDouble());
    for (; first < end; ++first) {
      scores[order[first].second] = z;
    }
  }
  return scores;
}

// Interpolated between the two nearest values.
double interpolated_quantile(std::span<const double> of, double share) {
  std::vector<double> values(of.begin(), of.end());
  const double place = share * static_cast<double>(values.size() - 1);
  const auto below = values.begin() + static_cast<std::ptrdiff_t>(place);
  std::ranges::nth_element(values, below);
  return std::lerp(*below, *std::min_element(below + 1, values.end()), place - std::floor(place));
}

std::vector<double> distances_from_median(std::vector<double> values) {
  const double median = interpolated_quantile(values, 0.5);
  for (double& value : values) {
    value = std::abs(value - median);
  }
  return values;
}

class ChainVariances {
 public:
  ChainVariances(std::vector<double> values, std::size_t chains)
      : centred_(std::move(values)), chains_(chains), length_(centred_.size() / chains) {
    const auto n = static_cast<double>(length_);
    const auto m = static_cast<double>(chains);
    std::vector<double> means;
    for (std::size_t chain = 0; chain < chains; ++chain) {
      const auto own = std::span(centred_).subspan(chain * length_, length_);
      means.push_back(std::accumulate(own.begin(), own.end(), 0.0) / n);
      for (double& value : own) {
        value -= means.back();
        within_ += value * value / (m * (n - 1));
      }
    }
    const double centre = std::accumulate(means.begin(), means.end(), 0.0) / m;
    pooled_ = within_ * (n - 1) / n;
    for (const double mean : means) {
      pooled_ += (mean - centre) * (mean - centre) / (m - 1);
    }
  }

  [[nodiscard]] double r_hat() const { return std::sqrt(pooled_ / within_); }

  // Geyer's initial monotone sequence: sums of pairs of lags, while positive, and never rising.
  [[nodiscard]] double ess() const {
    const auto size = static_cast<double>(centred_.size());
    if (pooled_ == 0) {
      return size;
    }
    Autocovariance covariance(centred_, chains_);
    const auto correlation = [&](std::size_t lag) {
      return lag == 0 ? 1 : 1 - ((within_ - covariance.at(lag)) / pooled_);
    };
    double time = -1;
    double least_pair = std::numeric_limits<double>::infinity();
    for (std::size_t lag = 0;; lag += 2) {
      const double even = correlation(lag);
      const double pair = even + correlation(lag + 1);
      if (!(pair > 0) || lag + 4 >= length_) {
        time += pair >= 0 ? even : std::max(even, 0.0);
        break;
      }
      least_pair = std::min(least_pair, pair);
      time += 2 * least_pair;
    }
    return size / std::max(time, 1 / std::log10(size));
  }

 private:
  std::vector<double> centred_;
  std::size_t chains_;
  std::size_t length_;
  double within_ = 0;
  double pooled_ = 0;
};

double folded_r_hat_of(const std::vector<double>& halves, std::size_t chains) {
  return ChainVariances(normal_scores(distances_from_median(halves)), chains).r_hat();
}

double quantile_ess(const ChainValues& draws, std::vector<double> halves, double share) {
  const double bound = interpolated_quantile(draws.values, share);
  for (double& value : halves) {
    value = value <= bound ? 1 : 0;
  }
  return ChainVariances(std::move(halves), 2 * draws.chains).ess();
}

}  // namespace

RankDiagnostics rank_diagnostics(const ChainValues& draws) {
  if (is_undefined(draws)) {
    return {undefined, undefined, undefined, undefined};
  }
  const std::vector<double> halves = split_chains(draws);
  const ChainVariances bulk(normal_scores(halves), 2 * draws.chains);
  return {
      .r_hat = bulk.r_hat(),
      .folded_r_hat = folded_r_hat_of(halves, 2 * draws.chains),
      .bulk_ess = bulk.ess(),
      .tail_ess = std::min(quantile_ess(draws, halves, 0.05), quantile_ess(draws, halves, 0.95))};
}

double rank_r_hat(const ChainValues& draws) {
  if (is_undefined(draws)) {
    return undefined;
  }
  const std::vector<double> halves = split_chains(draws);
  return std::fmax(ChainVariances(normal_scores(halves), 2 * draws.chains).r_hat(),
                   folded_r_hat_of(halves, 2 * draws.chains));
}

}  // namespace ksdmon::core
