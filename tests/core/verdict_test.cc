#include <gmock/gmock.h>

#include "core/epoch/block_layout.h"
#include "core/frame/frame.h"
#include "tests/core/support.h"

namespace ksdmon::core {
namespace {

using testing::Contains;
using testing::ContainsRegex;
using testing::ElementsAre;

Chains right_chains() { return normal_chains(4, 400, 3); }
Chains wide_chains() { return normal_chains(4, 400, 3, 1, 1.4); }

// Changes the second of three parameters, and scores the result against N(0, I).
Chains with_second_parameter(double spread, double shift) {
  Chains chains = right_chains();
  for (DrawBatch& chain : chains) {
    for (std::size_t at = 1; at < chain.positions.size(); at += 3) {
      chain.positions[at] = (spread * chain.positions[at]) + shift;
      chain.scores[at] = -chain.positions[at];
    }
  }
  return chains;
}

TEST(Verdict, BothVerdictsStopByDefault) {
  const Report right = evaluate(right_chains());
  EXPECT_EQ(right.verdict, Verdict::converged);
  EXPECT_EQ(right.stop_cause, StopCause::verdict);
  EXPECT_GE(*right.stein_ess, 400);
  EXPECT_EQ(right.draws, 1600);
  const Report wide = evaluate(wide_chains());
  EXPECT_EQ(wide.verdict, Verdict::biased);
  EXPECT_EQ(wide.stop_cause, StopCause::verdict);
}

TEST(Verdict, TheWorstParametersAreRankedByTheErrorsThatTheyShow) {
  const std::vector<ParameterError> worst =
      evaluate(with_second_parameter(1, 0.8)).worst_parameters;
  ASSERT_GE(worst.size(), 4);
  EXPECT_EQ(worst[0].parameter + " " + worst[0].moment, "x2 mean");
  for (std::size_t k = 2; k < worst.size() && worst[k].moment != "mixing"; ++k) {
    EXPECT_GE(std::abs(worst[k - 1].error) / worst[k - 1].tolerance,
              std::abs(worst[k].error) / worst[k].tolerance);
  }
}

TEST(Verdict, ABiasIsNamedWithItsSize) {
  const Report wide = evaluate(with_second_parameter(std::sqrt(1.8), 0), {.min_draws = 384});
  EXPECT_THAT(wide.reason, ContainsRegex("^the variance of x2 is about (7.|8.|90)% too large"));
  EXPECT_EQ(wide.worst_parameters[0].parameter, "x2");
  EXPECT_EQ(wide.worst_parameters[0].moment, "variance");
  EXPECT_NEAR(wide.worst_parameters[0].error, 0.8, 0.15);

  EXPECT_THAT(evaluate(with_second_parameter(std::sqrt(0.5), 0), {.min_draws = 384}).reason,
              ContainsRegex("^the variance of x2 is about (45|50|55)% too small"));
  EXPECT_THAT(evaluate(with_second_parameter(1, -2)).reason,
              ContainsRegex("^the mean of x2 is about (1.9|2|2.1) standard deviations too low"));
}

// A Laplace approximation to the log of a Gamma(4), whose mean is 0.24 deviations too high.
TEST(Verdict, OneSkewedParameterOfTwoIsNamedAndKeepsItsMeansError) {
  DrawBatch draws = normal_draws(4096, 2, 1);
  for (std::size_t at = 1; at < draws.positions.size(); at += 2) {
    draws.positions[at] = std::log(4) + (draws.positions[at] / 2);
    draws.scores[at] = 4 - std::exp(draws.positions[at]);
  }
  const Report report = evaluate({draws}, {.min_draws = 4096});
  EXPECT_EQ(report.verdict, Verdict::biased);
  EXPECT_THAT(report.reason, testing::HasSubstr(" of x2 "));
  EXPECT_THAT(report.worst_parameters,
              Contains(testing::FieldsAre("x2", "mean", testing::DoubleNear(0.24, 0.05), testing::_,
                                          testing::_)));
}

TEST(Verdict, NoFalseSizeIsGivenOffAGaussian) {
  std::mt19937_64 random(1);
  DrawBatch wide{.count = 4096};     // Logistic, with 2.25 times the variance.
  DrawBatch shifted{.count = 4096};  // The log of a Gamma(3), for a Gamma(2): 39% too little.
  for (std::size_t i = 0; i < wide.count; ++i) {
    wide.positions.push_back(
        1.5 * std::log((1 / std::uniform_real_distribution<double>(1e-9, 1)(random)) - 1));
    wide.scores.push_back(-std::tanh(wide.positions.back() / 2));
    shifted.positions.push_back(std::log(std::gamma_distribution<double>(3)(random)));
    shifted.scores.push_back(2 - std::exp(shifted.positions.back()));
  }
  EXPECT_EQ(evaluate({wide}, {.min_draws = 4096}).reason, "the variance of x1 is too large");
  const Report report = evaluate({shifted}, {.min_draws = 4096});
  EXPECT_THAT(report.reason, testing::StartsWith("the mean of x1 is too high"));
  EXPECT_THAT(report.worst_parameters,
              testing::Not(Contains(testing::Field(&ParameterError::moment, "variance"))));
}

TEST(Verdict, OptionsChooseWhichVerdictStops) {
  const auto cause = [](const Chains& chains, const Settings& settings) {
    const Report report = evaluate(chains, settings);
    EXPECT_EQ(report.verdict, evaluate(chains).verdict);
    return report.stop_cause;
  };
  EXPECT_EQ(cause(right_chains(), {.stop_on = StopOn::converged}), StopCause::verdict);
  EXPECT_EQ(cause(wide_chains(), {.stop_on = StopOn::converged}), StopCause::none);
  EXPECT_EQ(cause(right_chains(), {.stop_on = StopOn::biased}), StopCause::none);
  EXPECT_EQ(cause(wide_chains(), {.stop_on = StopOn::biased}), StopCause::verdict);
  EXPECT_EQ(cause(wide_chains(), {.max_draws = 390, .stop_on = StopOn::neither}),
            StopCause::max_draws);
  EXPECT_EQ(cause(wide_chains(), {.max_ksd = 99, .max_draws = 70, .advisory = true}),
            StopCause::none);
}

TEST(Verdict, MinimumAndMaximumDrawsHold) {
  EXPECT_EQ(evaluate(wide_chains(), {.min_draws = 300}).decided_at, 320);
  const Report early = evaluate(right_chains(), {.min_draws = 1000});
  EXPECT_THAT(codes(early.blockers), ElementsAre("min_draws"));
  EXPECT_THAT(early.reason, testing::HasSubstr("the first look from there on is at 1024"));
  EXPECT_EQ(early.draws_needed, 1024 - 384);

  const Report capped = evaluate(right_chains(), {.target_ess = 2000, .max_draws = 100});
  EXPECT_EQ(capped.verdict, Verdict::stopped);
  EXPECT_EQ(capped.stop_cause, StopCause::max_draws);
  EXPECT_EQ(capped.decided_at, 100);
  EXPECT_EQ(capped.last_look, 96);
}

TEST(Verdict, MaxKsdStopsAtTheFirstLookWithinIt) {
  const Chains chains = right_chains();
  const auto ksd_at = [&](std::size_t n) {
    Chains first;
    for (const DrawBatch& chain : chains) {
      first.push_back(slice(chain, 0, n));
    }
    return *evaluate(first, {.scale = Scale::none}).ksd;
  };
  const Report report = evaluate(chains, {.scale = Scale::none, .max_ksd = 0.25});
  EXPECT_EQ(report.stop_cause, StopCause::max_ksd);
  EXPECT_EQ(report.verdict, Verdict::stopped);
  EXPECT_LE(ksd_at(*report.decided_at), 0.25);
  for (std::uint64_t n = 8; n < *report.decided_at; n = look_after(n)) {
    EXPECT_GT(ksd_at(n), 0.25) << n;
  }
  EXPECT_EQ(evaluate(chains, {.scale = Scale::none}).verdict, Verdict::running);
}

TEST(Verdict, AStopOnRequestIsFinalButKeepsAnEarlierVerdict) {
  Rig rig({.dimension = 3});
  rig.monitor.adopt(stopped_on_request(rig.report(), 0, "lunch"));
  rig.push(0, normal_draws(1000, 3, 1));
  EXPECT_EQ(rig.report().verdict, Verdict::stopped);
  EXPECT_EQ(rig.report().stop_message, "stopped on request: lunch");
  EXPECT_EQ(rig.report().draws, 1000);

  const Outcome later = stopped_on_request(evaluate(wide_chains(), {.advisory = true}), 400, "");
  EXPECT_EQ(later.verdict, Verdict::biased);
  EXPECT_EQ(later.stop_cause, StopCause::request);
}

TEST(Verdict, TheBurnInCoversABadStart) {
  DrawBatch draws = normal_draws(100, 3, 1, 1, 20);
  append_draws(draws, normal_draws(1500, 3, 2), 0, 1500);
  const Report report = evaluate({draws});
  EXPECT_EQ(report.verdict, Verdict::converged);
  EXPECT_GE(*report.first_kept_draw, 100);
}

TEST(Verdict, NoBurnInIsAdvisedForAWarmRunOrALaterExcursion) {
  for (unsigned seed = 1; seed <= 20; ++seed) {
    EXPECT_EQ(evaluate(normal_chains(2, 128, 1 + (seed % 3), seed)).first_kept_draw, 0) << seed;
  }
  DrawBatch draws = normal_draws(100, 3, 1);
  append_draws(draws, normal_draws(20, 3, 2, 1, 8), 0, 20);
  append_draws(draws, normal_draws(400, 3, 3), 0, 400);
  EXPECT_EQ(evaluate({draws}).first_kept_draw, 0);
}

TEST(Verdict, ABurnInHidesNoDivergences) {
  DrawBatch draws = normal_draws(100, 3, 1, 1, 20);
  draws.divergent.assign(100, 1);
  append_draws(draws, normal_draws(1500, 3, 2), 0, 1500);
  const Report report = evaluate({draws});
  EXPECT_GE(*report.first_kept_draw, 100);
  EXPECT_THAT(codes(report.blockers), ElementsAre("divergences"));
}

TEST(Verdict, ConvergedClaimsNoMoreThanTheSlowestParameterAndListsIt) {
  Chains chains = normal_chains(4, 1500, 20);
  for (DrawBatch& chain : chains) {
    for (std::size_t at = 26; at < chain.positions.size(); at += 20) {
      chain.positions[at] = (0.8 * chain.positions[at - 20]) + (0.6 * chain.positions[at]);
      chain.scores[at] = -chain.positions[at];
    }
  }
  const Report report = evaluate(chains);
  ASSERT_EQ(report.verdict, Verdict::converged);
  EXPECT_GT(*report.stein_ess, 2 * *report.mixing_ess);
  EXPECT_EQ(report.effective_draws, report.mixing_ess);
  EXPECT_THAT(report.reason,
              testing::HasSubstr(std::to_string(static_cast<int>(*report.mixing_ess))));
  EXPECT_THAT(report.worst_parameters, Contains(testing::Field(&ParameterError::parameter, "x7")));
  EXPECT_THAT(*report.max_r_hat, testing::AllOf(testing::Gt(1), testing::Lt(1.05)));
}

TEST(Verdict, TheEstimateOfDrawsNeededIsInTheRightRange) {
  const Settings settings{.target_ess = 2000};
  const DrawBatch draws = normal_draws(5000, 10, 3);
  const Report early = evaluate({slice(draws, 0, 512)}, settings);
  const auto needed = static_cast<double>(*evaluate({draws}, settings).decided_at);
  EXPECT_THAT(static_cast<double>(512 + *early.draws_needed) / needed,
              testing::AllOf(testing::Gt(0.5), testing::Lt(2)));
}

TEST(Verdict, DivergencesAboveTheShareBlockConvergence) {
  Chains chains = right_chains();
  for (std::size_t i = 0; i < 400; ++i) {
    chains[2].divergent.push_back(i % 25 == 0 ? 1 : 0);
  }
  const Report report = evaluate(chains);
  EXPECT_EQ(report.verdict, Verdict::running);
  EXPECT_THAT(codes(report.blockers), ElementsAre("divergences"));
  EXPECT_EQ(report.chains[2].divergent, 16);
  EXPECT_EQ(evaluate(chains, {.max_divergent_share = 0.02}).verdict, Verdict::converged);
}

TEST(Verdict, AFrameWithoutCorrelationsGivesBothVerdicts) {
  constexpr std::size_t d = max_dense_dimension + 1;
  EXPECT_EQ(evaluate_whole(normal_chains(4, 400, d)).verdict, Verdict::converged);
  const Report wide = evaluate_whole(normal_chains(4, 150, d, 1, 1.4));
  EXPECT_EQ(wide.verdict, Verdict::biased);
  EXPECT_THAT(wide.reason, testing::HasSubstr("(given the other parameters)"));
}

TEST(History, CoversAShortRunAndStaysSmall) {
  Rig rig({.dimension = 2, .settings = {.scale = Scale::none}});
  const DrawBatch draws = normal_draws(3000, 2, 1);
  rig.push(0, draws);
  rig.report();
  const std::vector<HistoryPoint>& history = rig.monitor.history();
  EXPECT_EQ(history.front().draws, 1);
  EXPECT_GT(history.back().draws, 2850);
  EXPECT_LT(history.size(), 250);
  const HistoryPoint& middle = history[history.size() / 2];
  EXPECT_CLOSE(middle.ksd, *evaluate({slice(draws, 0, middle.draws)}, rig.spec.settings).ksd,
               1e-12);
}

}  // namespace
}  // namespace ksdmon::core
