#pragma once

#include <ksdmon/settings.h>

#include <optional>
#include <vector>

#include "core/draws/chain_sample.h"
#include "core/draws/draw_source.h"
#include "core/frame/frame.h"
#include "core/statistics/correlations.h"
#include "core/statistics/directions.h"
#include "core/statistics/framed_sample.h"
#include "core/statistics/marginals.h"
#include "core/verdict/identity.h"
#include "core/verdict/look.h"

namespace ksdmon::core {

// All that the criteria may read at one look. What needs the draws themselves is costly, and is
// worked out when it is first asked for. The arguments must outlive this.
class Evidence {
 public:
  Evidence(const RunSpec& run, const DrawSource& source, const EpochSums& sums, const Look& seen,
           bool is_only_look);

  [[nodiscard]] double target_ess() const { return spec.settings.target_ess; }
  // The least of the parameters', and no more than the weights allow.
  [[nodiscard]] double mixing_ess() const;
  [[nodiscard]] bool is_weighted() const;

  const ChainSample& sample();  // Of the kept draws.
  const Marginals& marginals();
  const FramedSample& framed();
  const Suspects& suspects();
  const std::optional<WorstPair>& pair();

  // Each list has only the identities that fail, the surest first.
  const Identities& shape_faults();
  const Identities& combination_faults();
  [[nodiscard]] bool is_examined() const { return shape_faults_ && combination_faults_; }
  // Those of the lists that have been worked out, and the failing moments.
  [[nodiscard]] Identities known_faults() const;

  const RunSpec& spec;
  const Frame& frame;
  const Look& look;
  const Identities moments;  // Every mean and variance, and their average; the surest fault first.

 private:
  const DrawSource& source_;
  std::size_t groups_;
  std::optional<ChainSample> sample_;
  std::optional<Marginals> marginals_;
  std::optional<FramedSample> framed_;
  std::optional<Suspects> suspects_;
  std::optional<std::optional<WorstPair>> pair_;
  std::optional<Identities> shape_faults_;
  std::optional<Identities> combination_faults_;
};

}  // namespace ksdmon::core
