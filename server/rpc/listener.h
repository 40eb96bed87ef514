#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "platform/descriptor.h"
#include "server/access/address.h"
#include "server/engine/refusal.h"
#include "server/engine/telemetry.h"

namespace ksdmon::server {

// The sockets of the gRPC port. gRPC's own listener takes descriptors until there are none for the
// store, and then stops for good. This one turns connections away before that. Thread-safe.
class Listener {
 public:
  // Throws std::system_error.
  explicit Listener(const Address& address);

  // HOST:PORT, with the port that was really bound.
  [[nodiscard]] const std::string& address() const { return address_; }

  [[nodiscard]] int port() const { return port_of(sockets_.front()); }

  // Why a new connection would be turned away now, if it would.
  [[nodiscard]] std::optional<Refusal> fault() const;

  // Hands over connections, which do not block, until it is stopped. The receiver may refuse one
  // by throwing.
  using Receiver = std::function<void(int listener, platform::Descriptor connection)>;
  void accept_until(const std::stop_token& stop, const Receiver& receiver,
                    Telemetry& telemetry) const;

 private:
  std::vector<platform::Descriptor> sockets_;
  std::string address_;
};

}  // namespace ksdmon::server
