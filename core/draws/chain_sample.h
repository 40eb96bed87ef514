// Some thousand raw draws, for the checks that need more than block sums.
#pragma once

#include <ksdmon/draws.h>
#include <ksdmon/settings.h>

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/draws/draw_source.h"

namespace ksdmon::core {

// Chains shorter than this are not inspected, unless they are very many.
inline constexpr std::uint64_t least_inspected_length = 16;

struct ChainWindow {
  std::size_t chain = 0;
  std::uint64_t length = 0;  // Of the chain.
  std::uint64_t span = 0;    // How many of its last draws `draws` was taken from.
  DrawBatch draws;
};

using ChainSample = std::vector<ChainWindow>;

// A longer chain gives evenly spaced stretches.
struct Sampling {
  std::size_t draws_per_chain = 0;
  std::size_t stretches = 0;
  // Not where it is the joint one of the draws and of other variables.
  bool has_log_density = true;
};

// Long stretches, which are quick to read and show each step.
Sampling rough_sampling(const RunSpec& spec);
// Short ones, which keep most of a slow run's information.
// It takes more where a draw is `worth` less than 1.
Sampling fine_sampling(const RunSpec& spec, double worth = 1);

// From each chain's first lengths[c] draws, without the burn-in, but with at least half of them.
ChainSample sample_chains(const DrawSource& source, const std::vector<std::uint64_t>& lengths,
                          std::uint64_t burn_in, const Sampling& sampling);

std::size_t draws_in(const ChainSample& sample);

}  // namespace ksdmon::core
