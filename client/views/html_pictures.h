// The pictures of the HTML file, as SVG. Their colours come from its style sheet.
#pragma once

#include <ksdmon/report.h>

#include <optional>
#include <span>

#include "client/views/markup.h"

namespace ksdmon::views {

// On log-log axes. `points` are at least one of ksd_curve().
Markup ksd_picture(std::span<const HistoryPoint> points, std::optional<double> draws_at_verdict);

// These fit a table's cell.

// An error with two standard errors, over its tolerance. The cell spans `reach` tolerances each
// way.
Markup error_picture(const ParameterError& entry, double reach);
// A share over a mass. The cell spans `widest`.
Markup mode_picture(const Mode& mode, double widest);
// The share of the way to a target.
Markup way_picture(double share);

}  // namespace ksdmon::views
