// Groups of draws with a valley between every two. Many small cells are merged, the nearest first,
// wherever the line between them has no valley: Magland and Barnett (2015), "Unimodal clustering
// using isotonic regression: ISO-SPLIT". Here the scores say where a valley is.
#pragma once

#include <cstddef>
#include <vector>

#include "core/modes/subspace.h"
#include "core/modes/valley.h"

namespace ksdmon::core {

struct Clusters {
  std::vector<std::vector<std::size_t>> groups;
  Matrix directions;  // Across their valleys, over the parameters.
};

Clusters clusters_in(const Subspace& space, std::span<const double> weights,
                     const ValleySearch& search);

}  // namespace ksdmon::core
