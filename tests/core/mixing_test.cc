#include "core/statistics/mixing.h"

#include <gmock/gmock.h>

#include "core/statistics/rank_diagnostics.h"
#include "core/statistics/repeats.h"
#include "tests/core/families.h"

namespace ksdmon::core {
namespace {

DrawRange whole_range(const Chains& chains) {
  return {chains.size(), chains[0].positions.size() / chains[0].count, 0, chains[0].count};
}

Repeats repeats_in(const Chains& chains, Order order = Order::chains) {
  const std::vector<DrawsView> views = views_of(chains);
  return repeats_of(ViewedDraws(views), whole_range(chains), order);
}

Mixing mixing_in(const Chains& chains, Order order) {
  const std::vector<DrawsView> views = views_of(chains);
  std::vector<std::size_t> parameters(whole_range(chains).dimension);
  std::iota(parameters.begin(), parameters.end(), 0);
  ThreadPool pool(1);
  return mixing_of(
      ViewedDraws(views), whole_range(chains), order, parameters,
      [](const Mixing&) { return false; }, pool);
}

TEST(Mixing, IsTheWorstParametersUsualDiagnostics) {
  Chains chains = slow_chains(4, 300, 40, 0.3);
  std::vector<double> worst;
  for (std::size_t chain = 0; chain < 4; ++chain) {
    for (std::size_t at = 37; at < chains[chain].positions.size(); at += 40) {
      worst.push_back(chains[chain].positions[at] += chain == 0 ? 1 : 0);
    }
  }
  const RankDiagnostics usual = rank_diagnostics({worst, 4});
  const Mixing found = mixing_in(chains, Order::chains);
  EXPECT_EQ(found.r_hat.parameter, 37);
  EXPECT_EQ(found.r_hat.value, usual.r_hat);
  EXPECT_EQ(found.ess.value, std::min(usual.bulk_ess, usual.tail_ess));
}

TEST(Mixing, ShortChainsArePooledAndWorthNoMoreThanTheirSpreadShows) {
  const Mixing sticky = mixing_in(slow_chains(1024, 8, 1, 0.99), Order::short_chains);
  EXPECT_LT(sticky.r_hat.value, 1.01);
  EXPECT_GT(sticky.chain_r_hat.value, 2);
  EXPECT_CLOSE(sticky.ess.value, 1024, 0.1);

  Chains drifting = normal_chains(1024, 8, 1);
  for (DrawBatch& chain : drifting) {
    std::for_each_n(chain.positions.begin(), 4, [](double& x) { x += 0.5; });
  }
  EXPECT_NEAR(mixing_in(drifting, Order::short_chains).r_hat.value, std::hypot(1, 0.26), 0.01);
}

TEST(Mixing, UnorderedDrawsMayBeSortedButTheirChainsMustAgree) {
  Chains chains = normal_chains(2, 1000, 1);
  std::ranges::sort(chains[0].positions);
  EXPECT_GT(mixing_in(chains, Order::chains).r_hat.value, 1.1);
  EXPECT_LT(mixing_in(chains, Order::none).r_hat.value, 1.01);
  std::ranges::for_each(chains[1].positions, [](double& x) { x += 1; });
  EXPECT_GT(mixing_in(chains, Order::none).r_hat.value, 1.1);
}

TEST(Mixing, DriftShowsInTheWeightsAndTheInwardPull) {
  EXPECT_LT(drift_r_hat(all_of(normal_chains(2, 500, 5))), 1.02);
  EXPECT_GT(drift_r_hat(all_of({slice(nested_sampling(), 0, 200)})), 1.5);
  DrawBatch shrinking = normal_draws(200, 300, 1, 1.1);
  append_draws(shrinking, normal_draws(200, 300, 2), 0, 200);
  EXPECT_GT(drift_r_hat(all_of({shrinking})), 1.3);
}

TEST(Repeats, MarkovChainsHaveNoneThatAreHidden) {
  Chains rejecting(1);
  const DrawBatch moves = normal_draws(500, 3, 1);
  for (std::size_t i = 0; i < 2000; ++i) {
    append_draws(rejecting[0], moves, i / 4, 1);
  }
  EXPECT_NEAR(repeats_in(rejecting).distinct, 500, 1e-3);
  for (const Chains& chains : {rejecting, slow_chains(4, 500, 3, 0.95),
                               slow_chains(4, 500, 3, -0.8), slow_chains(64, 64, 3, 0.5)}) {
    EXPECT_EQ(repeats_in(chains).factor, 1);
    EXPECT_TRUE(std::isinf(repeats_in(chains).worth));
  }
}

TEST(Repeats, ScatteredCopiesRaiseTheVarianceByTheirNumber) {
  DrawBatch replayed;
  for (int k = 0; k < 4; ++k) {
    append_draws(replayed, normal_draws(250, 2, 1), 0, 250);
  }
  EXPECT_NEAR(repeats_in({replayed}).distinct, 250, 1e-3);
  EXPECT_NEAR(repeats_in({replayed}).factor, 4, 1e-6);
}

TEST(Repeats, WalkersAreWorthAsMuchFlattenedOrShuffledAsTheyWere) {
  const Chains walkers = slow_chains(40, 200, 8, 0.9);
  const double worth = 40 * 200 / 19.0;
  EXPECT_CLOSE(repeats_in({flattened(walkers)}).worth, worth, 0.25);
  EXPECT_CLOSE(repeats_in(with_labels_shuffled(walkers)).worth, worth, 0.25);
}

TEST(Repeats, UnorderedDrawsBesideTheirRelativesAreWorthLess) {
  EXPECT_CLOSE(repeats_in(slow_chains(1, 4000, 8, 0.8), Order::none).worth, 4000 / 9.0, 0.25);
  EXPECT_GT(repeats_in({nested_sampling()}, Order::none).worth, 4000);
}

}  // namespace
}  // namespace ksdmon::core
