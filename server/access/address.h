#pragma once

#include <sys/socket.h>

#include <string>
#include <vector>

#include "platform/descriptor.h"

namespace ksdmon::server {

// An address to listen on, resolved. A plain value.
class Address {
 public:
  // HOST:PORT, with an IPv6 host in brackets. Throws std::runtime_error with the reason.
  explicit Address(const std::string& text);

  // As it was given, but with this port.
  [[nodiscard]] std::string with_port(int port) const { return host_ + ":" + std::to_string(port); }
  [[nodiscard]] std::string text() const { return with_port(port_); }
  [[nodiscard]] const std::string& host() const { return host_; }

  // True only if every address of the host is.
  [[nodiscard]] bool is_loopback() const;

  // A listening socket that does not block. Throws std::system_error.
  [[nodiscard]] platform::Descriptor listen() const;

 private:
  std::string host_;
  int port_ = 0;
  std::vector<sockaddr_storage> resolved_;  // IPv4 first.
};

}  // namespace ksdmon::server
