// The runs of one server or of several shards.
#pragma once

#include <ksdmon/client.h>

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "client/cli/output/terminal.h"

namespace ksdmon::cli {

struct RunList {
  struct Entry {
    std::string server;
    RunInfo run;
  };
  struct Failure {
    std::string server;
    std::string message;
  };

  std::size_t servers = 0;
  std::vector<Entry> entries;  // The newest first.
  std::vector<Failure> failures;
};

// Asks all servers at once, so that one that is down neither hides nor delays the others' runs.
RunList list_runs(const std::vector<Client>& clients);

Lines runs_table(const RunList& list, const Display& display);
nlohmann::json runs_json(const RunList& list);

}  // namespace ksdmon::cli
