// Draws as a table that the readers take back.
#pragma once

#include <ksdmon/draws.h>
#include <ksdmon/settings.h>

#include <cstddef>
#include <cstdint>

#include "client/cli/output/csv.h"

namespace ksdmon::cli {

// The columns chain and draw, then the positions, scores and diffusion. Others may follow. The
// readers rely on this order to tell a parameter named "chain" or "weight" from those columns.
void write_draw_titles(CsvWriter& csv, const RunSpec& spec);
void write_draw_cells(CsvWriter& csv, std::size_t chain, std::uint64_t number,
                      const DrawBatch& draws, std::size_t row);

}  // namespace ksdmon::cli
