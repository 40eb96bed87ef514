#include "server/program/temporary_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <string>
#include <string_view>
#include <system_error>

#include "platform/descriptor.h"
#include "server/access/address.h"

namespace ksdmon::server {
namespace {

constexpr std::string_view random_part = "XXXXXX";

// A server locks its folder before it makes the store, and for as long as it lives.
void remove_if_abandoned(const std::filesystem::path& path) {
  const platform::Descriptor folder(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW));
  struct stat status = {};
  if (folder && fstat(folder.get(), &status) == 0 && status.st_uid == geteuid() &&
      faccessat(folder.get(), "ksdmon.db", F_OK, 0) == 0 &&
      flock(folder.get(), LOCK_EX | LOCK_NB) == 0) {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }
}

}  // namespace

TemporaryFolder::TemporaryFolder() {
  const auto parent = std::filesystem::absolute(std::filesystem::temp_directory_path());
  // With the host's name, since a lock on a shared disk may not reach other machines.
  const std::string prefix = "ksdmon-temporary-" + host_name() + "-";
  std::error_code error;
  for (std::filesystem::directory_iterator entry(parent, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (name.starts_with(prefix) && name.size() == prefix.size() + random_part.size()) {
      remove_if_abandoned(entry->path());
    }
  }
  std::string folder = parent / (prefix + std::string(random_part));
  if (mkdtemp(folder.data()) == nullptr) {
    throw std::system_error(errno, std::generic_category(),
                            "cannot create a data folder in " + parent.string());
  }
  path_ = folder;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace ksdmon::server
