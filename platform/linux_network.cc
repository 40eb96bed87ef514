// network.h from the kernel's socket diagnostics and its list of interfaces.
#include <ifaddrs.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <net/if.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <fstream>
#include <system_error>

#include "platform/descriptor.h"
#include "platform/network.h"

namespace ksdmon::platform {
namespace {

// The end that `get_name` names, in the form that sock_diag(7) takes. Gives its family, or
// AF_UNSPEC if the connection has been reset.
sa_family_t describe_end(int socket, decltype(getpeername) get_name, __be16& port, void* host) {
  sockaddr_storage address{};
  socklen_t size = sizeof address;
  if (get_name(socket, reinterpret_cast<sockaddr*>(&address), &size) != 0) {
    return AF_UNSPEC;
  }
  if (address.ss_family == AF_INET) {
    const auto& v4 = reinterpret_cast<const sockaddr_in&>(address);
    port = v4.sin_port;
    std::memcpy(host, &v4.sin_addr, sizeof v4.sin_addr);
  } else {  // The kernel looks a mapped address up among those of IPv4.
    const auto& v6 = reinterpret_cast<const sockaddr_in6&>(address);
    port = v6.sin6_port;
    std::memcpy(host, &v6.sin6_addr, sizeof v6.sin6_addr);
  }
  return address.ss_family;
}

std::optional<inet_diag_msg> find_socket(const inet_diag_req_v2& wanted) {
  const struct {
    nlmsghdr header;
    inet_diag_req_v2 body;
  } request{{.nlmsg_len = sizeof request,
             .nlmsg_type = SOCK_DIAG_BY_FAMILY,
             .nlmsg_flags = NLM_F_REQUEST},
            wanted};
  struct {
    nlmsghdr header;
    union {
      inet_diag_msg found;
      nlmsgerr failure;
    };
  } reply{};
  // The kernel answers within send(), and the attributes that do not fit are cut off.
  const Descriptor kernel(socket(AF_NETLINK, SOCK_DGRAM, NETLINK_SOCK_DIAG));
  if (!kernel || send(kernel.get(), &request, sizeof request, 0) < 0 ||
      recv(kernel.get(), &reply, sizeof reply, MSG_DONTWAIT) < 0) {
    throw std::system_error(errno, std::generic_category(), "sock_diag");
  }
  if (reply.header.nlmsg_type == SOCK_DIAG_BY_FAMILY) {
    return reply.found;
  }
  if (reply.failure.error != -ENOENT) {
    throw std::system_error(-reply.failure.error, std::generic_category(), "sock_diag");
  }
  return std::nullopt;
}

// A user namespace shows all the accounts that it does not map as one.
bool stands_for_many_accounts(uid_t account) {
  static const std::optional<uid_t> overflow = []() -> std::optional<uid_t> {
    uid_t inside = 0;
    uid_t outside = 0;
    std::uint32_t mapped = 0;
    std::ifstream map("/proc/self/uid_map");
    if (!map || (map >> inside >> outside >> mapped && mapped == UINT32_MAX)) {
      return std::nullopt;
    }
    uid_t shown = 65534;
    std::ifstream("/proc/sys/kernel/overflowuid") >> shown;
    return shown;
  }();
  return account == overflow;
}

}  // namespace

std::optional<uid_t> peer_account(int socket) {
  inet_diag_req_v2 wanted{.sdiag_protocol = IPPROTO_TCP};
  inet_diag_sockid& ends = wanted.id;
  std::ranges::fill(ends.idiag_cookie, INET_DIAG_NOCOOKIE);
  describe_end(socket, getsockname, ends.idiag_dport, ends.idiag_dst);
  wanted.sdiag_family = describe_end(socket, getpeername, ends.idiag_sport, ends.idiag_src);
  if (wanted.sdiag_family == AF_UNSPEC) {
    return std::nullopt;
  }
  const std::optional<inet_diag_msg> found = find_socket(wanted);
  // In place of a peer that has gone, the kernel gives whatever listens or dials from its port. A
  // closed socket has no inode, and passes for root's.
  if (!found || found->idiag_state == TCP_LISTEN || found->idiag_state == TCP_SYN_SENT ||
      found->idiag_inode == 0 || stands_for_many_accounts(found->idiag_uid)) {
    return std::nullopt;
  }
  // While this connection stands, no newer one can have had its two addresses.
  return is_connected(socket) ? std::optional<uid_t>(found->idiag_uid) : std::nullopt;
}

std::vector<sockaddr_storage> network_addresses() {
  ifaddrs* interfaces = nullptr;
  if (getifaddrs(&interfaces) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot list the network interfaces");
  }
  std::vector<sockaddr_storage> addresses;
  std::vector<sockaddr_storage> of_ipv6;
  for (const ifaddrs* entry = interfaces; entry != nullptr; entry = entry->ifa_next) {
    const sockaddr* address = entry->ifa_addr;
    if (address == nullptr || (entry->ifa_flags & (IFF_RUNNING | IFF_LOOPBACK)) != IFF_RUNNING) {
      continue;
    }
    if (address->sa_family == AF_INET) {
      std::memcpy(&addresses.emplace_back(), address, sizeof(sockaddr_in));
    } else if (address->sa_family == AF_INET6 &&
               reinterpret_cast<const sockaddr_in6*>(address)->sin6_scope_id == 0) {
      std::memcpy(&of_ipv6.emplace_back(), address, sizeof(sockaddr_in6));
    }
  }
  freeifaddrs(interfaces);
  addresses.insert(addresses.end(), of_ipv6.begin(), of_ipv6.end());
  return addresses;
}

}  // namespace ksdmon::platform
