#include "server/rpc/rpc_server.h"

#include <absl/synchronization/mutex.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <stdexcept>
#include <utility>

#include "proto/wire/transport.h"
#include "server/access/open_files.h"
#include "server/engine/periodic.h"
#include "server/rpc/doorman.h"
#include "server/rpc/service.h"

namespace ksdmon::server {
namespace {

std::shared_ptr<grpc::ServerCredentials> credentials_of(const Access& access) {
  if (!access.tls()) {
    return grpc::InsecureServerCredentials();
  }
  grpc::SslServerCredentialsOptions options(
      access.has_client_ca() ? GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY
                             : GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE);
  options.pem_root_certs = access.tls()->client_ca;
  options.pem_key_cert_pairs.push_back({access.tls()->key, access.tls()->cert});
  return grpc::SslServerCredentials(options);
}

void bound_resources(grpc::ServerBuilder& builder, const Limits& limits) {
  // Somewhat past the limit the refusal is ours, and names the flag. Far past it, gRPC drops the
  // message without parsing it.
  builder.SetMaxReceiveMessageSize(static_cast<int>(limits.message_size + (4 << 20)));
  // gRPC buffers a whole message before it looks at its size. This quota cuts off one that has no
  // end, at the price of resetting other streams, whose clients then resume.
  grpc::ResourceQuota quota;
  quota.Resize(std::max(std::clamp<std::uint64_t>(limits.memory / 4, 256 << 20, 1 << 30),
                        8 * limits.message_size));
  builder.SetResourceQuota(quota);
}

// Enough to hear a refusal, or to ask for the server's health.
void bound_strangers(grpc::ServerBuilder& builder) {
  constexpr int stay_ms = 10'000;
  grpc::ResourceQuota quota;
  builder.SetResourceQuota(quota.Resize(16 << 20).SetMaxThreads(4));
  builder.SetMaxReceiveMessageSize(4 << 10);
  builder.AddChannelArgument(GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS, stay_ms);
  builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_AGE_MS, stay_ms);
  builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_AGE_GRACE_MS, stay_ms);
}

void configure_connections(grpc::ServerBuilder& builder) {
  // Draws do not compress, and a small message could unpack to any size.
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_DEFLATE, false);
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_GZIP, false);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, wire::keepalive_interval_ms);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, wire::keepalive_timeout_ms);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS,
                             wire::min_ping_interval_ms);
}

}  // namespace

// A gRPC server that is handed its connections.
class Entrance {
 public:
  Entrance(grpc::ServerBuilder& builder, const Access& access)
      : acceptor_(builder.experimental().AddExternalConnectionAcceptor(
            grpc::ServerBuilder::experimental_type::ExternalConnectionType::FROM_FD,
            credentials_of(access))) {
    configure_connections(builder);
    server_ = builder.BuildAndStart();
    if (!server_) {
      throw std::runtime_error("cannot serve gRPC");
    }
    health().SetServingStatus(v1::Monitor::service_full_name(), true);
  }

  [[nodiscard]] grpc::HealthCheckServiceInterface& health() const {
    return *server_->GetHealthCheckService();
  }

  void take(int listener, platform::Descriptor connection) const {
    // Some releases of gRPC abort on one that was reset while it waited to be accepted.
    if (platform::is_connected(connection.get())) {
      grpc::experimental::ExternalConnectionAcceptor::NewConnectionParameters parameters;
      parameters.listener_fd = listener;
      parameters.fd = connection.release();
      acceptor_->HandleNewConnection(&parameters);
    }
  }

  void shut_down(std::chrono::milliseconds grace) const {
    server_->Shutdown(std::chrono::system_clock::now() + grace);
  }

 private:
  std::unique_ptr<grpc::experimental::ExternalConnectionAcceptor> acceptor_;
  std::unique_ptr<grpc::Server> server_;
};

RpcServer::RpcServer(const Listener& listener, Engine& engine, const Access& access, Health health,
                     const std::string& http_address)
    : engine_(engine),
      accounts_(access.accounts()),
      health_(std::move(health)),
      service_(std::make_unique<MonitorService>(engine, access, http_address)) {
  // Debian builds Abseil with a deadlock detector that is slow, and aborts on false alarms.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);

  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder users;
  users.RegisterService(service_.get());
  bound_resources(users, engine.services().limits);
  for_users_ = std::make_unique<Entrance>(users, access);
  if (!accounts_.admits_all()) {
    doorman_ = std::make_unique<Doorman>(engine, accounts_.advice(Right::write));
    grpc::ServerBuilder strangers;
    strangers.RegisterCallbackGenericService(doorman_.get());
    bound_strangers(strangers);
    for_strangers_ = std::make_unique<Entrance>(strangers, access);
  }
  health_thread_ = repeat_every(std::chrono::milliseconds(250), [this] { publish_health(); });
  acceptor_ = std::jthread([this, &listener](const std::stop_token& stop) {
    listener.accept_until(stop, std::bind_front(&RpcServer::receive, this), engine_.telemetry());
  });
}

void RpcServer::receive(int listener, platform::Descriptor connection) const {
  if (accounts_.right_of_peer(connection.get()) == Right::write) {
    for_users_->take(listener, std::move(connection));
  } else if (connection.get() < OpenFiles().limit / 2) {  // The rest are kept for the users.
    for_strangers_->take(listener, std::move(connection));
  } else {
    throw Refusal(Cause::other_account, "too many connections are open to answer other accounts");
  }
}

void RpcServer::publish_health() {
  const std::optional<Refusal> fault = health_();
  if (std::exchange(healthy_, !fault) == !fault) {
    return;
  }
  for_users_->health().SetServingStatus(healthy_);
  if (for_strangers_) {
    for_strangers_->health().SetServingStatus(healthy_);
  }
  if (fault) {
    engine_.telemetry().log(Level::error, "unhealthy", {{"message", fault->what()}});
  } else {
    engine_.telemetry().log(Level::info, "healthy", {});
  }
}

RpcServer::~RpcServer() {
  acceptor_ = {};
  health_thread_ = {};
  if (for_strangers_) {
    for_strangers_->shut_down({});
  }
  for_users_->health().Shutdown();
  engine_.close();
  // Without a deadline, a client that never reads would hold it up for ever.
  for_users_->shut_down(std::chrono::milliseconds(500));
}

}  // namespace ksdmon::server
