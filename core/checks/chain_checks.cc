#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <memory_resource>
#include <string_view>
#include <unordered_map>

#include "core/checks/checks.h"
#include "core/checks/listing.h"
#include "core/draws/window.h"
#include "core/epoch/block_layout.h"

namespace ksdmon::core {
namespace {

// "chain 1 has", "chains 1 and 2 have".
std::string chains_have(const std::vector<std::string>& chains) {
  return fmt::format(fmt::runtime(chains.size() == 1 ? "chain {} has" : "chains {} have"),
                     listing(chains));
}

bool is_stuck(const ChainWindow& window) {
  for (std::size_t i = 1; i < window.draws.count; ++i) {
    if (has_moved(window.draws, i)) {
      return false;
    }
  }
  return true;
}

// A hash of each five successive positions: even coarsely rounded chains share none by chance.
std::vector<std::size_t> path_hashes(const DrawBatch& draws) {
  constexpr std::size_t path = 5;
  const std::size_t d = draws.positions.size() / draws.count;
  std::vector<std::size_t> steps;
  for (std::size_t i = 0; i < draws.count; ++i) {
    if (has_moved(draws, i)) {
      steps.push_back(std::hash<std::string_view>()(
          {reinterpret_cast<const char*>(&draws.positions[i * d]), d * sizeof(double)}));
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

}  // namespace

Finding find_missing_chains(const std::vector<std::uint64_t>& lengths) {
  std::vector<std::string> missing;
  for (std::size_t chain = 0; chain < lengths.size(); ++chain) {
    if (lengths[chain] == 0) {
      missing.push_back(std::to_string(chain));
    }
  }
  // Chains never start at quite the same moment.
  if (missing.empty() || *std::max_element(lengths.begin(), lengths.end()) < first_look) {
    return std::nullopt;
  }
  return Notice{"missing_chains",
                fmt::format("{} sent no draws; a verdict needs all {} declared chains",
                            chains_have(missing), lengths.size())};
}

Finding find_stuck_chains(const ChainSample& sample, std::uint64_t least_span) {
  std::vector<std::string> stuck;
  for (const ChainWindow& window : sample) {
    if (window.span >= least_span && is_stuck(window)) {
      stuck.push_back(std::to_string(window.chain));
    }
  }
  if (stuck.empty()) {
    return std::nullopt;
  }
  return Notice{"stuck_chain", chains_have(stuck) +
                                   " not moved in the latest half of the draws; try a smaller "
                                   "step or another starting point"};
}

Finding find_duplicate_chains(const ChainSample& sample) {
  std::pmr::monotonic_buffer_resource nodes;
  std::pmr::unordered_map<std::size_t, std::size_t> first_chain_on_path(&nodes);
  first_chain_on_path.reserve(sample.empty() ? 0 : sample.size() * sample.front().draws.count);
  std::vector<std::string> copies;
  for (const ChainWindow& window : sample) {
    const std::vector<std::size_t> paths = path_hashes(window.draws);
    std::map<std::size_t, std::size_t> shared_with;
    for (const std::size_t path : paths) {
      ++shared_with[first_chain_on_path.try_emplace(path, window.chain).first->second];
    }
    for (const auto& [other, shared] : shared_with) {
      if (other != window.chain && 4 * shared >= paths.size()) {
        copies.push_back(fmt::format("chain {} repeats chain {}", window.chain, other));
        break;
      }
    }
  }
  if (copies.empty()) {
    return std::nullopt;
  }
  return Notice{"duplicate_chains",
                listing(copies) + "; send each chain once, and give each its own random seed"};
}

Finding find_constant_parameters(const RunSpec& spec, const ChainSample& sample) {
  const std::size_t d = spec.dimension;
  std::vector<bool> varies(d);
  std::size_t moves = 0;
  for (const ChainWindow& window : sample) {
    const std::vector<double>& x = window.draws.positions;
    for (std::size_t i = 1; i < window.draws.count; ++i) {
      moves += has_moved(window.draws, i) ? 1 : 0;
      for (std::size_t j = 0; j < d; ++j) {
        if (x[(i * d) + j] != x[j]) {
          varies[j] = true;
        }
      }
    }
  }
  std::vector<std::string> constant;
  for (std::size_t j = 0; j < d; ++j) {
    if (!varies[j]) {
      constant.push_back(parameter_name(spec, j));
    }
  }
  if (constant.empty() || moves < 7) {
    return std::nullopt;
  }
  return Notice{"constant_parameter",
                fmt::format("{} {} constant while other parameters move; leave out what is fixed, "
                            "or if rounding is the cause, write more digits (CmdStan: sig_figs=18)",
                            listing(constant), constant.size() == 1 ? "is" : "are")};
}

}  // namespace ksdmon::core
