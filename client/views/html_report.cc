#include "client/views/html_report.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>

#include "client/views/figures.h"
#include "client/views/html_pictures.h"
#include "client/views/html_style.h"
#include "client/views/ksd_curve.h"
#include "client/views/markup.h"
#include "client/views/precisions.h"

namespace ksdmon::views {
namespace {

constexpr double widest_reach = 12;  // Of the errors' pictures, in tolerances.
constexpr std::size_t most_open_rows = 100;

Markup name_cell(const std::string& text) {
  return markup(R"(<td class="name"><bdi>{}</bdi></td>)", text);
}

Markup number_cells(const std::vector<std::string>& texts) {
  Markup cells;
  for (const std::string& text : texts) {
    cells += markup(R"(<td class="number">{}</td>)", text);
  }
  return cells;
}

Markup graphic_cell(const Markup& picture) {
  return markup(R"(<td class="graphic">{}</td>)", picture);
}

// A name, figures, and whatever else follows them.
Markup table_row(const std::string& name, const std::vector<std::string>& figures,
                 const Markup& more = {}, bool outside = false) {
  return markup("<tr{}>{}{}{}</tr>\n", Markup{outside ? R"( class="outside")" : ""},
                name_cell(name), number_cells(figures), more);
}

Markup table_of(const std::vector<std::string>& headings, const Markup& rows) {
  Markup head;
  for (const std::string& heading : headings) {
    head += markup(R"(<th class="{}">{}</th>)", head.source.empty() ? "name" : "number", heading);
  }
  return markup(
      "<div "
      "class=\"wide\"><table>\n<thead><tr>{}</tr></thead>\n<tbody>\n{}</tbody></table></div>\n",
      head, rows);
}

Markup note_of(std::string_view text) { return markup("<p class=\"note\">{}</p>\n", text); }

Markup key_of(const char* kind, const std::string& text) {
  return markup(R"(<span class="key {}">{}</span> )", kind, text);
}

Markup section_of(std::string_view id, std::string_view title,
                  std::initializer_list<Markup> parts) {
  Markup body;
  for (const Markup& part : parts) {
    body += part;
  }
  return markup("<section class=\"{}\">\n<h2>{}</h2>\n{}</section>\n", id, title, body);
}

Markup warnings_of(const std::vector<Notice>& warnings, std::string_view said = {}) {
  Markup all;
  for (const Notice& warning : warnings) {
    all += markup("<p class=\"warning\"><b>Warning {}:</b> {}</p>\n", warning.code,
                  warning.message == said ? "as above" : warning.message);
  }
  return all;
}

std::string outlook_of(const Report& report, bool finished) {
  if (report.verdict != Verdict::running) {
    return report.decided_at
               ? "Decided at " + format_count(*report.decided_at, "draw") + " per chain."
               : "";
  }
  if (!report.draws_needed) {
    return finished ? "More draws alone may not decide it." : "";
  }
  return fmt::format("It {} about {} per chain in all.", finished ? "would need" : "needs",
                     format_count(report.last_look.value_or(0) + *report.draws_needed, "draw"));
}

Markup verdict_banner(const Report& report, bool finished) {
  const std::string word = verdict_word(report.verdict, finished);
  Markup body = markup("<p><strong>{}{}</strong> {}</p>\n", word, report.reason.empty() ? "" : ":",
                       report.reason);
  Markup blockers;
  for (const Notice& blocker : report.blockers) {
    if (blocker.message != report.reason) {
      blockers += markup("<li>{}</li>", blocker.message);
    }
  }
  if (!blockers.source.empty()) {
    body += markup("<ul>{}</ul>\n", blockers);
  }
  if (const std::string outlook = outlook_of(report, finished); !outlook.empty()) {
    body += markup("<p>{}</p>\n", outlook);
  }
  if (report.stop_cause != StopCause::none && report.stop_cause != StopCause::verdict &&
      report.stop_message != report.reason) {
    body += markup("<p>The chains were told to stop: {}</p>\n", report.stop_message);
  }
  return markup("<div class=\"verdict {}\">\n{}</div>\n", word, body);
}

Markup figures_section(const Report& report) {
  Markup rows;
  const auto add = [&](const char* title, const std::string& text, const Markup& picture = {}) {
    rows += markup("<tr><td>{}</td><td>{}</td>{}</tr>\n", title, text, graphic_cell(picture));
  };
  const auto add_ess = [&](const char* title, std::optional<double> ess, double target) {
    if (ess && target > 0) {
      add(title, fmt::format("{} (target {})", format_ess(ess), format_ess(target)),
          way_picture(*ess / target));
    }
  };
  add("Draws",
      format_count(report.draws) +
          (report.chains.empty() ? "" : " in " + format_count(report.chains.size(), "chain")) +
          (report.backlog == 0 ? ""
                               : ", and " + format_count(report.backlog) + " not yet counted"));
  add_ess("Stein ESS", report.stein_ess, report.target_ess);
  add_ess("Mixing ESS", report.mixing_ess, report.target_mixing_ess);
  if (report.max_r_hat) {
    add("R-hat", format_r_hat(report.max_r_hat) + " at worst");
  }
  if (report.resolution) {
    add("Resolution", format_amount("mean", report.resolution) + " in any mean");
  }
  if (const std::optional<std::uint64_t> burn_in = report.first_kept_draw) {
    add("Burn-in", *burn_in == 0
                       ? "none"
                       : "discard the first " + format_count(*burn_in, "draw") + " of each chain");
  }
  return section_of("figures", "Checks", {markup("<table>\n{}</table>\n", rows)});
}

Markup precisions_section(const std::vector<TargetPrecision>& precisions) {
  if (precisions.empty()) {
    return {};
  }
  Markup rows;
  for (const TargetPrecision& precision : precisions) {
    rows += table_row(precision.name, precision_figures(precision),
                      graphic_cell(way_picture(way_to(precision))));
  }
  return section_of("precisions", "Precision",
                    {table_of({"Name", "Estimate", "Std. error", "Target"}, rows),
                     note_of(targets_met(precisions) +
                             " at the last look. Bars: the share of the draws that each needs.")});
}

Markup modes_section(const std::vector<Mode>& modes) {
  if (modes.empty()) {
    return {};
  }
  double widest = 0.001;
  for (const Mode& mode : modes) {
    widest = std::max({widest, mode.share, mode.mass.value_or(0) + (2 * mode.mass_se.value_or(0))});
  }
  Markup rows;
  for (const Mode& mode : modes) {
    rows +=
        table_row(mode.description,
                  {format_share(mode.share), format_share(mode.mass), format_share(mode.mass_se)},
                  graphic_cell(mode_picture(mode, widest)));
  }
  const bool weighed =
      std::ranges::any_of(modes, [](const Mode& mode) { return mode.mass.has_value(); });
  return section_of("modes", "Modes",
                    {table_of({"Where", "Share", "Mass", "Std. error"}, rows),
                     markup("<p class=\"note\">{}{}</p>\n", key_of("share", "Share of the draws"),
                            weighed ? key_of("mass", "True mass, ± 2 standard errors")
                                    : markup("The true masses are unknown."))});
}

Markup table_section(const TextTable& table) {
  Markup body = warnings_of(table.warnings);
  if (!table.rows.empty()) {
    Markup rows;
    for (std::size_t index = 1; index < table.rows.size(); ++index) {
      if (const std::vector<std::string>& row = table.rows[index]; !row.empty()) {
        rows += table_row(row.front(), {row.begin() + 1, row.end()});
      }
    }
    // A long table is folded, so that it does not bury what follows.
    const Markup whole = table_of(table.rows.front(), rows);
    const std::size_t count = table.rows.size() - 1;
    body += count <= most_open_rows
                ? whole
                : markup("<details><summary>Show all {}</summary>\n{}</details>\n",
                         format_count(count, "row"), whole);
  }
  for (const std::string& note : table.notes) {
    body += note_of(note);
  }
  return section_of("table", table.title, {body});
}

Markup curve_section(const Report& report, const std::vector<HistoryPoint>& history) {
  const std::vector<HistoryPoint> points = ksd_curve(report, history);
  if (points.empty()) {
    return {};
  }
  std::optional<double> decided;
  if (report.decided_at && !report.chains.empty()) {
    decided = static_cast<double>(*report.decided_at * report.chains.size());
  }
  return section_of(
      "ksd", "KSD against draws",
      {markup("<p class=\"note\">{}{}</p>\n",
              key_of("measured", "This run: " + format_ksd(report.ksd) +
                                     (report.exact ? "" : " (approximate)")),
              key_of("independent", "Independent draws: " + format_ksd(report.independent_ksd))),
       markup("<div class=\"wide\">{}</div>\n", ksd_picture(points, decided)),
       note_of("A correct sampler comes to fall in parallel with the dashed line, and a biased one "
               "levels off.")});
}

Markup errors_section(const std::vector<ParameterError>& worst) {
  if (worst.empty()) {
    return {};
  }
  const auto has_scale = [](const ParameterError& entry) {
    return entry.moment != "mixing" && entry.tolerance > 0;
  };
  double reach = 1.5;
  for (const ParameterError& entry : worst) {
    if (has_scale(entry)) {
      reach = std::clamp((std::abs(entry.error) + (2 * entry.standard_error)) / entry.tolerance,
                         reach, widest_reach);
    }
  }
  Markup rows;
  for (const ParameterError& entry : worst) {
    const bool is_ess = entry.moment == "mixing";
    rows +=
        table_row(entry.parameter,
                  {is_ess ? "mixing ESS" : entry.moment, format_error(entry.moment, entry.error),
                   is_ess ? "" : format_amount(entry.moment, entry.standard_error),
                   (is_ess ? "needs " : "") + format_amount(entry.moment, entry.tolerance)},
                  graphic_cell(has_scale(entry) ? error_picture(entry, reach) : Markup()),
                  out_of_tolerance(entry));
  }
  return section_of("errors", "Worst parameters",
                    {table_of({"Parameter", "Check", "Error", "Std. error", "Tolerance"}, rows),
                     note_of("Bars: ± 2 standard errors. Band: the tolerance.")});
}

Markup chains_section(const std::vector<ChainReport>& chains) {
  TextTable table{.title = "Chains", .rows = {{"Chain", "Draws", "Divergent", "KSD"}}};
  for (const ChainReport& chain : chains) {
    table.rows.push_back({std::to_string(table.rows.size() - 1), format_count(chain.draws),
                          format_count(chain.divergent), format_ksd(chain.ksd)});
  }
  return chains.empty() ? Markup() : table_section(table);
}

}  // namespace
}  // namespace ksdmon::views

namespace ksdmon {

std::string html_report(const HtmlContents& contents) {
  using views::markup;
  const Report& report = contents.report;
  const std::string title = report.run.empty() ? "Convergence report" : report.run;
  views::Markup body = markup("<h1><bdi>{}</bdi></h1>\n", title);
  body += views::verdict_banner(report, contents.finished);
  body += views::warnings_of(report.warnings, report.reason);
  body += views::figures_section(report);
  body += views::precisions_section(report.precisions);
  body += views::modes_section(report.modes);
  for (const TextTable& table : contents.tables) {
    body += views::table_section(table);
  }
  body += views::curve_section(report, contents.history);
  body += views::errors_section(report.worst_parameters);
  body += views::chains_section(report.chains);
  views::Markup foot;
  for (const std::string& line : contents.about) {
    foot += views::note_of(line);
  }
  return markup(R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{}: {}</title>
<style>{}</style>
</head>
<body class="{}">
{}<footer>
{}</footer>
</body>
</html>
)",
                title, verdict_word(report.verdict, contents.finished),
                views::Markup{std::string(views::html_style)},
                report.verdict == Verdict::converged ? "passed" : "", body, foot)
      .source;
}

}  // namespace ksdmon
