#pragma once

#include <sys/types.h>

#include <map>
#include <string>
#include <vector>

#include "server/access/right.h"

namespace ksdmon::server {

// Beside the one that runs the server. Each is a name or a number.
struct AllowedAccounts {
  std::vector<std::string> users;
  std::vector<std::string> viewers;
  bool all = false;
};

// Which of this machine's accounts get in. Immutable, so safe to share between threads.
class Accounts {
 public:
  // Throws std::runtime_error for an unknown name, or if the system does not tell a peer's account.
  explicit Accounts(const AllowedAccounts& allowed);

  [[nodiscard]] bool admits_all() const { return rights_.empty(); }

  // Of the other end of an accepted connection. Throws std::system_error.
  [[nodiscard]] Right right_of_peer(int socket) const;

  // For one who lacks this right: why, and what to do.
  [[nodiscard]] std::string advice(Right needed) const;

 private:
  std::map<uid_t, Right> rights_;
  std::string owner_;
};

}  // namespace ksdmon::server
