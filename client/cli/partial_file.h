#pragma once

#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>
#include <system_error>

namespace ksdmon::cli {

// A path beside `target` to write to, and then to rename. What is still there at the end is
// removed, so a failure leaves no half-written file behind.
class PartialFile {
 public:
  explicit PartialFile(const std::filesystem::path& target)
      : path_(fmt::format("{}.{}.partial", target.string(), getpid())) {}
  ~PartialFile() {
    std::error_code ignored;
    std::filesystem::remove(path_, ignored);
  }
  PartialFile(const PartialFile&) = delete;
  PartialFile& operator=(const PartialFile&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace ksdmon::cli
