// A valley of the target along a line, as the scores show it. The running sum of the scores over
// sorted draws estimates the density, since it integrates its derivative. So no bandwidth is
// needed, and a clump of draws that the scores do not hold together is no mode.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "core/statistics/bounds.h"

namespace ksdmon::core {

namespace threshold::valley {

inline constexpr std::size_t least_side = 12;  // Draws on each side,
inline constexpr std::size_t least_flank = 4;  // and from each peak down to the bottom.
// The share of its height that the lower peak loses. Two equal modes 3 sd apart lose a third.
inline constexpr double least_depth = 0.06;
// In a deep valley the draws are at most this dense, beside those at the lower peak.
inline constexpr double deep_fill = 0.3;
// In standard errors, on both flanks.
inline constexpr double sure_if_deep = 2.5;
// For a shallow one that grows with the root of the number of draws: a short run had better wait.
inline constexpr double least_sure_if_shallow = 3;
inline constexpr double sure_if_shallow = 6;
// Where log densities will weigh the modes, one too many does no harm.
inline constexpr double sure_if_weighed = 3;
// Beside a shallow valley, draws and scores have this squared correlation on each side.
inline constexpr double least_pull = 0.3;

}  // namespace threshold::valley

struct Valley {
  double cut = 0;
  bool is_deep = false;  // Few draws lie in it.
};

struct ValleySearch {
  double sure_if_shallow = threshold::valley::sure_if_shallow;
  // A small mode close to a large one leaves only a shoulder, which is a valley once the density is
  // tilted.
  bool takes_shoulders = false;
};

// The surest one, if there is one.
std::optional<Valley> find_valley(std::vector<ScoredValue> draws, const ValleySearch& search);

}  // namespace ksdmon::core
