#pragma once

#include <memory>
#include <string>
#include <thread>

#include "server/access/access.h"
#include "server/engine/engine.h"
#include "server/engine/health.h"
#include "server/rpc/listener.h"

namespace ksdmon::server {

class Doorman;
class Entrance;
class MonitorService;

// Serves the monitor, health and reflection over gRPC, from its construction to its destruction.
class RpcServer {
 public:
  // `listener`, `engine` and `access` must outlive this.
  RpcServer(const Listener& listener, Engine& engine, const Access& access, Health health,
            const std::string& http_address);
  // Closes the engine, which tells the clients to come back later.
  ~RpcServer();
  RpcServer(const RpcServer&) = delete;
  RpcServer& operator=(const RpcServer&) = delete;

 private:
  void receive(int listener, platform::Descriptor connection) const;
  void publish_health();

  Engine& engine_;
  const Accounts& accounts_;
  const Health health_;
  bool healthy_ = true;  // The health thread's own.
  std::unique_ptr<MonitorService> service_;
  std::unique_ptr<Doorman> doorman_;
  // A call does not tell its socket, so other accounts' connections go to a gRPC server of their
  // own, which has no way to the runs. It is null if all accounts get in.
  std::unique_ptr<Entrance> for_users_;
  std::unique_ptr<Entrance> for_strangers_;
  std::jthread acceptor_;
  std::jthread health_thread_;
};

}  // namespace ksdmon::server
