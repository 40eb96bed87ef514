#include "server/store/format.h"

#include <zlib.h>

namespace ksdmon::server {
namespace {

constexpr std::int64_t application_id = 0x4B53444D;  // "KSDM".

// A run exists while it has a row in `runs`. Its other rows are swept away after that one.
constexpr const char* tables = R"(
CREATE TABLE runs (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL UNIQUE,
  incarnation TEXT NOT NULL,
  created_unix_ms INTEGER NOT NULL,
  checksum INTEGER NOT NULL,
  spec TEXT NOT NULL  -- JSON
);
CREATE TABLE summaries (
  run INTEGER PRIMARY KEY,
  checksum INTEGER NOT NULL,
  summary TEXT NOT NULL  -- JSON: the report, with any decision, and the history
);
CREATE TABLE checkpoints (
  run INTEGER PRIMARY KEY,
  data BLOB NOT NULL  -- The sums. Another release may ignore them, and compute them anew.
);
CREATE TABLE draws (
  run INTEGER NOT NULL,
  chain INTEGER NOT NULL,
  first_draw INTEGER NOT NULL,
  count INTEGER NOT NULL,
  received_unix_ms INTEGER NOT NULL,
  checksum INTEGER NOT NULL,
  data BLOB NOT NULL,
  UNIQUE (run, chain, first_draw)
);
)";

}  // namespace

void create_tables(Database& database) {
  database.run_script("PRAGMA auto_vacuum = INCREMENTAL; BEGIN;" + std::string(tables) +
                      "PRAGMA application_id = " + std::to_string(application_id) +
                      "; PRAGMA user_version = " + std::to_string(store_format_version) +
                      "; COMMIT");
}

void check_format(Database& database) {
  const std::int64_t version = database.integer("PRAGMA user_version").value_or(0);
  if (database.integer("PRAGMA application_id") != application_id || version < 1) {
    throw Refusal(Cause::damaged_store, "the file is damaged, or is not a store of ksdmon");
  }
  if (version > store_format_version) {
    throw Refusal(Cause::damaged_store,
                  "the store is from a newer version of ksdmon: its format is " +
                      std::to_string(version) + ", and this server reads up to " +
                      std::to_string(store_format_version));
  }
}

std::int64_t checksum(std::initializer_list<std::string_view> parts) {
  uLong sum = 0;
  for (const std::string_view part : parts) {
    if (!part.empty()) {  // zlib takes a null pointer as an order to start again.
      sum = crc32_z(sum, reinterpret_cast<const Bytef*>(part.data()), part.size());
    }
  }
  return static_cast<std::int64_t>(sum);
}

Refusal damaged(std::string_view run, const std::string& what) {
  return {Cause::damaged_store,
          "the server's store is damaged: in " + run_place(run) + ", " + what};
}

}  // namespace ksdmon::server
