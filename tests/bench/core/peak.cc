// The core's peak rate of fused multiply-adds, on the widest vectors that it has.
#include <benchmark/benchmark.h>

#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tests/bench/core/peak.cc"
#include <hwy/foreach_target.h>
// This comes after foreach_target.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ksdmon::bench::HWY_NAMESPACE {

void peak_here(benchmark::State& state) {
  namespace hn = hwy::HWY_NAMESPACE;
  constexpr int rounds = 10'000;
  const hn::ScalableTag<double> tag;
  const auto factor = hn::Set(tag, 1 - (1e-9 * static_cast<double>(state.max_iterations % 7)));
  for ([[maybe_unused]] auto iteration : state) {
    std::array<hn::Vec<decltype(tag)>, 12> chains;
#pragma GCC unroll 12
    for (std::size_t k = 0; k < chains.size(); ++k) {
      chains[k] = hn::Set(tag, static_cast<double>(k));
    }
    for (int round = 0; round < rounds; ++round) {
#pragma GCC unroll 12
      for (auto& chain : chains) {
        chain = hn::MulAdd(chain, factor, factor);
      }
    }
    auto sum = hn::Zero(tag);
#pragma GCC unroll 12
    for (const auto& chain : chains) {
      sum += chain;
    }
    benchmark::DoNotOptimize(hn::GetLane(sum));
  }
  state.SetItemsProcessed(state.iterations() * rounds * 12 * static_cast<int>(hn::Lanes(tag)));
}

}  // namespace ksdmon::bench::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ksdmon::bench {

HWY_EXPORT(peak_here);

void peak(benchmark::State& state) { HWY_DYNAMIC_DISPATCH(peak_here)(state); }
BENCHMARK(peak)->UseRealTime();
BENCHMARK(peak)->Name("two_peaks")->UseRealTime()->Threads(2);

}  // namespace ksdmon::bench
#endif
