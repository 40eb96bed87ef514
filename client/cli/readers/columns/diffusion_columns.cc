#include "client/cli/readers/columns/diffusion_columns.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>

#include "client/cli/readers/tables/numbers.h"

namespace ksdmon::readers {
namespace {

// For names such as x3, x1, x2: where each of x1, x2, x3 is. Empty for any other names.
std::vector<std::size_t> numbered_order(const std::vector<std::string>& names) {
  const auto stem_of = [](std::string_view name) {
    return name.substr(0, name.find_last_not_of("0123456789") + 1);
  };
  std::map<std::int64_t, std::size_t> by_number;
  for (std::size_t index = 0; index < names.size(); ++index) {
    const std::string_view stem = stem_of(names[index]);
    const auto number = parse_integer(std::string_view(names[index]).substr(stem.size()));
    if (!number || stem != stem_of(names.front()) || !by_number.emplace(*number, index).second) {
      return {};
    }
  }
  std::vector<std::size_t> order;
  order.reserve(names.size());
  for (const auto& [number, index] : by_number) {
    order.push_back(index);
  }
  return order;
}

// Index j means the j-th parameter column. Moving or sorting columns breaks that, and shows in the
// order of the div_m_j or in the numbers that end the parameters' names.
void settle_indices(const TableHead& head, ColumnPlan& plan) {
  const std::vector<std::size_t> numbered = numbered_order(plan.names);
  const bool moved = !std::ranges::is_sorted(plan.diffusion_divergence);
  const bool exported = head.names[0] == "chain" && head.names[1] == "draw";
  if (!moved && (exported || std::ranges::is_sorted(numbered))) {
    return;
  }
  if (!moved || numbered.empty()) {
    refuse(head.place(),
           "the parameters or the div_m_j columns are out of order, so it is unclear which "
           "parameter each j means; put both in the order of j");
  }
  const ColumnPlan by_column = plan;
  for (std::size_t index = 0; index < numbered.size(); ++index) {
    plan.names[index] = by_column.names[numbered[index]];
    plan.positions[index] = by_column.positions[numbered[index]];
    plan.scores[index] = by_column.scores[numbered[index]];
  }
}

// Hands out the columns by name, so that whatever is missing or left over can be named.
class DiffusionColumns {
 public:
  DiffusionColumns(const TableHead& head, const std::vector<DiffusionColumn>& columns)
      : head_(head) {
    for (const auto& [entry, column] : columns) {
      if (!unused_.emplace(spelled(entry), column).second) {
        refuse(head.place(), head.column_title(column) + " appears twice");
      }
    }
  }

  std::size_t take(const DiffusionEntry& entry) {
    const auto found = unused_.extract(spelled(entry));
    if (found.empty()) {
      refuse(head_.place(), "the diffusion lacks column " + in_quotes(spelled(entry)));
    }
    return found.mapped();
  }

  void check_all_taken(std::size_t dimension) const {
    if (!unused_.empty()) {
      refuse(head_.place(), fmt::format("{} does not fit the other columns of a diffusion for {}",
                                        head_.column_title(unused_.begin()->second),
                                        counted(dimension, "parameter")));
    }
  }

 private:
  static std::string spelled(const DiffusionEntry& entry) {
    return fmt::format("{}{}{}", entry.divergence ? "div_m" : "m", entry.indices.empty() ? "" : "_",
                       fmt::join(entry.indices, "_"));
  }

  const TableHead& head_;
  std::map<std::string, std::size_t> unused_;
};

}  // namespace

std::optional<DiffusionEntry> diffusion_entry(std::string_view name) {
  DiffusionEntry entry{.divergence = name.starts_with("div_m")};
  if (!entry.divergence && !name.starts_with('m')) {
    return std::nullopt;
  }
  name.remove_prefix(name.find('m') + 1);
  while (!name.empty()) {
    const std::string_view digits = name.substr(1, name.find('_', 1) - 1);
    const auto index = parse_integer(digits);
    if (name.front() != '_' || !index || *index < 0 || entry.indices.size() == 2) {
      return std::nullopt;
    }
    entry.indices.push_back(static_cast<std::size_t>(*index));
    name.remove_prefix(1 + digits.size());
  }
  return entry;
}

void plan_diffusion(const TableHead& head, const std::vector<DiffusionColumn>& columns,
                    ColumnPlan& plan) {
  if (columns.empty()) {
    return;
  }
  std::size_t rank = 0;
  for (const auto& [entry, column] : columns) {
    rank = std::max(rank, entry.divergence ? 0 : entry.indices.size());
  }
  const std::size_t dimension = plan.names.size();
  DiffusionColumns available(head, columns);
  if (rank == 0) {
    plan.diffusion.push_back(available.take({}));
  }
  for (std::size_t i = 1; i <= dimension; ++i) {
    if (rank == 1) {
      plan.diffusion.push_back(available.take({.indices = {i}}));
    }
    for (std::size_t j = 1; rank == 2 && j <= dimension; ++j) {
      plan.diffusion.push_back(available.take({.indices = {i, j}}));
    }
    plan.diffusion_divergence.push_back(available.take({.divergence = true, .indices = {i}}));
  }
  available.check_all_taken(dimension);
  constexpr auto shapes =
      std::to_array({DiffusionShape::scalar, DiffusionShape::diagonal, DiffusionShape::full});
  plan.diffusion_shape = shapes.at(rank);
  settle_indices(head, plan);
}

}  // namespace ksdmon::readers
