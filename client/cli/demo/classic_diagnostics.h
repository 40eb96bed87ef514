// The usual diagnostics of MCMC, for comparison: Vehtari, Gelman, Simpson, Carpenter and Buerkner
// (2021), "Rank-normalization, folding, and localization". Safe to call from any thread.
#pragma once

#include <Eigen/Core>

namespace ksdmon::classic {

// Each takes one parameter's draws, with a column for each chain. The result is NaN for chains of
// fewer than 4 draws and for a constant parameter.

// The larger of the rank-normalised split R-hats of the draws and of their distances from the
// median.
double split_rhat(const Eigen::MatrixXd& draws);

// The effective sample size of the rank-normalised split chains.
double bulk_ess(const Eigen::MatrixXd& draws);

}  // namespace ksdmon::classic
