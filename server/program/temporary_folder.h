#pragma once

#include <filesystem>

namespace ksdmon::server {

// A new data folder in $TMPDIR, which goes with this object. Making one also removes those that
// this account's killed servers have left on this machine.
class TemporaryFolder {
 public:
  // Throws std::system_error.
  TemporaryFolder();
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace ksdmon::server
