#include "client/cli/output/draw_table.h"

#include <fmt/format.h>
#include <ksdmon/draws_view.h>

#include <cmath>
#include <optional>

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

// What is unknown is an empty cell.
std::optional<double> cell_of(const DrawColumn& column, std::span<const double> values,
                              std::size_t place) {
  const double value = values.empty() ? column.fill : values[place];
  return column.may_be_unknown() && !std::isfinite(value) ? std::nullopt : std::optional(value);
}

double cell_of(const DrawColumn& column, std::span<const std::uint8_t> flags, std::size_t place) {
  return flags.empty() ? column.fill : static_cast<double>(flags[place] != 0);
}

}  // namespace

void DrawTable::make_room_for(const DrawBatch& draws) {
  each_column(
      [&](const DrawColumn& column, const auto& values) {
        if (column.optional() && !values.empty()) {
          extras_[column.name] = values.size() / draws.count;
        }
      },
      draws);
  if (extras_.contains("log_weights")) {
    extras_.erase("weights");
  }
}

void DrawTable::leave_out(std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    extras_.erase(name);
  }
}

void DrawTable::write_titles(CsvWriter& csv, const RunSpec& spec) const {
  csv.text("chain");
  csv.text("draw");
  for (const char* prefix : {"", "score_"}) {
    for (std::size_t index = 0; index < spec.dimension; ++index) {
      csv.text(prefix + parameter_name(spec, index));
    }
  }
  write_diffusion_titles(csv, spec);
  each_column([&](const DrawColumn& column) {
    if (!extras_.contains(column.name)) {
      return;
    }
    if (column.name == "quantities") {
      for (const std::string& name : spec.quantity_names) {
        csv.text(std::string(column.title) + name);
      }
    } else {
      csv.text(column.title);
    }
  });
}

void DrawTable::write_cells(CsvWriter& csv, std::size_t chain, std::uint64_t number,
                            const DrawBatch& draws, std::size_t row) const {
  csv.count(chain);
  csv.count(number);
  DrawsView draw = rows_of(view_of(draws), row, 1);
  double log_weight = 0;
  if (!draw.weights.empty()) {
    log_weight = std::log(draw.weights.front());
    draw.log_weights = {&log_weight, 1};
  }
  each_column(
      [&](const DrawColumn& column, auto values) {
        for (std::size_t k = 0; k < values.size() && !column.optional(); ++k) {
          csv.number(values[k]);
        }
      },
      draw);
  each_column(
      [&](const DrawColumn& column, auto values) {
        const auto extra = extras_.find(column.name);
        for (std::size_t k = 0; extra != extras_.end() && k < extra->second; ++k) {
          csv.number(cell_of(column, values, k));
        }
      },
      draw);
}

}  // namespace ksdmon::cli
