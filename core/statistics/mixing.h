// The usual diagnostics of a whole run, in the form that fits the order of its draws.
#pragma once

#include <cstddef>
#include <functional>
#include <limits>
#include <span>
#include <vector>

#include "core/draws/chain_sample.h"
#include "core/draws/columns.h"
#include "core/draws/draw_order.h"
#include "core/parallel/thread_pool.h"

namespace ksdmon::core {

struct OfParameter {
  double value = 0;
  std::size_t parameter = 0;
};

// Each figure is the worst variable's. Constant parameters have an ESS of 0 and no R-hat.
// Quantities that are constant, or too often unknown, do not count.
struct Mixing {
  OfParameter ess{std::numeric_limits<double>::infinity()};  // Bulk or tail, without weights.
  OfParameter r_hat;                        // Nested, for walkers and short chains.
  OfParameter chain_r_hat;                  // Of single chains.
  std::vector<std::size_t> partly_unknown;  // Quantities.
};

// Goes through the variables in this order, and may end as soon as it `has_seen_enough`.
Mixing mixing_of(const DrawSource& source, const DrawRange& range, Order order,
                 std::span<const std::size_t> parameters,
                 const std::function<bool(const Mixing&)>& has_seen_enough, ThreadPool& pool);

// The larger split R-hat of two things that drift while a run is on its way, though no single
// parameter need show it: its weights, and how strongly its scores pull inward.
double drift_r_hat(const ChainSample& sample);

}  // namespace ksdmon::core
