// A dissipative drift pulls back in proportion to the distance, however far out. In the frame, a
// Gaussian target pulls with exactly that strength at every draw, whatever the sampler did.
#pragma once

#include <ksdmon/settings.h>

#include <cstddef>
#include <optional>

#include "core/draws/chain_sample.h"

namespace ksdmon::core {

struct HeavyTails {
  std::optional<std::size_t> parameter;  // Unless they are the whole target's.
};

// Tails that fall like a power, and that the run's diffusion does not make up for.
std::optional<HeavyTails> find_heavy_tails(const RunSpec& spec, const ChainSample& sample);

}  // namespace ksdmon::core
