// Every chain against the others.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "core/draws/chain_sample.h"
#include "core/statistics/marginals.h"

namespace ksdmon::core {

struct Disagreement {
  std::size_t parameter = 0;
  double ratio = 0;  // The deviation of the chains' means over that within a chain.
  // The chains of each mode, the largest first; empty unless they have settled far apart.
  std::vector<std::vector<std::size_t>> modes;
};

std::optional<Disagreement> find_disagreement(const ChainSample& sample,
                                              const Marginals& marginals);

struct OddChain {
  std::size_t chain = 0;
  std::size_t parameter = 0;
  double ratio = 0;  // Its standard deviation over the other chains' typical one.
};

std::optional<OddChain> find_odd_chain(const ChainSample& sample, const Marginals& marginals);

}  // namespace ksdmon::core
