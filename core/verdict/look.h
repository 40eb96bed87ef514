// What the block sums say about the first n draws of every chain.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/epoch/epoch_sums.h"

namespace ksdmon::core {

struct Estimate {
  double value = 0;
  double error = 0;  // Standard error, from batches.
};

struct ParameterLook {
  Estimate mean_identity;      // Mean t: 0 under the target.
  Estimate variance_identity;  // Mean ut - 1: 0 under the target.
  double variance_excess = 0;  // Cov(u, t) - 1: the same, less what a wrong mean adds to it.
  double square_error = 0;     // The standard error of mean u^2.
  double mixing_ess = 0;       // The smaller of u's and u^2's.
};

struct Look {
  std::uint64_t draws = 0;  // Per chain.
  std::uint64_t first_kept_draw = 0;
  bool dense = false;
  RHat pooled_chains;  // 0 unless batches pool several chains.

  // The rest is about the kept draws.
  DrawSums kept;
  double typical_diagonal = 0;  // D: one independent draw's expected KSD^2.
  double relative_ksd2 = 0;     // KSD^2 / D.
  Estimate relative_bias;       // The part of KSD^2 / D that more draws will not remove.
  Estimate pooled_identity;     // The average over the parameters of mean ut - 1.
  std::vector<ParameterLook> parameters;
};

// Empty if the draws have no weight. The sums is framed, and n is one of its looks.
std::optional<Look> take_look(const EpochSums& sums, std::size_t dimension, std::uint64_t n);

}  // namespace ksdmon::core
