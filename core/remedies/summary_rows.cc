#include "core/remedies/summary_rows.h"

#include <algorithm>
#include <set>
#include <string_view>

#include "core/draws/targets.h"
#include "core/validation.h"
#include "core/wording/remedies.h"

namespace ksdmon::core {
namespace {

struct NamedPlace {
  std::size_t place;
  std::string name;
};

// A name belongs to the first that has it.
std::vector<NamedPlace> possible_rows(const RunSpec& spec, const TableOptions& table) {
  std::vector<NamedPlace> rows;
  std::set<std::string> taken;
  const auto add = [&](std::size_t first, const std::vector<std::string>& names) {
    for (std::size_t k = 0; k < names.size(); ++k) {
      if (taken.insert(names[k]).second) {
        rows.push_back({first + k, names[k]});
      }
    }
  };
  const std::size_t own = variable_count(spec);
  add(own, table.quantities.names);
  add(spec.dimension, spec.quantity_names);
  add(own + table.quantities.names.size(), table.variables.names);
  for (std::size_t j = 0; j < spec.dimension && table.variables.names.empty(); ++j) {
    if (std::string name = parameter_name(spec, j); !taken.contains(name)) {
      rows.push_back({j, std::move(name)});
    }
  }
  return rows;
}

std::vector<std::string> arrays_of(const std::vector<NamedPlace>& rows) {
  std::vector<std::string> arrays;
  for (const NamedPlace& row : rows) {
    if (arrays.empty() || arrays.back() != array_name_of(row.name)) {
      arrays.emplace_back(array_name_of(row.name));
    }
  }
  return arrays;
}

}  // namespace

ChosenRows chosen_rows(const RunSpec& spec, const TableOptions& table) {
  const std::vector<NamedPlace> rows = possible_rows(spec, table);
  std::set<std::string_view> staying(table.never_left_out.begin(), table.never_left_out.end());
  staying.insert(table.var_names.begin(), table.var_names.end());

  ChosenRows chosen;
  std::vector<bool> is_chosen(rows.size());
  const auto choose = [&](std::size_t k) {
    if (!is_chosen[k]) {
      is_chosen[k] = true;
      chosen.places.push_back(rows[k].place);
      chosen.names.push_back(rows[k].name);
      chosen.stays_if_constant.push_back(staying.contains(rows[k].name));
    }
  };
  for (const std::string& wanted : table.var_names) {
    bool exists = false;
    for (std::size_t k = 0; k < rows.size(); ++k) {
      if (rows[k].name == wanted || array_name_of(rows[k].name) == wanted) {
        exists = true;
        choose(k);
      }
    }
    if (!exists) {
      throw InvalidInput(say::no_such_variable(wanted, arrays_of(rows)));
    }
  }
  for (std::size_t k = 0; k < rows.size() && table.var_names.empty(); ++k) {
    choose(k);
  }
  return chosen;
}

}  // namespace ksdmon::core
