// Batch sizes, threads, the order of chains and restarts change results only by rounding.
#include <rapidcheck.h>

#include "tests/core/support.h"

namespace ksdmon::core {
namespace {

bool agree(const std::optional<double>& a, const std::optional<double>& b) {
  return a && b ? close(*a, *b, 1e-9) : a == b;
}

void assert_same(const Report& a, const Report& b) {
  RC_ASSERT(a.draws == b.draws);
  RC_ASSERT(agree(a.ksd, b.ksd));
  RC_ASSERT(a.exact == b.exact);
  for (std::size_t chain = 0; chain < a.chains.size(); ++chain) {
    RC_ASSERT(agree(a.chains[chain].ksd, b.chains[chain].ksd));
  }
  RC_ASSERT(a.verdict == b.verdict);
  RC_ASSERT(a.stop_cause == b.stop_cause);
  RC_ASSERT(a.decided_at == b.decided_at);
  RC_ASSERT(a.first_kept_draw == b.first_kept_draw);
  RC_ASSERT(agree(a.stein_ess, b.stein_ess));
  RC_ASSERT(agree(a.mixing_ess, b.mixing_ess));
  RC_ASSERT(agree(a.max_r_hat, b.max_r_hat));
  RC_ASSERT(codes(a.blockers) == codes(b.blockers));
  RC_ASSERT(codes(a.warnings) == codes(b.warnings));
}

std::size_t pick(std::size_t low, std::size_t high) {
  return *rc::gen::resize(100, rc::gen::inRange(low, high + 1));
}

Settings any_settings() {
  Settings settings{.base = static_cast<BaseKernel>(pick(0, 2)),
                    .moments = static_cast<double>(pick(0, 3)),
                    .diffusion = static_cast<Diffusion>(pick(0, 1)),
                    .scale = pick(0, 3) == 0 ? Scale::none : Scale::automatic,
                    .target_ess = static_cast<double>(pick(50, 400)),
                    .exact_draws = pick(0, 4) == 0 ? pick(1, 500) : 0};
  if (pick(0, 3) == 0) {
    settings.max_ksd = 0.5;
  }
  if (pick(0, 3) == 0) {
    settings.max_draws = pick(1, 200);
  }
  return settings;
}

Chains any_chains() {
  const std::size_t d = pick(1, 5);
  const std::size_t count = pick(0, 7) == 0 ? 18 : pick(1, 4);
  const std::size_t shortest = pick(0, 2) == 0 ? 1 : 64;
  const bool weighted = pick(0, 2) == 0;
  Chains chains;
  for (std::size_t chain = 0; chain < count; ++chain) {
    chains.push_back(normal_draws(pick(shortest, count > 4 ? 80 : 300), d,
                                  static_cast<unsigned>(pick(0, 9999))));
    for (std::size_t i = 0; i < chains.back().count && weighted; ++i) {
      chains.back().weights.push_back(static_cast<double>((i + 1) % 5));
    }
  }
  return chains;
}

template <typename Property>
void check_property(const Property& property) {
  const rc::detail::TestParams params{.seed = 1, .maxSuccess = 60};
  const auto result = rc::detail::checkTestable(property, rc::detail::TestMetadata(), params);
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  EXPECT_TRUE(result.template is<rc::detail::SuccessResult>()) << message.str();
}

TEST(Invariance, BatchingThreadsAndInterleavingDoNotMatter) {
  check_property([] {
    const Settings settings = any_settings();
    const Chains chains = any_chains();
    const auto seed = static_cast<unsigned>(pick(0, 9999));
    assert_same(evaluate(chains, settings),
                evaluate_shuffled(chains, settings, seed, pick(1, 150), pick(1, 4)));
  });
}

TEST(Invariance, ARestartFromACheckpointDoesNotMatter) {
  check_property([] {
    const Settings settings = any_settings();
    const Chains chains = any_chains();
    Rig before(spec_for(chains, settings));
    for (std::size_t chain = 0; chain < chains.size(); ++chain) {
      before.push(chain, slice(chains[chain], 0, pick(0, chains[chain].count)));
    }
    before.monitor.advance();

    Rig after(before.spec);
    for (std::size_t chain = 0; chain < chains.size(); ++chain) {
      after.push(chain, chains[chain]);
    }
    RC_ASSERT(after.monitor.restore(before.monitor.checkpoint().joined()));
    RC_ASSERT(after.monitor.report().ksd == before.monitor.report().ksd);
    RC_ASSERT(after.monitor.history() == before.monitor.history());
    assert_same(after.report(), evaluate(chains, settings));
  });
}

TEST(Invariance, ThreadsLeaveEveryBitAlone) {
  const Chains chains = normal_chains(2, 1500, 4);
  Rig rig(spec_for(chains, {}), 4);
  rig.push(0, chains[0]);
  rig.push(1, chains[1]);
  EXPECT_EQ(rig.report(), evaluate(chains));
}

// Overtaken looks of so many parameters may read only some, and the steps straddle pages.
TEST(Invariance, AWideRunEndsAlikeWhetherOrNotItsLooksAreOvertaken) {
  constexpr std::size_t length = 385;
  const Chains chains = normal_chains(4, length, 300);
  Rig live(spec_for(chains, {}));
  for (std::size_t first = 0; first < length; first += 35) {
    for (std::size_t chain = 0; chain < chains.size(); ++chain) {
      live.push(chain, slice(chains[chain], first, 35));
    }
    live.monitor.catch_up();
  }
  const Report at_once = evaluate(chains);
  EXPECT_EQ(at_once.verdict, Verdict::converged);
  EXPECT_EQ(at_once.decided_at, live.report().decided_at);
  EXPECT_CLOSE(*at_once.mixing_ess, *live.report().mixing_ess, 1e-9);
  EXPECT_CLOSE(*at_once.ksd, *live.report().ksd, 1e-9);
}

TEST(Invariance, AChainsKsdIsThatOfItsDrawsAlone) {
  const Chains chains = normal_chains(20, 70, 3);
  const Settings settings{.scale = Scale::none};
  const Report report = evaluate(chains, settings);
  for (std::size_t chain = 0; chain < chains.size(); ++chain) {
    EXPECT_CLOSE(*report.chains[chain].ksd, *evaluate({chains[chain]}, settings).ksd, 1e-12);
  }
}

TEST(Checkpoint, ItStaysAsItWasWhileTheSumsGoOn) {
  Rig rig({.dimension = 2, .settings = {.scale = Scale::none, .exact_draws = 1}});
  rig.push(0, normal_draws(100, 2, 1));
  rig.report();
  const Checkpoint checkpoint = rig.monitor.checkpoint();
  const std::string bytes = checkpoint.joined();

  DrawBatch heavier = normal_draws(10, 2, 2);
  heavier.log_weights.assign(heavier.count, 40);  // Rescales the earlier sums.
  rig.push(0, heavier);
  rig.report();
  EXPECT_TRUE(rig.monitor.checkpoint().joined() != bytes);
  EXPECT_TRUE(checkpoint.joined() == bytes);
}

TEST(Checkpoint, OneThatIsDamagedOrAheadOfTheDrawsIsRefused) {
  const DrawBatch draws = normal_draws(100, 2, 1);
  Rig first({.dimension = 2});
  first.push(0, draws);
  first.report();
  std::string checkpoint = first.monitor.checkpoint().joined();

  Rig second(first.spec);
  second.push(0, slice(draws, 0, 99));
  EXPECT_FALSE(second.monitor.restore(checkpoint));
  second.push(0, slice(draws, 99, 1));
  EXPECT_FALSE(second.monitor.restore(""));
  EXPECT_FALSE(second.monitor.restore(checkpoint.substr(0, checkpoint.size() - 1)));
  checkpoint[checkpoint.size() / 2] ^= 1;
  EXPECT_FALSE(second.monitor.restore(checkpoint));
  EXPECT_EQ(second.report(), first.report());
}

}  // namespace
}  // namespace ksdmon::core
