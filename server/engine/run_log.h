#pragma once

#include <ksdmon/report.h>

#include <string>
#include <utility>
#include <vector>

#include "server/engine/snapshot.h"
#include "server/engine/telemetry.h"

namespace ksdmon::server {

// Logs what is new in a run's reports. One thread at a time may use it.
class RunLog {
 public:
  RunLog(const Telemetry& telemetry, std::string run, SummaryPtr known)
      : log_(telemetry.log), run_(std::move(run)), last_(std::move(known)) {}

  // Returns the summary that it was given before.
  SummaryPtr note(const SummaryPtr& summary);
  void warn(const Notice& warning);  // Once for each code.
  void fault(Level level, const char* event, const std::string& message) const;

 private:
  const Log& log_;
  std::string run_;
  SummaryPtr last_;
  std::vector<std::string> warned_;
};

}  // namespace ksdmon::server
