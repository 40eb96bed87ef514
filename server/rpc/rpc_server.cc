#include "server/rpc/rpc_server.h"

#include <absl/synchronization/mutex.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>

#include <algorithm>
#include <chrono>
#include <stdexcept>
#include <utility>

#include "proto/wire/transport.h"
#include "server/engine/periodic.h"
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
  // Draws do not compress, and a small message could unpack to any size.
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_DEFLATE, false);
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_GZIP, false);
}

void configure_connections(grpc::ServerBuilder& builder) {
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, wire::keepalive_interval_ms);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, wire::keepalive_timeout_ms);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS,
                             wire::min_ping_interval_ms);
}

}  // namespace

RpcServer::RpcServer(const Listener& listener, Engine& engine, const Access& access, Health health,
                     const std::string& http_address)
    : engine_(engine),
      health_(std::move(health)),
      service_(std::make_unique<MonitorService>(engine, access, http_address)) {
  // Debian builds Abseil with a deadlock detector that is slow, and aborts on false alarms.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);

  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  std::shared_ptr acceptor = builder.experimental().AddExternalConnectionAcceptor(
      grpc::ServerBuilder::experimental_type::ExternalConnectionType::FROM_FD,
      credentials_of(access));
  builder.RegisterService(service_.get());
  bound_resources(builder, engine.services().limits);
  configure_connections(builder);
  server_ = builder.BuildAndStart();
  if (!server_) {
    throw std::runtime_error("cannot serve gRPC on " + listener.address());
  }
  server_->GetHealthCheckService()->SetServingStatus(v1::Monitor::service_full_name(), true);
  health_thread_ = repeat_every(std::chrono::milliseconds(250), [this] { publish_health(); });
  const auto hand_over = [acceptor](int socket, platform::Descriptor connection) {
    grpc::experimental::ExternalConnectionAcceptor::NewConnectionParameters parameters;
    parameters.listener_fd = socket;
    parameters.fd = connection.release();
    acceptor->HandleNewConnection(&parameters);
  };
  acceptor_ = std::jthread([&listener, &engine, hand_over](const std::stop_token& stop) {
    listener.accept_until(stop, hand_over, engine.telemetry());
  });
}

void RpcServer::publish_health() {
  const std::optional<Refusal> fault = health_();
  if (std::exchange(healthy_, !fault) == !fault) {
    return;
  }
  server_->GetHealthCheckService()->SetServingStatus(healthy_);
  if (fault) {
    engine_.telemetry().log(Level::error, "unhealthy", {{"message", fault->what()}});
  } else {
    engine_.telemetry().log(Level::info, "healthy", {});
  }
}

RpcServer::~RpcServer() {
  acceptor_ = {};
  health_thread_ = {};
  server_->GetHealthCheckService()->Shutdown();
  engine_.close();
  // Without a deadline, a client that never reads would hold it up for ever.
  server_->Shutdown(std::chrono::system_clock::now() + std::chrono::milliseconds(500));
}

}  // namespace ksdmon::server
