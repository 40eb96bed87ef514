// The usual diagnostics of MCMC: Vehtari, Gelman, Simpson, Carpenter and Buerkner (2021),
// "Rank-normalization, folding, and localization". Each is NaN for chains of fewer than 4 draws and
// for a constant parameter.
#pragma once

#include <cstddef>
#include <span>

namespace ksdmon::core {

// One parameter's draws, chain after chain. The chains are equally long.
struct ChainValues {
  std::span<const double> values;
  std::size_t chains = 1;
  // A tail whose quantile is the largest value is then that value, instead of nothing.
  bool may_be_discrete = false;

  [[nodiscard]] std::size_t length() const { return values.size() / chains; }
};

struct RankDiagnostics {
  double r_hat = 0;         // Split, of the normal scores of the ranks.
  double folded_r_hat = 0;  // The same of the distances from the median.
  double bulk_ess = 0;
  double tail_ess = 0;  // The smaller of the 5% and the 95% quantile's.
};

RankDiagnostics rank_diagnostics(const ChainValues& draws);

// For chains that are too short to mix one by one.
struct NestedDiagnostics {
  RankDiagnostics of_chains;
  // Of the halves of eight pools of chains, on the same normal scores: Margossian et al. (2024),
  // "Nested R-hat".
  double r_hat = 0;
  double ess = 0;  // The least of the bulk's and the tails', from the spread of the chains' means.
};

NestedDiagnostics nested_diagnostics(const ChainValues& draws);

}  // namespace ksdmon::core
