#include "server/engine/run_log.h"

#include <ksdmon/names.h>

#include <algorithm>

namespace ksdmon::server {

SummaryPtr RunLog::note(const SummaryPtr& summary) {
  const Report& report = summary->report;
  if (report.verdict != last_->report.verdict) {
    log_(Level::info, "verdict",
         {{"run", run_},
          {"verdict", std::string(name_of(report.verdict))},
          {"draws", report.draws},
          {"message", report.reason}});
  }
  if (report.stop_cause != last_->report.stop_cause) {
    log_(Level::info, "stop",
         {{"run", run_},
          {"cause", std::string(name_of(report.stop_cause))},
          {"message", report.stop_message}});
  }
  if (summary != last_) {
    for (const Notice& warning : report.warnings) {
      warn(warning);
    }
  }
  return std::exchange(last_, summary);
}

void RunLog::warn(const Notice& warning) {
  if (std::ranges::find(warned_, warning.code) == warned_.end()) {
    warned_.push_back(warning.code);
    log_(Level::warning, "warning",
         {{"run", run_}, {"code", warning.code}, {"message", warning.message}});
  }
}

void RunLog::fault(Level level, const char* event, const std::string& message) const {
  log_(level, event, {{"run", run_}, {"message", message}});
}

}  // namespace ksdmon::server
