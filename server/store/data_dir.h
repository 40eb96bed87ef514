#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "platform/descriptor.h"
#include "server/engine/storage.h"

namespace ksdmon::server {

// A server's data folder, locked against other servers while this lives. Thread-safe.
class DataDir {
 public:
  // Makes the folder, and an empty store, if there is none. Throws std::invalid_argument for a
  // folder that it may not use.
  explicit DataDir(const std::filesystem::path& path);

  [[nodiscard]] const std::string& database_path() const { return database_path_; }

  // Reads the runs and looks for damage, without writing to the store. Throws if it finds any.
  [[nodiscard]] std::vector<StoredRun> inspect() const;

  // The file system's free bytes, less a reserve that lets decisions and deletions be written.
  [[nodiscard]] std::uint64_t room() const;

  // Call once, when the store's files are open, and before any other thread uses this.
  void note_files();
  // Whether a restart would find those files. Writes to files that were removed go on succeeding.
  [[nodiscard]] bool files_in_place() const { return file_ids() == open_files_; }

 private:
  using FileIds = std::vector<std::pair<dev_t, ino_t>>;

  [[nodiscard]] FileIds file_ids() const;
  void create_store() const;

  platform::Descriptor folder_;
  std::string database_path_;
  FileIds open_files_;
};

}  // namespace ksdmon::server
