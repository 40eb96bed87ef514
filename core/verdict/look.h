// What the block sums say about the first draws of every chain.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/epoch/epoch_sums.h"
#include "core/statistics/moments.h"

namespace ksdmon::core {

struct Look {
  std::vector<std::uint64_t> lengths;  // What it covers of each chain.
  std::uint64_t draws = 0;             // The least of those.
  std::uint64_t first_kept_draw = 0;
  double divergent_share = 0;  // Of all the draws, so that a burn-in hides none.

  // The rest is about the kept draws.
  std::uint64_t kept_draws = 0;
  double draws_by_weight = 0;   // Kish's effective number.
  double typical_diagonal = 0;  // D: one independent draw's expected KSD^2.
  double stein_ess = 0;         // D / KSD^2.
  Estimate relative_bias;       // The part of KSD^2 / D that more draws will not remove.
  Moments moments;
  std::size_t slowest = 0;  // The parameter of least mixing ESS.
};

// The sums are framed, and `lengths` are all one of their looks, or all that they hold. The burn-in
// is found unless it is given. Empty if the draws have no weight. If one of the first few hundred
// parameters has a mixing ESS below `ends_below`, `moments` leaves out the others.
std::optional<Look> take_look(const EpochSums& sums, std::vector<std::uint64_t> lengths,
                              std::optional<std::uint64_t> first_kept_draw, double ends_below);

// A parameter whose mean over some block after the first `judged` draws of each chain is more than
// five standard deviations from its mean over those.
std::optional<std::size_t> find_excursion(const EpochSums& sums, std::uint64_t first_kept_draw,
                                          std::uint64_t judged);

}  // namespace ksdmon::core
