#include "core/statistics/broken_chains.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <memory_resource>
#include <unordered_map>

#include "core/draws/window.h"

namespace ksdmon::core {
namespace {

Indices indices_where(std::size_t count, const auto& holds) {
  Indices found;
  for (std::size_t index = 0; index < count; ++index) {
    if (holds(index)) {
      found.push_back(index);
    }
  }
  return found;
}

// Counts no further than `enough`.
std::size_t moves_from(const DrawBatch& draws, std::size_t first, std::size_t enough) {
  std::size_t moves = 0;
  for (std::size_t i = first + 1; i < draws.count && moves < enough; ++i) {
    moves += has_moved(draws, i) ? 1 : 0;
  }
  return moves;
}

// A hash of each five successive draws: even coarsely rounded chains share none by chance.
std::vector<std::size_t> path_hashes(const DrawBatch& draws) {
  constexpr std::size_t path = 5;
  std::vector<std::size_t> steps;
  for (std::size_t i = 0; i < draws.count; ++i) {
    if (has_moved(draws, i)) {
      steps.push_back(hash_of(draws, i));
    }
  }
  std::vector<std::size_t> paths(steps.size() < path ? 0 : steps.size() - path + 1);
  for (std::size_t i = 0; i < paths.size(); ++i) {
    for (std::size_t k = 0; k < path; ++k) {
      paths[i] = (paths[i] * 1'000'003) + steps[i + k];
    }
  }
  return paths;
}

// Whether a parameter keeps coming back to the very values that it has left.
bool revisits_values(const ChainSample& sample, std::size_t d, std::size_t j) {
  std::size_t visits = 0;
  std::size_t distinct = 0;
  std::vector<double> values;
  for (const ChainWindow& window : sample) {
    values.clear();
    for (std::size_t at = j; at < window.draws.positions.size(); at += d) {
      values.push_back(window.draws.positions[at]);
    }
    values.erase(std::unique(values.begin(), values.end()), values.end());
    visits += values.size() - 1;
    std::ranges::sort(values);
    distinct +=
        static_cast<std::size_t>(std::unique(values.begin(), values.end()) - values.begin()) - 1;
  }
  return 3 * distinct < 2 * visits;
}

}  // namespace

Indices missing_chains(const std::vector<std::uint64_t>& lengths, std::uint64_t lead) {
  const bool started = std::ranges::max(lengths) >= lead;
  return indices_where(lengths.size(),
                       [&](std::size_t chain) { return started && lengths[chain] == 0; });
}

Indices stuck_chains(const ChainSample& sample, std::uint64_t least_draws) {
  Indices stuck;
  for (const ChainWindow& window : sample) {
    const std::size_t count = window.draws.count;
    const std::size_t latest =
        std::min<std::uint64_t>(count, count * ((window.length + 1) / 2) / window.span);
    if (window.length >= least_draws && moves_from(window.draws, count - latest, 1) == 0) {
      stuck.push_back(window.chain);
    }
  }
  return stuck;
}

std::vector<CopiedChain> copied_chains(const ChainSample& sample) {
  std::pmr::monotonic_buffer_resource nodes;
  std::pmr::unordered_map<std::size_t, std::size_t> first_chain_on_path(&nodes);
  first_chain_on_path.reserve(sample.empty() ? 0 : sample.size() * sample.front().draws.count);
  std::vector<CopiedChain> copies;
  for (const ChainWindow& window : sample) {
    const std::vector<std::size_t> paths = path_hashes(window.draws);
    std::map<std::size_t, std::size_t> shared_with;
    for (const std::size_t path : paths) {
      ++shared_with[first_chain_on_path.try_emplace(path, window.chain).first->second];
    }
    for (const auto& [other, shared] : shared_with) {
      if (other != window.chain && 4 * shared >= paths.size()) {
        copies.push_back({window.chain, other});
        break;
      }
    }
  }
  return copies;
}

Indices constant_parameters(const ChainSample& sample, const Marginals& marginals) {
  constexpr std::size_t least_moves = 7;
  std::size_t moves = 0;
  for (const ChainWindow& window : sample) {
    moves += moves_from(window.draws, 0, least_moves);
  }
  return indices_where(marginals.parameters.size(), [&](std::size_t j) {
    return moves >= least_moves && std::isinf(marginals.parameters[j].least_step);
  });
}

Indices rounded_parameters(const ChainSample& sample, const Marginals& marginals) {
  const std::size_t d = marginals.parameters.size();
  return indices_where(d, [&](std::size_t j) {
    const Marginal& of = marginals.parameters[j];
    return of.least_step * std::sqrt(of.score_variance) > 0.5 && revisits_values(sample, d, j);
  });
}

Indices unscored_parameters(const Marginals& marginals) {
  return indices_where(marginals.parameters.size(), [&](std::size_t j) {
    return marginals.parameters[j].score_mean == 0 && marginals.parameters[j].score_variance == 0;
  });
}

}  // namespace ksdmon::core
