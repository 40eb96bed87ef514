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
  Moments moments;
};

// The sums are framed, and `lengths` are all one of their looks, or all that they hold. The burn-in
// is found unless it is given. Empty if the draws have no weight.
std::optional<Look> take_look(const EpochSums& sums, std::vector<std::uint64_t> lengths,
                              std::optional<std::uint64_t> first_kept_draw);

// Draws after the first `judged` of each chain that lie far from those.
struct Excursion {
  std::size_t parameter = 0;
  bool is_outlier =
      false;  // A draw that a Gaussian target cannot give. Or else a whole block's mean.
};

std::optional<Excursion> find_excursion(const EpochSums& sums, std::uint64_t first_kept_draw,
                                        std::uint64_t judged);

}  // namespace ksdmon::core
