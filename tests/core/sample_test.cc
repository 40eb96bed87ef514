// The statistics of a split sample, apart from the search.
#include <gmock/gmock.h>

#include "core/statistics/edges.h"
#include "core/statistics/framed_sample.h"
#include "core/statistics/tail_index.h"
#include "tests/core/families.h"

namespace ksdmon::core {
namespace {

Terms first_parameter(const SplitSample& sample, double (*of)(double)) {
  Terms terms;
  for (std::size_t h = 0; h < 2; ++h) {
    std::ranges::transform(sample.halves[h].positions[0], std::back_inserter(terms[h]), of);
  }
  return terms;
}

double itself(double x) { return x; }

TEST(SplitSample, MergesCopiesSoThatNoneIsInBothHalves) {
  const SplitSample sample = split({resampled(normal_draws(100, 2, 1), 4000)});
  EXPECT_EQ(sample.halves[0].size(), 50);
  EXPECT_EQ(sample.halves[1].size(), 50);
  EXPECT_NEAR(sample.effective_draws(), 98, 2);
  EXPECT_NEAR(sample.mean_of(first_parameter(sample, itself)).error, 0.11, 0.03);
}

TEST(SplitSample, ErrorsAllowForAutocorrelationInLongChainsAndShortOnes) {
  const SplitSample few = split(slow_chains(4, 2000, 1, 0.8));
  EXPECT_CLOSE(few.mean_of(first_parameter(few, itself)).error, std::sqrt(9.0 / 8000), 0.25);
  const SplitSample many = split(slow_chains(1024, 8, 1, 0.999), Order::short_chains);
  EXPECT_CLOSE(many.effective_size_of(first_parameter(many, itself)), 1024, 0.3);
}

TEST(SplitSample, RareLargeTermsCountAsUnseen) {
  const SplitSample sample = split(normal_chains(4, 500, 1));
  const TestedMean light = sample.mean_of(first_parameter(sample, [](double x) { return 9 - x; }));
  EXPECT_LT(light.unseen, light.error / 10);
  const TestedMean spiky =
      sample.mean_of(first_parameter(sample, [](double x) { return 99 - std::exp(2.5 * x); }));
  EXPECT_GT(spiky.unseen, spiky.error);
}

TEST(TailIndex, IsAParetoDistributionsOwn) {
  for (const double index : {0.3, 0.7}) {
    std::vector<double> quantiles(4000);
    std::ranges::generate(quantiles,
                          [&, k = 0]() mutable { return std::pow(++k / 4001.0, -index); });
    EXPECT_NEAR(tail_index(quantiles, 3), index, 0.02);
  }
}

TEST(Edge, IsFoundAlongAParameterAndBetweenSortedOnes) {
  const auto edge_of = [](const Remake& change) {
    return find_edge(split(remade(normal_chains(4, 500, 4), [&](auto x, auto scores) {
      change(x, scores);
      std::ranges::transform(x, scores.begin(), std::negate<>());
    })));
  };
  const std::optional<Edge> half = edge_of([](auto x, auto) { x[2] = -std::abs(x[2]); });
  ASSERT_TRUE(half.has_value());
  EXPECT_EQ(half->subject.parameter, 2);
  EXPECT_TRUE(half->is_upper);

  const std::optional<Edge> sorted = edge_of([](auto x, auto) { std::ranges::sort(x.first(2)); });
  ASSERT_TRUE(sorted.has_value());
  EXPECT_LT(sorted->subject.loadings[0] * sorted->subject.loadings[1], -0.45);

  EXPECT_FALSE(edge_of([](auto, auto) {}).has_value());
  // These end abruptly too, but no bound would make them follow their scores.
  EXPECT_FALSE(
      edge_of([](auto x, auto) { x[0] = 1.73 * std::erf(x[0] / std::sqrt(2)); }).has_value());
}

TEST(FramedSample, GivesTheDrawsSkewnessKurtosisAndCorrelation) {
  const Chains chains = remade(normal_chains(4, 5000, 3), [](auto x, auto scores) {
    x[0] = 1.73 * std::erf(x[0] / std::sqrt(2));
    x[2] = (0.6 * x[1]) + (0.8 * x[2]);
    x[1] = x[1] + (0.1 * x[1] * x[1]);
    std::ranges::transform(x, scores.begin(), std::negate<>());
  });
  const SplitSample sample = split(chains);
  const FramedSample framed(sample, Frame::estimate(chains[0], false));
  EXPECT_NEAR(framed.shape(0).kurtosis.value, -1.2, 0.05);
  EXPECT_NEAR(framed.shape(0).tail_share.value, -0.5, 0.1);
  EXPECT_NEAR(framed.shape(1).skewness.value, 0.59, 0.07);
  EXPECT_NEAR(framed.correlation(1, 2).value, 0.594, 0.02);
}

TEST(Moments, AMeansTrueSizeAllowsForScoresThatAreNotLinear) {
  // Laplace draws, whose scores are tilted so that the mean is about 0.14 sd too high.
  const Chains chains = remade(normal_chains(4, 5000, 1), [](auto x, auto scores) {
    x[0] = std::copysign(std::log(std::erfc(std::abs(x[0]) / std::sqrt(2))), x[0]);
    scores[0] = -std::copysign(1.0, x[0]) - 0.1;
  });
  const SplitSample sample = split(chains);
  const ParameterMoments of =
      FramedSample(sample, Frame::estimate(chains[0], false)).moments().parameters[0];
  EXPECT_NEAR(of.linearity, 0.5, 0.03);
  EXPECT_NEAR(of.deviation * of.mean_identity.value, 0.1 * std::sqrt(2), 0.02);
}

TEST(MatchedErrors, AreTrueWhateverTheNoiseInTheScores) {
  std::mt19937_64 random(1);
  const std::vector<MatchedError> errors =
      matched_errors(split(remade(normal_chains(4, 10'000, 2), [&](auto x, auto scores) {
        x[0] *= 2;
        x[1] += 1;
        for (std::size_t j = 0; j < 2; ++j) {
          scores[j] = std::normal_distribution<double>(-x[j], 3)(random);
        }
      })));
  ASSERT_EQ(errors.size(), 2);
  EXPECT_NEAR(errors[0].variance, 3, 0.2);
  EXPECT_NEAR(errors[1].mean, 1, 0.1);
}

}  // namespace
}  // namespace ksdmon::core
