// Brings a store of an older format up to date, in place. Only this knows the older formats.
#pragma once

#include <vector>

#include "server/engine/storage.h"
#include "server/store/data_dir.h"
#include "server/store/database.h"

namespace ksdmon::server {

bool needs_migration(Database& database);

// Goes in small transactions, so it needs little free space. After a kill or a failure, the next
// call does the rest. `runs` are the store's, and get their new reports. Throws a Refusal.
void migrate(Database& database, const DataDir& folder, std::vector<StoredRun>& runs);

}  // namespace ksdmon::server
