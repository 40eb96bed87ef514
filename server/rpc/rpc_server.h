#pragma once

#include <memory>
#include <string>

#include "server/access/access.h"
#include "server/access/address.h"
#include "server/engine/engine.h"

namespace grpc {
class Server;
}

namespace ksdmon::server {

class MonitorService;

// Serves the monitor, health and reflection over gRPC, from its construction to its destruction.
class RpcServer {
 public:
  // `engine` and `access` must outlive this. Throws if it cannot listen.
  RpcServer(const Address& address, Engine& engine, const Access& access,
            const std::string& http_address);
  // Closes the engine, which tells the clients to come back later.
  ~RpcServer();
  RpcServer(const RpcServer&) = delete;
  RpcServer& operator=(const RpcServer&) = delete;

  // HOST:PORT, with the port that was really bound.
  [[nodiscard]] const std::string& address() const { return address_; }

 private:
  Engine& engine_;
  std::string address_;
  std::unique_ptr<MonitorService> service_;
  std::unique_ptr<grpc::Server> server_;
};

}  // namespace ksdmon::server
