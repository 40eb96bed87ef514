#include "client/cli/output/draw_table.h"

#include <fmt/format.h>

#include "client/cli/draw_rows.h"

namespace ksdmon::cli {
namespace {

void write_diffusion_titles(CsvWriter& csv, const RunSpec& spec) {
  const std::size_t dimension = spec.dimension;
  for (std::size_t entry = 0; entry < diffusion_width(spec); ++entry) {
    switch (spec.settings.diffusion_shape) {
      case DiffusionShape::scalar:
        csv.text("m");
        break;
      case DiffusionShape::diagonal:
        csv.text(fmt::format("m_{}", entry + 1));
        break;
      case DiffusionShape::full:
        csv.text(fmt::format("m_{}_{}", (entry / dimension) + 1, (entry % dimension) + 1));
        break;
    }
  }
  for (std::size_t index = 0; index < dimension && diffusion_width(spec) > 0; ++index) {
    csv.text(fmt::format("div_m_{}", index + 1));
  }
}

}  // namespace

void write_draw_titles(CsvWriter& csv, const RunSpec& spec) {
  csv.text("chain");
  csv.text("draw");
  for (const char* prefix : {"", "score_"}) {
    for (std::size_t index = 0; index < spec.dimension; ++index) {
      csv.text(prefix + parameter_name(spec, index));
    }
  }
  write_diffusion_titles(csv, spec);
}

void write_draw_cells(CsvWriter& csv, std::size_t chain, std::uint64_t number,
                      const DrawBatch& draws, std::size_t row) {
  csv.count(chain);
  csv.count(number);
  for (const auto array : draw_arrays) {
    for (const double value : row_values(draws, array, row)) {
      csv.number(value);
    }
  }
}

}  // namespace ksdmon::cli
