// The columns that are neither a parameter nor a score. Safe to call from any thread.
#pragma once

#include <ksdmon/draws.h>

#include <cstdint>
#include <optional>
#include <vector>

#include "client/cli/readers/columns/column_plan.h"

namespace ksdmon::readers {

enum class Role : std::uint8_t {
  chain,
  extra,  // An optional column of a draw, such as its weight.
  diffusion,
  quantity,
  counter,  // Row names, or the number of the draw.
  remark,   // Text, or a statistic of the sampler.
  ignored,  // By the user's wish.
  empty,
  numbers,  // Anything else: a parameter or a score, for all that its name says.
};

// Each column's role, by its name and its first rows.
std::vector<Role> roles_of(const TableHead& head, const ReadOptions& options);

// Which optional column of a draw this is, if any.
std::optional<DrawColumn> extra_of(const TableHead& head, std::size_t column);

bool is_ignored(const TableHead& head, std::size_t column, const ReadOptions& options);

// Whether its first rows are integers that rise in equal steps.
bool counts_up(const TableHead& head, std::size_t column);

// Refuses a table that has no rows.
void require_rows(const TableHead& head);

// For a column that is left out. False, and no note, unless its name speaks of divergences.
bool note_lost_divergences(const TableHead& head, std::size_t column, Notes& notes);

// Completes a plan that has its parameters. A column of numbers that is not `claimed` may be a
// parameter whose score was lost, and is refused.
void plan_other_columns(const TableHead& head, const std::vector<bool>& claimed,
                        const ReadOptions& options, ColumnPlan& plan, Notes& notes);

}  // namespace ksdmon::readers
