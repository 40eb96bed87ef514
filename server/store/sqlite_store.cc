#include "server/store/sqlite_store.h"

#include <algorithm>
#include <chrono>
#include <exception>
#include <string>
#include <thread>
#include <utility>

#include "core/draws/draw_source.h"
#include "server/store/format.h"
#include "server/store/migration.h"
#include "server/store/run_rows.h"

namespace ksdmon::server {
namespace {

// A small write may succeed where the next large one fails, so a failure counts for this long.
constexpr auto failure_lasts = std::chrono::seconds(2);

Refusal store_removed() {
  return {Cause::disk,
          "the server's data folder, or the store in it, was removed or replaced, so a restart "
          "would find nothing that is written now; put it back, or export the runs and restart "
          "the server"};
}

}  // namespace

SqliteStore::SqliteStore(const std::filesystem::path& data_dir, bool fsync,
                         const std::function<void()>& on_migration)
    : data_dir_(data_dir),
      runs_at_start_(data_dir_.inspect()),
      writer_(data_dir_.database_path(), Database::Mode::write) {
  // Debian's SQLite zeroes freed pages by default, which makes deleting as slow as writing.
  writer_.run_script(
      "PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 8388608;"
      "PRAGMA secure_delete = OFF; PRAGMA temp_store = MEMORY");
  writer_.run_script(fsync ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL");
  if (needs_migration(writer_)) {
    if (on_migration) {
      on_migration();
    }
    migrate(writer_, data_dir_, runs_at_start_);
  }
  find_removed_runs();
  measure();
  open_readers();
  data_dir_.note_files();
}

// All now: later there may be no descriptor left, or no file to open.
void SqliteStore::open_readers() {
  const Lock lock(mutex_);
  while (idle_readers_.size() < std::clamp(std::thread::hardware_concurrency(), 4U, 16U)) {
    auto reader =
        std::make_unique<Reader>(Reader{Database(data_dir_.database_path(), Database::Mode::read)});
    // Every commit empties the cache anyway. The first read opens the write-ahead log.
    reader->database.run_script("PRAGMA cache_size = 64; PRAGMA user_version");
    idle_readers_.push_back(std::move(reader));
  }
}

SqliteStore::~SqliteStore() {
  idle_readers_.clear();  // The last connection to close tidies up, which only the writer can.
  if (damage_) {
    writer_.leave_files_on_close();
  }
}

void SqliteStore::find_removed_runs() {
  // Every run has a summary, and that is the last of its rows to be swept.
  last_run_id_ = writer_.integer("SELECT max(run) FROM summaries").value_or(0);
  Rows rows = writer_.query("SELECT run FROM summaries WHERE run NOT IN (SELECT id FROM runs)");
  while (rows.next()) {
    removed_runs_.push_back(rows.integer(0));
  }
}

void SqliteStore::measure() {
  const auto pragma = [this](const char* sql) { return writer_.integer(sql).value_or(0); };
  used_bytes_ =
      (pragma("PRAGMA page_count") - pragma("PRAGMA freelist_count")) * pragma("PRAGMA page_size");
}

void SqliteStore::note_failure(const DatabaseError& error, bool writing) const {
  const Lock lock(mutex_);
  if (error.cause() == Cause::damaged_store) {
    damage_ = error;
  } else if (writing && error.cause() == Cause::disk) {
    write_failure_ = error;
    write_failed_at_ = Clock::now();
  }
}

void SqliteStore::note_success() {
  const Lock lock(mutex_);
  if (Clock::now() - write_failed_at_ > failure_lasts) {
    write_failure_.reset();
  }
}

bool SqliteStore::should_try_writing() const {
  const Lock lock(mutex_);
  return write_failure_ && Clock::now() - write_failed_at_ > failure_lasts;
}

std::optional<Refusal> SqliteStore::fault() const {
  if (!data_dir_.files_in_place()) {
    return store_removed();
  }
  const Lock lock(mutex_);
  return damage_ ? damage_ : write_failure_;
}

std::optional<Refusal> SqliteStore::damage() const {
  const Lock lock(mutex_);
  return damage_;
}

template <typename Body>
void SqliteStore::in_transaction(Body body) {
  if (const std::optional<Refusal> known = damage()) {
    throw Refusal(*known);
  }
  try {
    if (!data_dir_.files_in_place()) {
      throw store_removed();
    }
    writer_.run("BEGIN IMMEDIATE");
    body();
    measure();  // Not afterwards, when a failure would deny a commit that was made.
    writer_.run("COMMIT");
  } catch (const std::exception& error) {
    writer_.roll_back();
    if (const auto* database_error = dynamic_cast<const DatabaseError*>(&error)) {
      note_failure(*database_error, /*writing=*/true);
    }
    checkpoint_wal();
    throw;
  }
  note_success();
  constexpr std::uint64_t little_room = 32 << 20;
  if (data_dir_.room() < little_room) {
    checkpoint_wal();
  }
}

// Moves the write-ahead log into the main file, so that the next commit can reuse the log's space.
// SQLite does that by itself only every 4 MB, which a nearly full disk does not have.
void SqliteStore::checkpoint_wal() {
  if (!damage()) {
    writer_.try_checkpoint_wal();
  }
}

void SqliteStore::commit(std::span<const RunChanges> changes) {
  in_transaction([&] {
    for (const RunChanges& change : changes) {
      apply(change);
    }
  });
  for (const RunChanges& change : changes) {
    if (change.remove) {
      removed_runs_.push_back(change.run->id);
    }
  }
}

void SqliteStore::apply(const RunChanges& changes) {
  const RunIdentity& run = *changes.run;
  if (changes.remove) {
    writer_.run("DELETE FROM runs WHERE id = ?", run.id);
  }
  if (changes.create) {
    write_run(writer_, run);
  }
  for (const ChainDraws& draws : changes.draws) {
    append_chunks(writer_, run, draws, changes.received_unix_ms);
  }
  if (changes.summary) {
    write_summary(writer_, run.id, *changes.summary);
  }
  if (!changes.checkpoint.empty()) {
    writer_.run("INSERT OR REPLACE INTO checkpoints VALUES (?, zeroblob(?))", run.id,
                std::uint64_t{changes.checkpoint.size()});
    writer_.fill_blob("checkpoints", "data", run.id, changes.checkpoint.pieces());
  }
}

// In small steps, so that deleting a huge run holds up no acknowledgement for long.
bool SqliteStore::sweep() {
  try {
    if (should_try_writing()) {  // Or a server that is shunned as unhealthy would stay so.
      in_transaction([this] {
        writer_.run_script("PRAGMA user_version = " + std::to_string(store_format_version));
      });
    }
    if (!removed_runs_.empty()) {
      sweep_rows(removed_runs_.back());
    } else if (has_pages_to_return_) {
      in_transaction([this] { writer_.run("PRAGMA incremental_vacuum(512)"); });
      has_pages_to_return_ = writer_.integer("PRAGMA freelist_count") > 0;
      if (!has_pages_to_return_) {
        checkpoint_wal();  // Only this shortens the main file.
      }
    }
    return !removed_runs_.empty() || has_pages_to_return_;
  } catch (const std::exception&) {
    return false;  // Nothing is lost by sweeping later.
  }
}

void SqliteStore::sweep_rows(std::int64_t run) {
  constexpr std::int64_t chunks_at_once = 256;
  bool finished = false;
  in_transaction([&] {
    finished = writer_.run(
                   "DELETE FROM draws WHERE rowid IN"
                   " (SELECT rowid FROM draws WHERE run = ? LIMIT ?)",
                   run, chunks_at_once) < chunks_at_once;
    if (finished) {
      writer_.run("DELETE FROM checkpoints WHERE run = ?", run);
      writer_.run("DELETE FROM summaries WHERE run = ?", run);
    }
  });
  if (finished) {
    removed_runs_.pop_back();
    has_pages_to_return_ = true;
  }
}

template <typename Body>
auto SqliteStore::with_reader(Body body) const {
  const auto give_back = [this](Reader* reader) {
    const Lock lock(mutex_);
    idle_readers_.emplace_back(reader);
    reader_returned_.notify_one();
  };
  Lock lock(mutex_);
  while (idle_readers_.empty()) {
    lock.wait(reader_returned_);
  }
  const std::unique_ptr<Reader, decltype(give_back)> reader(idle_readers_.back().release(),
                                                            give_back);
  idle_readers_.pop_back();
  lock.unlock();
  try {
    return body(*reader);
  } catch (const DatabaseError& error) {
    note_failure(error, /*writing=*/false);
    throw;
  }
}

DrawBatch SqliteStore::read_draws(const RunIdentity& run, std::size_t chain, std::uint64_t first,
                                  std::size_t count) const {
  return with_reader([&](Reader& reader) {
    DrawBatch batch;
    batch.positions.reserve(count * run.spec.dimension);
    batch.scores.reserve(count * run.spec.dimension);
    Chunk& chunk = reader.last_read;
    while (batch.count < count) {
      const std::uint64_t draw = first + batch.count;
      if (chunk.run != run.id || chunk.chain != chain || draw < chunk.first_draw ||
          draw >= chunk.end()) {
        chunk = read_chunk(reader.database, run, chain, draw);
      }
      core::append_draws(batch, chunk.batch, draw - chunk.first_draw,
                         std::min<std::uint64_t>(count - batch.count, chunk.end() - draw));
    }
    return batch;
  });
}

core::Checkpoint SqliteStore::read_checkpoint(const RunIdentity& run) const {
  return with_reader([&](Reader& reader) {
    core::Checkpoint checkpoint;
    // While the query is open, the blob is of the same moment.
    Rows row = reader.database.query("SELECT run FROM checkpoints WHERE run = ?", run.id);
    if (row.next()) {
      reader.database.read_blob("checkpoints", "data", run.id,
                                [&](std::string_view piece) { checkpoint.append(piece); });
    }
    return checkpoint;
  });
}

}  // namespace ksdmon::server
