// What POSIX cannot tell of sockets. A system that cannot tell either gives an empty answer.
#pragma once

#include <sys/socket.h>
#include <sys/types.h>

#include <optional>
#include <vector>

namespace ksdmon::platform {

// The owner of a TCP connection's other end. Unset if that end has been closed, or is on another
// host or in another network namespace. Throws std::system_error if the system refuses to say.
std::optional<uid_t> peer_account(int socket);

// Those by which other hosts may reach this one, IPv4 first. Throws std::system_error.
std::vector<sockaddr_storage> network_addresses();

}  // namespace ksdmon::platform
