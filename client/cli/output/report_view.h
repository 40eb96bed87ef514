// A run's report, for people and for programs.
#pragma once

#include <ksdmon/client.h>

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "client/cli/output/terminal.h"

namespace ksdmon::cli {

// A report in parts, so that a live view can fit them to its window. Each is empty if it has
// nothing to say.
struct ReportView {
  Lines verdict;
  Lines figures;
  Lines precisions;
  Lines blockers;
  Lines warnings;
  Lines modes;
  Lines parameters;
  Lines chains;

  // A run is finished if no more draws are on their way.
  ReportView(const Report& report, const Display& display, bool finished = true);

  // With the settings and the activity too.
  ReportView(const RunInfo& run, const Display& display);

  [[nodiscard]] Lines all() const;
};

// A warning whose message was `said` already is not repeated.
Lines warnings_part(const std::vector<Notice>& warnings, const Display& display,
                    std::string_view said = {});

// The way to each target of `target_mcse`, or to the furthest of many.
Lines precisions_part(const Report& report, const Display& display);

// The parts that are not empty, with blank lines between them.
Lines join_parts(const std::vector<Lines>& parts);

// Whether a server's run has draws, all of them in its report, and no chain connected.
bool is_finished(const RunInfo& run);

// A finished run without a verdict is "undecided".
std::string verdict_label(Verdict verdict, const Display& display, bool finished = false);

// A sentence of a report, safe to print, with the settings that it names as flags.
std::string for_terminal(std::string_view sentence);

// The report's main figures in one line.
std::string summary_line(const Report& report, bool finished = false);

// The report's keys, and beside them the spec and the activity.
nlohmann::json run_json(const RunInfo& run);

// Of a finished run, on standard output.
void print_report(const Report& report, bool json);

}  // namespace ksdmon::cli
