#include "client/cli/demo/classic_diagnostics.h"

#include <algorithm>
#include <boost/math/special_functions/erf.hpp>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>
#include <vector>

namespace ksdmon::classic {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;

bool is_undefined(const MatrixXd& draws) {
  return draws.rows() < 4 || draws.cols() < 1 || !draws.allFinite() ||
         draws.minCoeff() == draws.maxCoeff();
}

// The middle draw of a chain of odd length is left out.
MatrixXd split_chains(const MatrixXd& draws) {
  const Index half = draws.rows() / 2;
  MatrixXd halves(half, 2 * draws.cols());
  halves.leftCols(draws.cols()) = draws.topRows(half);
  halves.rightCols(draws.cols()) = draws.bottomRows(half);
  return halves;
}

// z = Phi^-1((rank - 3/8) / (size + 1/4)), where ties share their mean rank.
MatrixXd normal_scores(const MatrixXd& draws) {
  using InDouble = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  std::vector<Index> order(static_cast<std::size_t>(draws.size()));
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](Index index) { return draws(index); });
  MatrixXd scores(draws.rows(), draws.cols());
  for (auto first = order.begin(); first != order.end();) {
    const auto last = std::find_if(first, order.end(),
                                   [&](Index index) { return draws(index) != draws(*first); });
    const double rank =
        static_cast<double>((first - order.begin()) + (last - order.begin()) + 1) / 2;
    const double share = (rank - 0.375) / (static_cast<double>(draws.size()) + 0.25);
    const double z = -std::numbers::sqrt2 * boost::math::erfc_inv(2 * share, InDouble());
    for (; first != last; ++first) {
      scores(*first) = z;
    }
  }
  return scores;
}

// Of an even number of values.
double median_of(const MatrixXd& draws) {
  std::vector<double> values(draws.data(), draws.data() + draws.size());
  const auto middle = values.begin() + (draws.size() / 2);
  std::ranges::nth_element(values, middle);
  return (*std::max_element(values.begin(), middle) + *middle) / 2;
}

struct ChainVariances {
  explicit ChainVariances(const MatrixXd& draws) {
    const auto length = static_cast<double>(draws.rows());
    const auto chains = static_cast<double>(draws.cols());
    const Eigen::RowVectorXd means = draws.colwise().mean();
    centred = draws.rowwise() - means;
    within = centred.squaredNorm() / (chains * (length - 1));
    pooled = (within * (length - 1) / length) +
             ((means.array() - means.mean()).square().sum() / (chains - 1));
  }

  [[nodiscard]] double rhat() const { return std::sqrt(pooled / within); }

  [[nodiscard]] double autocorrelation(Index lag) const {
    const Index overlap = centred.rows() - lag;
    const double covariance =
        centred.topRows(overlap).cwiseProduct(centred.bottomRows(overlap)).sum() /
        static_cast<double>(centred.size());
    return lag == 0 ? 1 : 1 - ((within - covariance) / pooled);
  }

  MatrixXd centred;
  double within;
  double pooled;
};

}  // namespace

double split_rhat(const MatrixXd& draws) {
  if (is_undefined(draws)) {
    return std::numeric_limits<double>::quiet_NaN();
  }
  const MatrixXd halves = split_chains(draws);
  const MatrixXd distances = (halves.array() - median_of(halves)).abs();
  return std::fmax(ChainVariances(normal_scores(halves)).rhat(),
                   ChainVariances(normal_scores(distances)).rhat());
}

double bulk_ess(const MatrixXd& draws) {
  if (is_undefined(draws)) {
    return std::numeric_limits<double>::quiet_NaN();
  }
  const ChainVariances chains(normal_scores(split_chains(draws)));
  // Geyer's initial monotone sequence: sums of pairs of lags, while positive, and never rising.
  double time = -1;
  double least_pair = std::numeric_limits<double>::infinity();
  for (Index lag = 0;; lag += 2) {
    const double even = chains.autocorrelation(lag);
    const double pair = even + chains.autocorrelation(lag + 1);
    if (!(pair > 0) || lag + 4 >= chains.centred.rows()) {
      time += pair >= 0 ? even : std::max(even, 0.0);
      break;
    }
    least_pair = std::min(least_pair, pair);
    time += 2 * least_pair;
  }
  const auto size = static_cast<double>(chains.centred.size());
  return size / std::max(time, 1 / std::log10(size));
}

}  // namespace ksdmon::classic
