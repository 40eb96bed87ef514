// The functions of ksdmon/remedies.h, for draws that have passed core/validation.h.
#pragma once

#include <ksdmon/remedies.h>

#include <cstdint>
#include <span>

#include "core/draws/draw_source.h"

namespace ksdmon::core {

// Throws InvalidInput for a bad interval, or a name that matches no row.
PosteriorSummary summarise(const RunSpec& spec, const DrawSource& source, const TableOptions& table,
                           const RemedyOptions& options, const Work& work);

Thinning thin_draws(const RunSpec& spec, const DrawSource& source, std::uint64_t keep,
                    const RemedyOptions& options, const Work& work);

Reweighting reweight_draws(const RunSpec& spec, const DrawSource& source,
                           const RemedyOptions& options, const Work& work);

struct RunToCompare {
  RunSpec spec;
  const DrawSource* source = nullptr;
  RemedyOptions options;
};

Comparison compare_runs(std::span<const RunToCompare> runs, const Work& work);

// The most bytes that these hold on one thread, given reports.
std::uint64_t summary_memory(const RunSpec& spec, std::uint64_t draws);
std::uint64_t comparison_memory(std::span<const RunToCompare> runs);

}  // namespace ksdmon::core
