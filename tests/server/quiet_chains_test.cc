// When a chain counts as quiet, on a clock of the test's own.
#include "server/engine/quiet_chains.h"

#include <gmock/gmock.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace ksdmon::server {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class QuietChainsTest : public testing::Test {
 protected:
  // Each chain gains so many draws a second. Returns the first warning on the way, or "".
  std::string pass(int seconds, const std::vector<std::uint64_t>& paces) {
    std::string first;
    for (int second = 0; second < seconds; ++second) {
      for (std::size_t chain = 0; chain < paces.size(); ++chain) {
        seen[chain].draws += paces[chain];
      }
      quiet.update(now += std::chrono::seconds(1), seen, outcome);
      first = first.empty() && quiet.warning() ? quiet.warning()->message : first;
    }
    return first;
  }

  RunSpec spec{.name = "r", .dimension = 1, .chains = 3};
  Outcome outcome;
  std::vector<QuietChains::Sighting> seen{3, {.connected = true}};
  Clock::time_point now;
  QuietChains quiet{spec, std::chrono::seconds(10)};
};

TEST_F(QuietChainsTest, ADeadChainIsNamedWithWhatItHoldsBackUntilItReturns) {
  spec.settings.max_draws = 1000;
  pass(1, {30, 30, 30});
  EXPECT_EQ(pass(10, {30, 0, 30}), "");
  EXPECT_THAT(pass(2, {30, 0, 30}),
              AllOf(HasSubstr("chain 1 has gone quiet after 30 draws."),
                    HasSubstr("the verdict and the stop at max_draws = 1000")));
  const auto warning = quiet.warning();
  pass(50, {30, 0, 30});
  EXPECT_EQ(quiet.warning(), warning);
  EXPECT_EQ(pass(1, {30, 1, 30}), "");
}

TEST_F(QuietChainsTest, AChainThatDiesLateIsNamedAsSoon) {
  pass(1000, {10, 10, 10});
  EXPECT_THAT(pass(14, {10, 10, 0}), HasSubstr("chain 2 has gone quiet after 10000 draws"));
}

TEST_F(QuietChainsTest, AChainWithoutAStreamIsNamedSooner) {
  pass(1, {30, 30, 30});
  seen[0].connected = false;
  EXPECT_THAT(pass(5, {0, 30, 30}), HasSubstr("chain 0"));
}

TEST_F(QuietChainsTest, SlowChainsPausesAndEndsAreNoCauseForAlarm) {
  EXPECT_EQ(pass(100, {100, 80, 60}), "");
  EXPECT_EQ(pass(1000, {0, 0, 0}), "");
  EXPECT_EQ(pass(100, {100, 1, 100}), "");
  // Nor has the pause taught it to wait longer.
  EXPECT_THAT(pass(13, {100, 0, 100}), HasSubstr("chain 1"));
}

TEST_F(QuietChainsTest, ChainsMayTakeLongTurnsOrComeOneAfterAnother) {
  for (int round = 0; round < 4; ++round) {
    EXPECT_EQ(pass(60, {1, 0, 0}), "");
    EXPECT_EQ(pass(60, {0, 1, 0}), "");
    EXPECT_EQ(pass(60, {0, 0, 1}), "");
  }
}

TEST_F(QuietChainsTest, AChainThatNeverBeganIsNamedOnceItBarsMaxDraws) {
  spec.settings.max_draws = 1000;
  EXPECT_EQ(pass(99, {10, 10, 0}), "");
  EXPECT_THAT(pass(12, {10, 10, 0}), HasSubstr("chain 2 has gone quiet after 0 draws"));
}

TEST_F(QuietChainsTest, AChainThatTheServerHoldsUpIsNotQuiet) {
  pass(1, {30, 30, 30});
  seen[0].may_send = false;
  EXPECT_EQ(pass(100, {0, 30, 30}), "");
}

TEST_F(QuietChainsTest, ARefusedChainIsNamedAsSoonAsAnotherIsLonger) {
  pass(1, {30, 30, 30});
  quiet.note_refusal(1, 30, "a score is NaN");
  EXPECT_EQ(pass(20, {0, 0, 0}), "");
  EXPECT_THAT(pass(1, {1, 0, 0}), HasSubstr("chain 1 was refused after 30 draws (a score is NaN)"));
}

TEST_F(QuietChainsTest, OnlyWhatIsStillToComeIsHeldBack) {
  spec.settings.max_draws = 1000;
  outcome.verdict = Verdict::converged;
  pass(1, {30, 30, 30});
  EXPECT_THAT(pass(20, {30, 0, 0}), AllOf(HasSubstr("; chain 2"), Not(HasSubstr("verdict"))));
  outcome.stop_cause = StopCause::request;
  EXPECT_EQ(pass(20, {30, 0, 0}), "");
}

}  // namespace
}  // namespace ksdmon::server
