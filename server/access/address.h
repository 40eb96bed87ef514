#pragma once

#include <sys/socket.h>

#include <string>
#include <vector>

#include "platform/descriptor.h"

namespace ksdmon::server {

// An address to listen on, resolved. A plain value.
class Address {
 public:
  // HOST:PORT, with an IPv6 host in brackets. Throws std::invalid_argument with the reason,
  // or std::runtime_error if the name server may answer later.
  explicit Address(const std::string& text);

  // As it was given, but with this port.
  [[nodiscard]] std::string with_port(int port) const { return host_ + ":" + std::to_string(port); }
  [[nodiscard]] std::string text() const { return with_port(port_); }
  [[nodiscard]] const std::string& host() const { return host_; }
  [[nodiscard]] int port() const { return port_; }
  // What other machines should connect to. For a wildcard it is this machine's name, or its first
  // address if the name stands for none of them.
  [[nodiscard]] std::string host_for_others() const;

  // True only if every address of the host is.
  [[nodiscard]] bool is_loopback() const;

  // A listening socket that does not block. Throws std::system_error.
  [[nodiscard]] platform::Descriptor listen() const;
  // Likewise, on one port of every address that the host has here. A wildcard is of both families.
  [[nodiscard]] std::vector<platform::Descriptor> listen_on_all() const;

 private:
  [[nodiscard]] platform::Descriptor listen_on(sockaddr_storage address, int port) const;

  std::string host_;
  int port_ = 0;
  std::vector<sockaddr_storage> resolved_;  // IPv4 first.
};

int port_of(const platform::Descriptor& socket);
std::string host_of(const sockaddr& peer);  // In numbers.
std::string without_brackets(const std::string& host);
std::string host_name();
// This machine's names, and its addresses in numbers, loopback included.
std::vector<std::string> own_hosts();

}  // namespace ksdmon::server
