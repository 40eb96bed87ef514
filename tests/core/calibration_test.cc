// A quick part of ksdmon-calibrate, on seeds of its own.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <stdexcept>
#include <string>
#include <utility>

#include "tests/calibration/hard_scenarios.h"
#include "tests/calibration/trial.h"

namespace ksdmon::calibration {
namespace {

Scenario scenario_named(const std::string& name) {
  for (const Table& table : tables()) {
    for (const Scenario& scenario : table.rows) {
      if (scenario.name == name) {
        return scenario;
      }
    }
  }
  throw std::invalid_argument("no scenario is named " + name);
}

void expect_verdict(Verdict verdict, std::initializer_list<const char*> names,
                    std::uint64_t most_draws = 0) {
  for (const char* name : names) {
    Scenario scenario = scenario_named(name);
    scenario.most_draws = most_draws > 0 ? most_draws : scenario.most_draws;
    for (std::size_t run = 0; run < 2; ++run) {
      const Report outcome =
          run_trial(scenario, scenario.shapes[run % scenario.shapes.size()], run, false).outcome;
      EXPECT_EQ(outcome.verdict, verdict) << name << ", run " << run << ": " << outcome.reason;
    }
  }
}

TEST(Calibration, RightSamplersConverge) {
  expect_verdict(Verdict::converged,
                 {"Independent draws", "AR(0.5)", "MALA", "Scales from 0.001 to 1,000",
                  "Correlation 0.99", "Log-gamma", "Student-t, 6 degrees", "Banana",
                  "Importance, proposal variance 1.5", "Matern 3/2: MALA"});
}

TEST(Calibration, WrongSamplersAreCalledBiased) {
  expect_verdict(Verdict::biased,
                 {"Unadjusted Langevin, step 0.5", "Variance x 1.5", "Variance x 0.7",
                  "Mean-field, correlation 0.5", "Means off by 0.3 sd", "Negated scores",
                  "Noisy scores, variance x 1.5", "Importance, square roots of weights"});
}

TEST(Calibration, SubtleFaultsGetTheirCause) {
  for (const Scenario& scenario : subtle_rows()) {
    const Report report = run_trial(scenario, scenario.shapes[1], 7, false).outcome;
    EXPECT_NE(report.verdict, Verdict::converged) << scenario.name;
    EXPECT_TRUE(has_right_cause(scenario, report)) << scenario.name << ": " << report.reason;
  }
}

TEST(Calibration, AwkwardRightSamplersAreNotAccused) {
  for (Scenario scenario : awkward_rows()) {
    scenario.most_draws = 1024;
    const TrialResult result = run_trial(scenario, scenario.shapes[2], 7, false);
    EXPECT_NE(result.outcome.verdict, Verdict::biased) << scenario.name;
    std::set<std::string> expected{scenario.warning};
    expected.erase("");
    EXPECT_EQ(result.warnings, expected) << scenario.name;
  }
}

TEST(Calibration, ASlowCombinationIsNamedAndNotAccused) {
  const Report report =
      run_trial(scenario_named("Slow along the sum, started 2 sd off"), {100, 4}, 1, false).outcome;
  EXPECT_EQ(report.verdict, Verdict::running);
  EXPECT_TRUE(report.reason.starts_with("the sum of all 100 parameters has not mixed"))
      << report.reason;
}

TEST(Calibration, AWideMeanFieldFitIsBiasedForItsCorrelations) {
  const Scenario scenario = scenario_named("Wide: mean-field");
  const Report report = run_trial(scenario, {1100, 4}, 1, false).outcome;
  EXPECT_EQ(report.verdict, Verdict::biased);
  EXPECT_TRUE(has_right_cause(scenario, report)) << report.reason;
}

TEST(Calibration, FunnelsAndModesAreTheOneCause) {
  for (const auto& [name, words] :
       {std::pair("Eight schools, centred", "a funnel in x2: it sets the scale of x3, x4"),
        std::pair("Mixture, labels free", "label switching")}) {
    Scenario scenario = scenario_named(name);
    scenario.most_draws = 1024;
    const Report report = run_trial(scenario, scenario.shapes[0], 1, false).outcome;
    ASSERT_EQ(report.blockers.size(), 1) << name;
    EXPECT_EQ(report.blockers[0].code, scenario.warning);
    EXPECT_NE(report.reason.find(words), std::string::npos) << report.reason;
    EXPECT_EQ(report.worst_parameters[0].moment, "mixing");
  }
  expect_verdict(Verdict::converged, {"Eight schools, non-centred"});
}

TEST(Calibration, TheModelsScoresAreTheirGradients) {
  for (const Scenario& scenario : model_rows()) {
    Random random(1);
    const Target target = scenario.model(random);
    const Point x = random.normals(target.mean.size());
    Point score(x.size());
    Point unused(x.size());
    target.log_density(x, score);
    for (std::size_t j = 0; j < x.size(); ++j) {
      Point above = x;
      Point below = x;
      above[j] += 1e-5;
      below[j] -= 1e-5;
      EXPECT_NEAR((target.log_density(above, unused) - target.log_density(below, unused)) / 2e-5,
                  score[j], 1e-4 * (1 + std::abs(score[j])))
          << scenario.name << ", " << j;
    }
  }
}

TEST(Calibration, BrokenChainsGetNoVerdict) {
  expect_verdict(Verdict::running,
                 {"A stuck chain", "Chains in different modes", "One chain sent twice"}, 1024);
}

TEST(Calibration, PoolingManyChainsDoesNotHideTheirFaults) {
  expect_verdict(Verdict::running,
                 {"64 chains: different modes", "64 chains: AR(0.97), all started 2 sd off"}, 4096);
}

TEST(Calibration, SlowWalkersConvergeInTheEnd) {
  EXPECT_EQ(run_trial(scenario_named("Ensemble"), {3, 32}, 1, false).outcome.verdict,
            Verdict::converged);
}

TEST(Calibration, WeightsOfInfiniteVarianceAreNoProofOfBias) {
  Scenario scenario = scenario_named("Importance, proposal variance 0.4");
  scenario.settings.target_ess = 100;
  scenario.sampler = importance(0.3, 1);
  scenario.most_draws = 2048;
  int withheld = 0;
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    const Report outcome = run_trial(scenario, {2, 1}, seed, false).outcome;
    EXPECT_NE(outcome.verdict, Verdict::biased) << seed;
    withheld += !outcome.blockers.empty() && outcome.blockers[0].code == "heavy_weights" ? 1 : 0;
  }
  EXPECT_GT(withheld, 0);
}

TEST(Calibration, TheUsualRulePassesWhatWeCatch) {
  const TrialResult result = run_trial(scenario_named("Variance x 1.5"), {10, 4}, 1, true);
  EXPECT_TRUE(result.usual_draws.has_value());
  EXPECT_EQ(result.outcome.verdict, Verdict::biased);
  EXPECT_GT(result.variance_error, 0.4);
}

}  // namespace
}  // namespace ksdmon::calibration
