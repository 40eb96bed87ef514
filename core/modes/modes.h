// A run's modes: what sets each apart, its share of the draws, and its true mass.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "core/modes/mode_map.h"
#include "core/statistics/density_gaps.h"
#include "core/statistics/split_sample.h"

namespace ksdmon::core {

struct FoundMode {
  struct Trait {
    std::size_t parameter = 0;
    double mean = 0;
    double deviation = 0;
    bool is_spread = false;  // It is the deviation that sets the mode apart.
  };

  std::vector<Trait> traits;
  std::vector<std::size_t> chains;  // Those that have most of their draws in it.
  Estimate share;
  std::optional<Estimate> mass;
  double excess_error = 0;  // Of the share less the mass.
  double factor = 1;        // By which its draws' weights must grow, to give it its mass.
};

struct Modes {
  enum class Weighing : std::uint8_t {
    no_log_density,
    some_unknown,
    contradicted,
    uncertain,
    misfit,
    known
  };

  // They hold only for draws that are right within each mode.
  void forget_masses();

  std::vector<FoundMode> all;  // Empty for one mode.
  std::optional<ModeMap> map;
  Weighing weighing = Weighing::no_log_density;
  bool touch = false;            // Draws lie between some of them.
  std::vector<DensityGap> gaps;  // The log densities are `contradicted` if one is sure.
  // By about so much a term that the log densities lack could move a log mass, and not be seen.
  double unseen_tilt = 0;
  std::vector<Identities> within;  // With the masses, in the coordinates of each draw's own mode.
  std::optional<Estimate> log_evidence;
};

enum class OneMode : std::uint8_t { is_ignored, is_weighed };

// Hidden dependence between the draws raises all errors by the factor `find_inflation()`.
Modes modes_of(const SplitSample& sample, OneMode one_mode,
               const std::function<double()>& find_inflation);

}  // namespace ksdmon::core
