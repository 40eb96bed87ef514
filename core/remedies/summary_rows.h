// Which rows a summary has, and in what order.
#pragma once

#include <ksdmon/remedies.h>

#include <cstddef>
#include <string>
#include <vector>

namespace ksdmon::core {

struct ChosenRows {
  std::vector<std::size_t> places;  // As in a VariableRange, with `quantities` before `variables`.
  std::vector<std::string> names;
  std::vector<bool> stays_if_constant;
};

// Throws InvalidInput for a name that matches no row.
ChosenRows chosen_rows(const RunSpec& spec, const TableOptions& table);

}  // namespace ksdmon::core
