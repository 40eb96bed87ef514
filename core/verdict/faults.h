// Causes that the raw draws show, with no frame and no mixing: the warnings.
#pragma once

#include <ksdmon/report.h>
#include <ksdmon/settings.h>

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/draws/chain_sample.h"
#include "core/statistics/marginals.h"

namespace ksdmon::core {

enum class Withholds : std::uint8_t { nothing, biased, any_verdict };

struct Fault {
  Notice notice;
  Withholds withholds = Withholds::nothing;
  bool is_warning = true;  // Or only a blocker.
};

// In order of cause: what follows from an earlier one is left out.
std::vector<Fault> find_faults(const RunSpec& spec, const ChainSample& sample,
                               const Marginals& marginals);

// The codes of the warnings that it can give.
std::vector<std::string_view> fault_codes();

}  // namespace ksdmon::core
