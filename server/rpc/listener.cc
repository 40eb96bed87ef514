#include "server/rpc/listener.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <utility>

#include "server/access/open_files.h"
#include "server/engine/periodic.h"

namespace ksdmon::server {
namespace {

constexpr std::chrono::milliseconds accept_pause(50);

// A new descriptor gets the lowest free number, so its number tells whether it is of the reserve.
std::optional<Refusal> refusal_of(const platform::Descriptor& fresh) {
  const OpenFiles files;
  if (fresh && fresh.get() < files.limit - files.reserve()) {
    return std::nullopt;
  }
  return Refusal(Cause::limit, "the server has as many connections as its limit of " +
                                   std::to_string(files.limit) + " open files allows, less " +
                                   std::to_string(files.reserve()) +
                                   " in reserve; raise it with ulimit -n or LimitNOFILE");
}

}  // namespace

Listener::Listener(const Address& address)
    : sockets_(address.listen_on_all()), address_(address.with_port(port_of(sockets_.front()))) {}

std::optional<Refusal> Listener::fault() const {
  return refusal_of(platform::Descriptor(dup(sockets_.front().get())));
}

void Listener::accept_until(const std::stop_token& stop, const Receiver& receiver,
                            Telemetry& telemetry) const {
  std::vector<pollfd> waiting;
  waiting.reserve(sockets_.size());
  for (const platform::Descriptor& socket : sockets_) {
    waiting.push_back({socket.get(), POLLIN, 0});
  }
  while (!stop.stop_requested()) {
    poll(waiting.data(), waiting.size(), accept_pause.count());
    for (const pollfd& socket : waiting) {
      if (socket.revents == 0) {
        continue;
      }
      sockaddr_storage peer{};
      socklen_t size = sizeof peer;
      platform::Descriptor connection(accept(socket.fd, reinterpret_cast<sockaddr*>(&peer), &size));
      if (!connection) {
        if (errno != EAGAIN && errno != ECONNABORTED) {
          sleep_unless_stopped(stop, accept_pause);  // It stays in the queue until there is room.
        }
      } else if (const std::optional<Refusal> refusal = refusal_of(connection)) {
        telemetry.refused(*refusal, "connect", host_of(reinterpret_cast<sockaddr&>(peer)));
      } else {
        const int yes = 1;
        setsockopt(connection.get(), IPPROTO_TCP, TCP_NODELAY, &yes, sizeof yes);
        connection.make_nonblocking();
        try {
          receiver(socket.fd, std::move(connection));
        } catch (const std::exception&) {
          telemetry.refused(current_refusal(), "connect",
                            host_of(reinterpret_cast<sockaddr&>(peer)));
        }
      }
    }
  }
}

}  // namespace ksdmon::server
