#include "client/cli/output/destination.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace ksdmon::cli {
namespace {

std::optional<struct stat> status_of(const std::string& path, int standard_stream) {
  struct stat status = {};
  const bool standard = path.empty() || path == "-";
  const int result = standard ? ::fstat(standard_stream, &status) : ::stat(path.c_str(), &status);
  return result == 0 ? std::optional(status) : std::nullopt;
}

bool are_one(const std::optional<struct stat>& a, const std::optional<struct stat>& b) {
  return a && b && a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

[[noreturn]] void refuse_destination(int reason, const std::string& path) {
  throw std::system_error(reason, std::generic_category(), "cannot write to " + path);
}

}  // namespace

bool is_standard_output(const std::string& path) {
  return path.empty() || path == "-" ||
         are_one(status_of(path, STDOUT_FILENO), status_of("-", STDOUT_FILENO));
}

std::optional<std::filesystem::path> file_to_replace(const std::string& path) {
  namespace fs = std::filesystem;
  if (is_standard_output(path)) {
    return std::nullopt;
  }
  const auto status = status_of(path, STDOUT_FILENO);
  if (status ? ::access(path.c_str(), W_OK) != 0 : errno != ENOENT) {
    refuse_destination(errno, path);
  }
  if (status && S_ISDIR(status->st_mode)) {
    refuse_destination(EISDIR, path);
  }
  if (status && !S_ISREG(status->st_mode)) {
    return std::nullopt;
  }
  // Not canonical(), since the last link may lead to a file that is still to be made.
  fs::path file = path;
  while (fs::is_symlink(file)) {
    file = file.parent_path() / fs::read_symlink(file);
  }
  const fs::path folder = fs::absolute(file).parent_path();
  if (::access(folder.c_str(), W_OK) != 0) {
    const int reason = errno;
    refuse_destination(reason, status ? path + " by way of a new file in its folder" : path);
  }
  return file;
}

bool is_same_file(const std::string& input, const std::string& output) {
  const auto read = status_of(input, STDIN_FILENO);
  return are_one(read, status_of(output, STDOUT_FILENO)) && S_ISREG(read->st_mode);
}

}  // namespace ksdmon::cli
