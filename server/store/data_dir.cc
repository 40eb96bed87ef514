#include "server/store/data_dir.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <limits>
#include <ranges>
#include <stdexcept>
#include <system_error>
#include <thread>

#include "server/engine/periodic.h"
#include "server/store/chunks.h"
#include "server/store/format.h"
#include "server/store/run_rows.h"

namespace ksdmon::server {
namespace {

namespace fs = std::filesystem;

// Each of the two checks of a large store is cut short, or a restart would take minutes. What they
// do not reach is checked when it is read.
constexpr auto time_for_a_check = std::chrono::seconds(2);

[[noreturn]] void refuse_path(int reason, const std::string& what) {
  const std::string message = what + ": " + std::generic_category().message(reason);
  if (reason == EACCES || reason == EPERM || reason == EROFS || reason == ENOTDIR ||
      reason == EEXIST) {
    throw std::invalid_argument(message);
  }
  throw std::runtime_error(message);
}

// SQLite would give no path, and the reason of its second attempt, which only reads.
void check_writable(const fs::path& path, const std::string& what) {
  if (::access(path.c_str(), R_OK | W_OK) != 0 && errno != ENOENT) {
    refuse_path(errno, "cannot write to " + what + " " + fs::absolute(path).string());
  }
}

platform::Descriptor open_folder(const fs::path& folder) {
  const std::string name = "the data folder " + fs::absolute(folder).string();
  std::error_code error;
  if (fs::create_directories(folder, error)) {
    fs::permissions(folder, fs::perms::owner_all);  // Draws are as private as the data they fit.
  } else if (error) {
    refuse_path(error.value(), "cannot create " + name);
  }
  platform::Descriptor descriptor(::open(folder.c_str(), O_RDONLY | O_DIRECTORY));
  if (!descriptor) {
    refuse_path(errno, "cannot open " + name);
  }
  check_writable(folder, "the data folder");
  return descriptor;
}

bool has_content(const std::string& path) { return fs::exists(path) && fs::file_size(path) > 0; }

void check_pages(Database& database) {
  Rows problems = database.query("PRAGMA quick_check(1)");
  const std::jthread timer([&](const std::stop_token& done) {
    if (sleep_unless_stopped(done, time_for_a_check)) {
      database.interrupt();
    }
  });
  if (problems.next() && problems.bytes(0) != "ok") {
    throw Refusal(Cause::damaged_store,
                  "the server's store is damaged: " + std::string(problems.bytes(0)));
  }
}

void check_draws(Database& database, const std::vector<StoredRun>& runs) {
  const auto deadline = std::chrono::steady_clock::now() + time_for_a_check;
  for (const StoredRun& run : runs | std::views::reverse) {  // The newest first.
    for (std::size_t chain = 0; chain < run.lengths.size(); ++chain) {
      for (std::uint64_t draw = 0; draw < run.lengths[chain];) {
        if (std::chrono::steady_clock::now() > deadline) {
          return;
        }
        draw = check_chunk(database, *run.identity, chain, draw);
      }
    }
  }
}

}  // namespace

DataDir::DataDir(const fs::path& path)
    : folder_(open_folder(path)), database_path_(fs::absolute(path) / "ksdmon.db") {
  if (::flock(folder_.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno == EWOULDBLOCK) {
      throw std::runtime_error("another ksdmon-server is using the data folder " + path.string());
    }
    throw std::system_error(errno, std::generic_category(), "cannot lock " + path.string());
  }
  for (const char* suffix : {"", "-wal", "-shm"}) {
    check_writable(database_path_ + suffix, "the store's file");
  }
  if (!fs::exists(database_path_) && !has_content(database_path_ + "-wal")) {
    create_store();
  }
}

// The file gets its name only when it is whole, so that an empty one is known to be damaged.
void DataDir::create_store() const {
  const std::string unfinished = database_path_ + ".new";
  fs::remove(unfinished);
  fs::remove(unfinished + "-journal");
  try {
    Database database(unfinished, Database::Mode::create);
    create_tables(database);
  } catch (const Refusal& refusal) {
    throw refusal.at("cannot create " + database_path_);
  }
  fs::rename(unfinished, database_path_);
  ::fsync(folder_.get());
}

std::vector<StoredRun> DataDir::inspect() const {
  try {
    if (!has_content(database_path_)) {  // SQLite would delete the log of an empty file.
      throw std::runtime_error("the server's store is damaged: the file is missing or empty");
    }
    Database database(database_path_, has_content(database_path_ + "-wal")
                                          ? Database::Mode::read
                                          : Database::Mode::read_unchanging);
    check_format(database);
    check_pages(database);
    std::vector<StoredRun> runs = read_runs(database);
    check_draws(database, runs);
    return runs;
  } catch (const std::exception& error) {
    const Cause cause = current_refusal().cause();
    throw Refusal(cause == Cause::internal ? Cause::damaged_store : cause,
                  "cannot open " + database_path_ + ", which was left untouched: " + error.what());
  }
}

void DataDir::note_files() { open_files_ = file_ids(); }

DataDir::FileIds DataDir::file_ids() const {
  FileIds ids;
  for (const char* suffix : {"", "-wal"}) {
    struct stat status = {};
    if (::stat((database_path_ + suffix).c_str(), &status) == 0) {
      ids.emplace_back(status.st_dev, status.st_ino);
    }
  }
  return ids;
}

std::uint64_t DataDir::room() const {
  struct statvfs status = {};
  if (::fstatvfs(folder_.get(), &status) != 0 || status.f_blocks == 0) {
    return std::numeric_limits<std::uint64_t>::max();  // Unknown: let the writes tell.
  }
  const std::uint64_t free = std::uint64_t{status.f_bavail} * status.f_frsize;
  const std::uint64_t reserve =
      std::min<std::uint64_t>(64 << 20, std::uint64_t{status.f_blocks} * status.f_frsize / 4);
  // Draws are written twice: to the log, and from there to the main file.
  return free > reserve ? (free - reserve) / 2 : 0;
}

}  // namespace ksdmon::server
