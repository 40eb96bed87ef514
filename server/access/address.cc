#include "server/access/address.h"

#include <netdb.h>
#include <netinet/in.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstring>
#include <stdexcept>
#include <system_error>

namespace ksdmon::server {

Address::Address(const std::string& text) {
  const std::size_t colon = text.rfind(':');
  host_ = text.substr(0, colon);
  const std::string port = colon == std::string::npos ? "" : text.substr(colon + 1);
  const auto [end, error] = std::from_chars(port.data(), port.data() + port.size(), port_);
  const bool bracketed = host_.starts_with('[') && host_.ends_with(']');
  if (error != std::errc() || end != port.data() + port.size() || port_ < 0 || port_ > 65535 ||
      host_.empty() || (!bracketed && host_.find(':') != std::string::npos)) {
    throw std::runtime_error("'" + text + "' is not HOST:PORT, as 127.0.0.1:50051 or [::1]:0 are");
  }
  const std::string name = bracketed ? host_.substr(1, host_.size() - 2) : host_;
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int code = getaddrinfo(name.c_str(), port.c_str(), &hints, &found); code != 0) {
    throw std::runtime_error("cannot resolve '" + name + "': " + gai_strerror(code));
  }
  for (const addrinfo* entry = found; entry != nullptr; entry = entry->ai_next) {
    std::memcpy(&resolved_.emplace_back(), entry->ai_addr, entry->ai_addrlen);
  }
  freeaddrinfo(found);
  std::ranges::sort(resolved_, {}, &sockaddr_storage::ss_family);
}

bool Address::is_loopback() const {
  return std::ranges::all_of(resolved_, [](const sockaddr_storage& address) {
    if (address.ss_family == AF_INET) {
      const auto& v4 = reinterpret_cast<const sockaddr_in&>(address);
      return ntohl(v4.sin_addr.s_addr) >> 24U == IN_LOOPBACKNET;
    }
    const auto& v6 = reinterpret_cast<const sockaddr_in6&>(address);
    return IN6_IS_ADDR_LOOPBACK(&v6.sin6_addr) != 0;
  });
}

platform::Descriptor Address::listen() const {
  const sockaddr_storage& address = resolved_.front();
  const socklen_t size = address.ss_family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6);
  platform::Descriptor listener(::socket(address.ss_family, SOCK_STREAM, 0));
  const int yes = 1;  // A restart must not wait for the old connections to time out.
  if (!listener || ::setsockopt(listener.get(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) != 0 ||
      ::bind(listener.get(), reinterpret_cast<const sockaddr*>(&address), size) != 0 ||
      ::listen(listener.get(), SOMAXCONN) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot listen on " + text());
  }
  listener.make_nonblocking();
  return listener;
}

}  // namespace ksdmon::server
