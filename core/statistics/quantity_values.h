// A quantity may be unknown at some draws, constant or discrete, which a parameter may not.
#pragma once

#include <cstddef>
#include <span>

namespace ksdmon::core {

// With more of its values unknown, the rest may be of a different distribution.
inline constexpr double most_unknown_share = 0.01;

struct QuantityState {
  double unknown_share = 0;
  bool is_constant = false;  // But for rounding, as the sum of a simplex is.

  [[nodiscard]] bool is_known() const { return unknown_share <= most_unknown_share; }
  [[nodiscard]] bool can_mix() const { return is_known() && !is_constant; }
};

// Of one quantity's draws, chain after chain. If it is_known(), each unknown value is replaced by
// the one before it, as if the chain had stayed there.
QuantityState fill_unknown(std::span<double> values);

}  // namespace ksdmon::core
