#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "server/engine/storage.h"

namespace ksdmon::server {

// A server's data folder, locked against other servers while this lives. Thread-safe.
class DataDir {
 public:
  // Makes the folder, and an empty store, if there is none.
  explicit DataDir(const std::filesystem::path& path);

  [[nodiscard]] const std::string& database_path() const { return database_path_; }

  // Reads the runs and looks for damage, without writing to the store. Throws if it finds any.
  [[nodiscard]] std::vector<StoredRun> inspect() const;

  // The file system's free bytes, less a reserve that lets decisions and deletions be written.
  [[nodiscard]] std::uint64_t room() const;

 private:
  struct Descriptor {
    explicit Descriptor(const std::filesystem::path& folder);
    ~Descriptor();
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;

    int number;
  };

  void create_store() const;

  Descriptor folder_;
  std::string database_path_;
};

}  // namespace ksdmon::server
