#pragma once

#include <sys/types.h>

#include <string>

#include "platform/descriptor.h"

namespace ksdmon::cli {

// A ksdmon-server on free loopback ports, with a temporary data folder. It ends with this object,
// or with this process. The program is looked for beside this one, and then on PATH.
class PrivateServer {
 public:
  // Returns once it serves, or throws with the reason.
  PrivateServer();
  ~PrivateServer() { end(); }
  PrivateServer(const PrivateServer&) = delete;
  PrivateServer& operator=(const PrivateServer&) = delete;

  [[nodiscard]] const std::string& address() const { return address_; }

 private:
  void start();
  void end() noexcept;

  pid_t process_ = 0;
  platform::Descriptor channel_;  // The server's standard input and output.
  std::string address_;
};

}  // namespace ksdmon::cli
