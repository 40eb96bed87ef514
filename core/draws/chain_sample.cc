#include "core/draws/chain_sample.h"

#include <algorithm>

#include "core/draws/draw_order.h"
#include "core/draws/window.h"

namespace ksdmon::core {

Sampling rough_sampling(const RunSpec& spec) {
  const std::size_t in_all = std::min<std::size_t>(4096, (1 << 20) / spec.dimension);
  const std::size_t draws = std::max<std::size_t>(in_all / spec.chains, 64);
  return {draws, usual_stretches(draws), !spec.settings.conditional_scores};
}

Sampling fine_sampling(const RunSpec& spec, double worth) {
  const double target = spec.settings.target_ess;
  const double wanted = std::clamp(20 * target, 8192.0, 65536.0) / std::max(worth, 1.0 / 32);
  const std::size_t in_all =
      std::clamp<std::size_t>((1 << 21) / spec.dimension, 768, static_cast<std::size_t>(wanted));
  const std::size_t draws = std::max<std::size_t>(in_all / spec.chains, 8);
  return {draws, in_all <= 1024 ? draws / 2 : draws / 4, !spec.settings.conditional_scores};
}

ChainSample sample_chains(const DrawSource& source, const std::vector<std::uint64_t>& lengths,
                          std::uint64_t burn_in, const Sampling& sampling) {
  ChainSample sample;
  for (std::size_t chain = 0; chain < lengths.size(); ++chain) {
    const std::uint64_t end = lengths[chain];
    if (end >= std::min(least_inspected_length, first_look(lengths.size()))) {
      const std::uint64_t first = std::min(burn_in, end / 2);
      sample.push_back({.chain = chain, .length = end, .span = end - first});
      read_window(source, chain, first, end, sampling.draws_per_chain, sampling.stretches,
                  sample.back().draws);
      if (!sampling.has_log_density) {
        sample.back().draws.log_density.clear();
      }
    }
  }
  return sample;
}

std::size_t draws_in(const ChainSample& sample) {
  std::size_t count = 0;
  for (const ChainWindow& window : sample) {
    count += window.draws.count;
  }
  return count;
}

}  // namespace ksdmon::core
