#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "core/draws/chain_sample.h"
#include "core/statistics/marginals.h"
#include "core/statistics/split_sample.h"
#include "core/statistics/subject.h"

namespace ksdmon::core {

// The parameters whose draws pile up against a bound that their scores do not explain.
std::vector<std::size_t> bounded_parameters(const ChainSample& sample, const Marginals& marginals);

// Where the draws end abruptly although their scores do not hold them in, and follow the scores up
// to there. Either the target has a bound, or the sampler never goes beyond.
struct Edge {
  Subject subject;
  bool is_upper = false;
  bool is_wall = false;  // The scores rise steeply there, so rare huge ones may hold the draws in.
};

// Along each parameter, each difference of neighbours, their sum and the mean score, and outward
// from the centre.
std::optional<Edge> find_edge(const SplitSample& sample);

}  // namespace ksdmon::core
