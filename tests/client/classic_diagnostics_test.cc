#include "client/cli/demo/classic_diagnostics.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>
#include <vector>

namespace ksdmon {
namespace {

// Autoregressive chains that may differ in place and width, and hold each value for some draws.
struct ClassicCase {
  int draws;
  int chains;
  double correlation;
  double spread;
  double widening;
  int hold;
  double rhat;
  double ess;

  [[nodiscard]] Eigen::MatrixXd make() const {
    std::minstd_rand random(1);
    Eigen::MatrixXd values(draws, chains);
    for (int chain = 0; chain < chains; ++chain) {
      double x = 0;
      for (int draw = 0; draw < draws; ++draw) {
        if (draw % hold == 0) {
          x = (correlation * x) +
              ((static_cast<double>(random()) / std::minstd_rand::modulus) - 0.5);
        }
        values(draw, chain) = (x * (1 + (widening * chain))) + (spread * chain);
      }
    }
    return values;
  }
};

TEST(ClassicDiagnostics, MatchArviZ) {
  // The last two numbers are from ArviZ 0.23.4: rhat(x) and ess(x, method="bulk").
  const std::vector<ClassicCase> cases = {
      {500, 4, 0, 0, 0, 1, 0.9992011507892788, 2096.2500483310637},
      {501, 4, 0.9, 0, 0, 1, 1.0304344278162556, 116.50689427130818},
      {200, 3, 0.5, 0.3, 0, 1, 1.2517633116701736, 9.787035820940343},
      {300, 2, 0, 0, 2, 1, 1.293720959137011, 548.35419494155},
      {400, 4, 0.3, 0, 0, 5, 1.0262373668100397, 171.65323083072084},
      {300, 4, -0.8, 0, 0, 1, 0.9990034897960466, 3695.0174952571497},
      {9, 2, 0.5, 0, 0, 1, 1.2875145782246233, 19.265919722494797},
  };
  for (const ClassicCase& given : cases) {
    EXPECT_NEAR(classic::split_rhat(given.make()), given.rhat, 1e-10);
    EXPECT_NEAR(classic::bulk_ess(given.make()), given.ess, 1e-8);
  }
}

TEST(ClassicDiagnostics, AreUndefinedForConstantOrTinyChains) {
  EXPECT_TRUE(std::isnan(classic::split_rhat(Eigen::MatrixXd::Ones(100, 4))));
  EXPECT_TRUE(std::isnan(classic::bulk_ess(Eigen::MatrixXd::Identity(3, 3))));
}

}  // namespace
}  // namespace ksdmon
