#include "tests/core/support.h"

namespace ksdmon::core {
namespace {

TEST(Sketch, TakesOverPastExactDraws) {
  const DrawBatch draws = normal_draws(301, 3, 1);
  Rig rig({.dimension = 3, .settings = {.exact_draws = 300}});
  rig.push(0, slice(draws, 0, 300));
  EXPECT_TRUE(rig.report().exact);
  rig.push(0, slice(draws, 300, 1));
  EXPECT_FALSE(rig.report().exact);
  EXPECT_EQ(rig.report().draws, 301);
  EXPECT_TRUE(evaluate({draws}, {.exact_draws = 0}).exact);
}

TEST(Sketch, IsCloseToTheExactKsd) {
  for (const auto& [d, tolerance] :
       {std::pair<std::size_t, double>{2, 0.1}, {10, 0.05}, {150, 0.05}}) {
    DrawBatch contaminated = normal_draws(495, d, 1);
    append_draws(contaminated, normal_draws(5, d, 2, 10), 0, 5);
    for (const DrawBatch& draws :
         {normal_draws(500, d, 3), normal_draws(500, d, 4, 1.2, 0.3), contaminated}) {
      EXPECT_CLOSE(*evaluate({draws}, {.exact_draws = 1}).ksd, *evaluate({draws}).ksd, tolerance)
          << d;
    }
  }
}

TEST(Sketch, EachBaseKernelIsClose) {
  const Chains chains{normal_draws(400, 10, 1, 1.3)};
  for (const BaseKernel base : {BaseKernel::imq, BaseKernel::gaussian, BaseKernel::matern}) {
    EXPECT_CLOSE(*evaluate(chains, {.base = base, .moments = 0, .exact_draws = 1}).ksd,
                 *evaluate(chains, {.base = base, .moments = 0}).ksd, 0.05);
  }
}

TEST(Sketch, ALoneOutlierStillShows) {
  DrawBatch draws = normal_draws(2000, 10, 1);
  const double clean = *evaluate({draws}, {.exact_draws = 1}).ksd;
  draws.positions[50] = 300;
  draws.scores[50] = -300;
  EXPECT_GT(*evaluate({draws}, {.exact_draws = 1}).ksd, 20 * clean);
}

TEST(Sketch, BoundsTheMemoryOfARun) {
  const RunSpec spec{.dimension = 10, .chains = 4};
  EXPECT_EQ(memory_bound(spec, 2'000'000), memory_bound(spec, 1'000'000'000));
}

}  // namespace
}  // namespace ksdmon::core
