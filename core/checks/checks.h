// Faults that the KSD cannot name, or cannot see. Each check gives a notice, or nothing.
#pragma once

#include <ksdmon/report.h>
#include <ksdmon/settings.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/checks/chain_sample.h"

namespace ksdmon::core {

using Finding = std::optional<Notice>;

// chain_checks.cc
Finding find_missing_chains(const std::vector<std::uint64_t>& lengths);
Finding find_stuck_chains(const ChainSample& sample, std::uint64_t least_span);
Finding find_duplicate_chains(const ChainSample& sample);
Finding find_constant_parameters(const RunSpec& spec, const ChainSample& sample);

// agreement_check.cc: chains that are far apart, as in different modes.
Finding find_disagreement(const RunSpec& spec, const ChainSample& sample);

// weight_check.cc: a blocker only.
Finding find_heavy_weights(const ChainSample& sample);

// sign_check.cc
Notice negated_scores_notice();
Finding find_negated_scores(const RunSpec& spec, const ChainSample& sample);
Finding find_zero_scores(const RunSpec& spec, const ChainSample& sample);  // A blocker only.

// tail_check.cc
Finding find_weak_diffusion(const RunSpec& spec, const ChainSample& sample);

// edge_check.cc
Finding find_bounded_support(const RunSpec& spec, const ChainSample& sample);

}  // namespace ksdmon::core
