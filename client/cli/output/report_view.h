// A run's report, for people and for programs.
#pragma once

#include <ksdmon/client.h>

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "client/cli/output/terminal.h"

namespace ksdmon::cli {

// A report in parts, so that a live view can fit them to its window. Each is empty if it has
// nothing to say.
struct ReportView {
  Lines verdict;
  Lines figures;
  Lines blockers;
  Lines warnings;
  Lines parameters;
  Lines chains;

  ReportView(const Report& report, const Display& display);

  // With the settings and the activity too.
  ReportView(const RunInfo& run, const Display& display);

  [[nodiscard]] Lines all() const;
};

// The parts that are not empty, with blank lines between them.
Lines join_parts(const std::vector<Lines>& parts);

std::string verdict_label(Verdict verdict, const Display& display);

// The report's main figures in one line.
std::string summary_line(const Report& report);

// The report's keys, and beside them the spec and the activity.
nlohmann::json run_json(const RunInfo& run);

// On standard output.
void print_report(const Report& report, bool json);

}  // namespace ksdmon::cli
