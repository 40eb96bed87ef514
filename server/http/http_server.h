#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "server/access/access.h"
#include "server/access/address.h"
#include "server/engine/health.h"
#include "server/engine/reader_memory.h"
#include "server/engine/telemetry.h"
#include "server/http/routes.h"

struct MHD_Connection;
struct MHD_Daemon;

namespace ksdmon::server {

// Serves the routes, and /healthz to anyone, from its construction to its destruction. It is driven
// by events, so a client that stalls holds no thread.
class HttpServer {
 public:
  // With `any_host` false, a request must name this machine in its Host header. That keeps a web
  // page from reading an open server on loopback by pointing its own name there.
  // `access`, `memory` and `telemetry` must outlive this.
  HttpServer(const Address& address, Routes routes, Health health, const Access& access,
             bool any_host, ReaderMemory& memory, Telemetry& telemetry);

  // HOST:PORT, with the port that was really bound.
  [[nodiscard]] const std::string& address() const { return address_; }

 private:
  struct Callbacks;
  struct Stop {
    void operator()(MHD_Daemon* daemon) const;
  };

  HttpResponse respond(MHD_Connection* connection, std::string_view path) const;
  void check_access(MHD_Connection* connection) const;

  const Routes routes_;
  const Health health_;
  const Access& access_;
  const bool any_host_;
  const std::string host_;
  ReaderMemory& memory_;
  Telemetry& telemetry_;
  std::string address_;
  std::unique_ptr<MHD_Daemon, Stop> daemon_;
};

}  // namespace ksdmon::server
