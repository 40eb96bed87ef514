#include "server/program/invitation.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <stdexcept>
#include <system_error>
#include <vector>

#include "server/access/secrets.h"

namespace ksdmon::server {
namespace {

constexpr std::size_t most_connection_bytes = 1 << 16;

bool is_for_owner_alone(const struct stat& status) {
  return (status.st_mode & (S_IRWXG | S_IRWXO)) == 0;
}

[[noreturn]] void refuse_to_write(const std::filesystem::path& path, int reason) {
  const std::string message = "--connection: cannot write " + path.string() + ": " +
                              std::generic_category().message(reason);
  if (reason == ENOSPC || reason == EDQUOT || reason == EIO) {
    throw std::runtime_error(message);
  }
  throw std::invalid_argument(message);
}

// Some shared file systems have no locks, and there two servers go unnoticed.
bool is_locked_by_another(const platform::Descriptor& file) {
  return flock(file.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

platform::Descriptor replace_privately(const std::filesystem::path& path, std::string_view text) {
  std::string unfinished = path.string() + ".XXXXXX";
  platform::Descriptor file(mkstemp(unfinished.data()));
  if (!file) {
    refuse_to_write(path, errno);
  }
  try {
    struct stat status = {};
    if (fstat(file.get(), &status) != 0 || !is_for_owner_alone(status)) {
      throw std::invalid_argument("--connection: the file system of " + path.string() +
                                  " cannot keep a file from other accounts");
    }
    while (!text.empty()) {
      const ssize_t written = write(file.get(), text.data(), text.size());
      if (written < 0) {
        refuse_to_write(path, errno);
      }
      text.remove_prefix(written);
    }
    if (fsync(file.get()) != 0 || rename(unfinished.c_str(), path.c_str()) != 0) {
      refuse_to_write(path, errno);
    }
  } catch (const std::exception&) {
    unlink(unfinished.c_str());
    throw;
  }
  return file;
}

}  // namespace

Invitation::Invitation(const std::filesystem::path& file, const std::filesystem::path& data_dir,
                       const Address& listening)
    : key_file_(data_dir / "connection.key"), host_(listening.host_for_others()) {
  std::error_code error;
  file_ = std::filesystem::weakly_canonical(std::filesystem::absolute(file), error);
  if (error) {
    refuse_to_write(file, error.value());
  }
  const std::optional<wire::ConnectionFile> former = claim_file();
  if (!former || !take_up(*former)) {
    std::vector<std::string> hosts = own_hosts();  // A client may come by another of them.
    hosts.push_back(without_brackets(host_));
    token_ = new_token();
    tls_ = self_signed(hosts);
  }
}

// Gives what the file holds, unless another account could have read it.
std::optional<wire::ConnectionFile> Invitation::claim_file() {
  struct stat status = {};
  if (stat(file_.c_str(), &status) != 0) {
    return std::nullopt;
  }
  const auto refuse = [this](const std::string& why) {
    throw std::invalid_argument("--connection: " + file_.string() + why +
                                ", and was left untouched; choose another path");
  };
  if (!S_ISREG(status.st_mode)) {
    refuse(" is not a connection file");
  }
  lock_ = platform::Descriptor(open(file_.c_str(), O_RDWR | O_NONBLOCK));
  if (!lock_ || fstat(lock_.get(), &status) != 0) {
    refuse_to_write(file_, errno);
  }
  if (status.st_uid != geteuid()) {
    refuse(" belongs to another account");
  }
  if (is_locked_by_another(lock_)) {
    throw std::runtime_error("another ksdmon-server is using the connection file " +
                             file_.string());
  }
  std::string text(most_connection_bytes, '\0');
  text.resize(std::max<ssize_t>(read(lock_.get(), text.data(), text.size()), 0));
  std::optional<wire::ConnectionFile> former = wire::parse_connection(text);
  if (!former && status.st_size > 0) {
    refuse(" is not a connection file");
  }
  return is_for_owner_alone(status) ? former : std::nullopt;
}

bool Invitation::take_up(const wire::ConnectionFile& former) {
  std::ifstream key(key_file_);
  tls_ = {former.certificate, std::string(std::istreambuf_iterator<char>(key), {})};
  if (!former.server.starts_with(host_ + ":") || !is_key_pair(tls_)) {
    return false;
  }
  token_ = former.token;
  former_port_ = Address(former.server).port();
  return true;
}

std::string Invitation::publish(int port, const std::string& page) {
  const wire::ConnectionFile contents{host_ + ":" + std::to_string(port), token_, tls_.cert, page};
  std::error_code told_below;
  std::filesystem::create_directories(file_.parent_path(), told_below);
  replace_privately(key_file_, tls_.key);
  lock_ = replace_privately(file_, wire::connection_text(contents));
  flock(lock_.get(), LOCK_EX | LOCK_NB);
  return contents.server;
}

}  // namespace ksdmon::server
