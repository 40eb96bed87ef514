// Runs and their summaries in the `runs` and `summaries` tables.
#pragma once

#include <cstdint>
#include <vector>

#include "server/engine/storage.h"
#include "server/store/database.h"

namespace ksdmon::server {

void write_run(Database& database, const RunIdentity& run);
void write_summary(Database& database, std::int64_t run, const Summary& summary);

// Throws a Refusal that names a damaged run.
std::vector<StoredRun> read_runs(Database& database);

}  // namespace ksdmon::server
