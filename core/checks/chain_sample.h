#pragma once

#include <ksdmon/draws.h>

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/draws/draw_source.h"

namespace ksdmon::core {

// Chains shorter than this are not inspected.
inline constexpr std::uint64_t least_inspected_length = 16;

struct ChainWindow {
  std::size_t chain = 0;
  std::uint64_t span = 0;  // How many draws `draws` was taken from.
  DrawBatch draws;
};

// Some thousand recent raw draws, for the checks that need more than block sums.
using ChainSample = std::vector<ChainWindow>;

// From each chain's first lengths[c] draws, after leaving out the share `skipped` of them.
ChainSample sample_chains(const DrawSource& source, std::size_t dimension,
                          const std::vector<std::uint64_t>& lengths, double skipped);

// The most draws that a sample takes from each of `chains` chains.
std::size_t sampled_draws_per_chain(std::size_t dimension, std::size_t chains);

std::vector<double> column_means(const std::vector<double>& rows, std::size_t dimension);

}  // namespace ksdmon::core
