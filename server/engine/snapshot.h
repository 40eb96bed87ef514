// Immutable views of a run: copy them freely between threads.
#pragma once

#include <ksdmon/report.h>
#include <ksdmon/settings.h>

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace ksdmon::server {

inline constexpr std::string_view quiet_chain_code = "quiet_chain";
// The codes that RunSnapshot::report() can hold beside the core's.
inline constexpr std::array warning_codes = {quiet_chain_code};

// What never changes about a run.
struct RunIdentity {
  std::int64_t id = 0;  // Its key in the store.
  RunSpec spec;
  std::string incarnation;
  std::int64_t created_unix_ms = 0;
};

// What the sums said at one moment.
struct Summary {
  Report report;  // Without a backlog, which the sums do not know.
  std::shared_ptr<const std::vector<HistoryPoint>> history;  // Never null.
  bool settled = true;                                       // False if the monitor had work left.
};

using SummaryPtr = std::shared_ptr<const Summary>;

struct RunSnapshot {
  std::shared_ptr<const RunIdentity> identity;
  SummaryPtr summary;
  std::uint64_t stored_draws = 0;
  std::int64_t updated_unix_ms = 0;  // When the last draw arrived; until then, when it was created.
  std::uint32_t open_streams = 0;
  bool in_memory = false;
  std::shared_ptr<const Notice> warning;  // The server's own; null if there is none.

  [[nodiscard]] const RunSpec& spec() const { return identity->spec; }
  [[nodiscard]] const std::vector<HistoryPoint>& history() const { return *summary->history; }
  [[nodiscard]] std::uint64_t backlog() const { return stored_draws - summary->report.draws; }

  [[nodiscard]] Report report(bool with_chains = true) const {
    Report report = summary->report;
    report.chains.resize(with_chains ? report.chains.size() : 0);
    report.backlog = backlog();
    if (warning) {
      report.warnings.push_back(*warning);
    }
    return report;
  }
};

}  // namespace ksdmon::server
