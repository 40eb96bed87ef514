#include "server/store/migration.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "server/store/chunks.h"
#include "server/store/format.h"
#include "server/store/run_rows.h"

namespace ksdmon::server {
namespace {

// A chunk of format 1 has seven arrays in turn, each after a byte that says whether it is there.
// Empty for any other bytes, such as a chunk of format 2, which starts with a tag.
std::optional<std::string> tagged(const RunSpec& spec, const ChunkRow& row) {
  const std::size_t vector = sizeof(double) * spec.dimension;
  const std::array<std::pair<char, std::size_t>, 7> tags_and_sizes = {{
      {3, vector},
      {4, vector},
      {5, sizeof(double)},
      {6, sizeof(double)},
      {7, 1},
      {8, sizeof(double) * diffusion_width(spec)},
      {9, vector},
  }};
  std::string bytes;
  std::string_view rest = row.bytes;
  for (const auto& [tag, draw_size] : tags_and_sizes) {
    const std::size_t size = rest.starts_with('\1') ? row.count * draw_size : 0;
    if (size >= rest.size() || (size == 0 && !rest.starts_with('\0'))) {
      return std::nullopt;
    }
    if (size > 0) {
      bytes.append(1, tag).append(rest.substr(1, size));
    }
    rest.remove_prefix(size + 1);
  }
  return rest.empty() ? std::optional(std::move(bytes)) : std::nullopt;
}

// Cuts the work into transactions. Each is moved into the main file, so that the next can reuse the
// log's space, and they grow for as long as the disk has room.
class Steps {
 public:
  Steps(Database& database, const DataDir& folder) : database_(database), folder_(folder) {
    database_.run("BEGIN IMMEDIATE");
  }
  ~Steps() { database_.roll_back(); }
  Steps(const Steps&) = delete;
  Steps& operator=(const Steps&) = delete;

  void note_written(std::uint64_t bytes) {
    constexpr std::uint64_t page = 4096;  // Even the smallest row costs one.
    written_ += bytes + page;
    if (written_ >= size_) {
      commit();
      size_ = std::clamp(std::min(2 * size_, folder_.room()), least_size, most_size);
      database_.run("BEGIN IMMEDIATE");
    }
  }

  void commit() {
    database_.run("COMMIT");
    database_.try_checkpoint_wal();
    written_ = 0;
  }

 private:
  static constexpr std::uint64_t least_size = 128 << 10;
  static constexpr std::uint64_t most_size = 8 << 20;

  Database& database_;
  const DataDir& folder_;
  std::uint64_t size_ = least_size;
  std::uint64_t written_ = 0;
};

// The first release's reports lack the target of the mixing ESS. It judged by half the target ESS.
void migrate_reports(Database& database, std::vector<StoredRun>& runs, Steps& steps) {
  for (StoredRun& run : runs) {
    if (run.summary->report.target_mixing_ess == 0) {
      auto summary = std::make_shared<Summary>(*run.summary);
      summary->report.target_mixing_ess = summary->report.target_ess / 2;
      write_summary(database, run.identity->id, *summary);
      run.summary = std::move(summary);
      const auto size =
          database.integer("SELECT length(summary) FROM summaries WHERE run = ?", run.identity->id);
      steps.note_written(size.value_or(0));
    }
  }
}

// A damaged chunk stays as it is, and so stays known as damaged. Those of removed runs are swept.
void migrate_chunks(Database& database, const std::vector<StoredRun>& runs, Steps& steps) {
  std::map<std::int64_t, const RunSpec*> specs;
  for (const StoredRun& run : runs) {
    specs[run.identity->id] = &run.identity->spec;
  }
  for (std::int64_t id = 0;;) {
    ChunkRow row;
    std::optional<std::string> bytes;
    {
      Rows next = database.query(
          "SELECT rowid, run, chain, first_draw, count, checksum, data FROM draws"
          " WHERE rowid > ? ORDER BY rowid LIMIT 1",
          id);
      if (!next.next()) {
        return;
      }
      id = next.integer(0);
      row = {next.integer(1), static_cast<std::size_t>(next.integer(2)),
             static_cast<std::uint64_t>(next.integer(3)),
             static_cast<std::uint64_t>(next.integer(4)), next.bytes(6)};
      if (specs.contains(row.run) && row.sum() == next.integer(5)) {
        bytes = tagged(*specs[row.run], row);
      }
    }
    if (bytes) {
      row.bytes = *bytes;
      database.run("UPDATE draws SET checksum = ?, data = ? WHERE rowid = ?", row.sum(),
                   Blob{row.bytes}, id);
      steps.note_written(row.bytes.size());
    }
  }
}

}  // namespace

bool needs_migration(Database& database) {
  return database.integer("PRAGMA user_version") < store_format_version ||
         database.integer("SELECT 1 FROM sqlite_master WHERE name = 'unfinished_migration'");
}

void migrate(Database& database, const DataDir& folder, std::vector<StoredRun>& runs) {
  try {
    Steps steps(database, folder);
    // The version comes first, or an older server would take a half-done store for a damaged one.
    database.run_script(
        "CREATE TABLE IF NOT EXISTS unfinished_migration (unused);"
        "PRAGMA user_version = " +
        std::to_string(store_format_version));
    migrate_reports(database, runs, steps);
    migrate_chunks(database, runs, steps);
    database.run_script("DROP TABLE unfinished_migration");
    steps.commit();
  } catch (const Refusal& refusal) {
    if (refusal.cause() != Cause::disk) {
      throw refusal.at("cannot bring " + folder.database_path() + " up to date");
    }
    throw refusal.at("cannot bring " + folder.database_path() +
                     " up to date. Nothing is lost, and the next start does the rest if the disk "
                     "has a few megabytes free");
  }
}

}  // namespace ksdmon::server
