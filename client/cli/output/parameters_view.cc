#include "client/cli/output/parameters_view.h"

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <optional>
#include <string>
#include <utility>

#include "client/cli/output/report_view.h"
#include "client/cli/output/text.h"

namespace ksdmon::cli {
namespace {

std::string parameters_note(const std::vector<ParameterRow>& rows) {
  return std::string("Errors of the kept draws, with standard errors in brackets.") +
         (rows.front().is_quantity
              ? " The quantities come first, and have no scores to show errors."
              : "");
}

std::string error_cell(const char* moment, std::optional<double> error,
                       std::optional<double> standard_error) {
  return format_error(moment, error) +
         (error && standard_error ? " (" + format_amount(moment, standard_error) + ")" : "");
}

Lines parameter_cells(const ParameterRow& row) {
  return {printable(row.parameter),
          error_cell("mean", row.mean_error, row.mean_se),
          error_cell("variance", row.variance_error, row.variance_se),
          error_cell("skew", row.skew_error, row.skew_se),
          error_cell("peak", row.peak_error, row.peak_se),
          error_cell("tail", row.tail_error, row.tail_se),
          format_r_hat(row.r_hat),
          format_r_hat(row.folded_r_hat),
          format_ess(row.bulk_ess),
          format_ess(row.tail_ess)};
}

std::vector<Lines> all_parameter_cells(const std::vector<ParameterRow>& rows) {
  std::vector<Lines> cells = {{"Parameter", "Mean", "Variance", "Skew", "Peak", "Tail", "R-hat",
                               "Folded R-hat", "Bulk ESS", "Tail ESS"}};
  std::ranges::transform(rows, std::back_inserter(cells), parameter_cells);
  return cells;
}

// The names, and the columns first ... end - 1.
Lines table_part(const std::vector<Lines>& cells, std::size_t first, std::size_t end) {
  std::vector<Lines> part;
  for (const Lines& row : cells) {
    Lines& kept = part.emplace_back(Lines{row.front()});
    for (std::size_t column = first; column < end; ++column) {
      kept.push_back(row[column]);
    }
  }
  return align_columns(part, "<" + std::string(end - first, '>'));
}

}  // namespace

void add_parameters_flag(CLI::App& command, bool& wanted) {
  command.add_flag("--parameters", wanted, "Add a table of every check of every parameter");
}

std::vector<TextTable> parameters_for_html(const std::vector<ParameterRow>& rows) {
  if (rows.empty()) {
    return {};
  }
  return {{.title = "All parameters",
           .rows = all_parameter_cells(rows),
           .notes = {parameters_note(rows)}}};
}

Lines parameters_table(const std::vector<ParameterRow>& rows, const Display& display) {
  if (rows.empty()) {
    return {};
  }
  const std::vector<Lines> cells = all_parameter_cells(rows);
  const std::size_t columns = cells.front().size();
  std::vector<Lines> parts;
  for (std::size_t first = 1; first < columns;) {
    std::size_t end = columns;
    Lines part = table_part(cells, first, end);
    while (end > first + 1 && display_width(part.front()) >= display.width) {
      part = table_part(cells, first, --end);
    }
    part.front() = display.paint(Ink::bold, part.front());
    parts.push_back(std::move(part));
    first = end;
  }
  parts.back().push_back(parameters_note(rows));
  return join_parts(parts);
}

}  // namespace ksdmon::cli
