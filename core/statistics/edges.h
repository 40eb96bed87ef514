#pragma once

#include <optional>

#include "core/statistics/split_sample.h"
#include "core/statistics/subject.h"

namespace ksdmon::core {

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

// Whether the draws are too few for find_edge() to be sure that they do not end abruptly all
// around.
bool may_hide_edge(const SplitSample& sample);

}  // namespace ksdmon::core
