// A supplied diffusion: `m`, `m_j` or `m_i_j`, with `div_m_j`. Safe to call from any thread.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "client/cli/readers/columns/column_plan.h"

namespace ksdmon::readers {

struct DiffusionEntry {
  bool divergence = false;
  std::vector<std::size_t> indices;  // As written: from 1.
};

struct DiffusionColumn {
  DiffusionEntry entry;
  std::size_t column = 0;
};

// `name` is in lower case.
std::optional<DiffusionEntry> diffusion_entry(std::string_view name);

// Throws ReadError unless `columns` are none, or a whole diffusion for the plan's parameters.
void plan_diffusion(const TableHead& head, const std::vector<DiffusionColumn>& columns,
                    ColumnPlan& plan);

}  // namespace ksdmon::readers
