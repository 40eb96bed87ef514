#include "client/cpp/status_errors.h"

#include <array>
#include <string_view>

#include "proto/wire/transport.h"

namespace ksdmon::client {
namespace {

// gRPC calls these UNAVAILABLE, but no retry mends them, and it would log each attempt.
struct SetUpFault {
  std::string_view symptom;
  const char* cause;
};
constexpr auto set_up_faults = std::to_array<SetUpFault>({
    {"certificate verify failed",
     "its certificate has expired, or is not signed by an authority that this client trusts "
     "(--tls-ca, KSDMON_TLS_CA)"},
    {"not in peer certificate", "its certificate is for another name or address"},
    {"wrong version number", "it does not speak TLS"},
    {"http1.x server",
     "that is an HTTP port, such as the live page's, and not the server's --listen port"},
});

Error::Kind kind_of(const grpc::Status& status) {
  // Whatever their code, these come from the transport and are no refusal: a proxy resets the
  // streams of a server that has died, and gRPC those of anybody when it is short of memory.
  for (const char* reset : {"RST_STREAM", "Buffers full"}) {
    if ((status.error_code() == grpc::INTERNAL ||
         status.error_code() == grpc::RESOURCE_EXHAUSTED) &&
        status.error_message().find(reset) != std::string::npos) {
      return Error::Kind::unavailable;
    }
  }
  switch (status.error_code()) {
    case grpc::UNAVAILABLE:
    case grpc::DEADLINE_EXCEEDED:
    case grpc::CANCELLED:  // These two are how a connection that breaks in mid-call can show.
    case grpc::UNKNOWN:
      return Error::Kind::unavailable;
    case grpc::INVALID_ARGUMENT:
    case grpc::OUT_OF_RANGE:
      return Error::Kind::invalid;
    case grpc::NOT_FOUND:
      return Error::Kind::not_found;
    case grpc::ALREADY_EXISTS:
    case grpc::ABORTED:
    case grpc::FAILED_PRECONDITION:
      return Error::Kind::conflict;
    case grpc::UNAUTHENTICATED:
    case grpc::PERMISSION_DENIED:
      return Error::Kind::denied;
    case grpc::RESOURCE_EXHAUSTED:
      return Error::Kind::limit;
    default:
      return Error::Kind::other;
  }
}

// gRPC puts its own routing before the cause: "failed to connect to all addresses; last error:
// UNKNOWN: ipv4:127.0.0.1:1: Failed to connect to remote host: Connection refused".
std::string connection_fault(const grpc::Status& status, bool tls) {
  if (status.error_code() == grpc::DEADLINE_EXCEEDED) {
    return "no answer in time";
  }
  std::string message = status.error_message();
  const bool connecting = message.starts_with("failed to connect");
  for (const std::string_view lead :
       {"last error: ", "UNKNOWN: ", "UNAVAILABLE: ", "remote host: "}) {
    if (const std::size_t at = message.find(lead); at != std::string::npos) {
      message.erase(0, at + lead.size());
    }
  }
  if (const std::size_t end = message.find(": ");
      message.starts_with("ipv") && end != std::string::npos) {
    message.erase(0, end + 2);
  }
  if (tls && message.starts_with("empty address list")) {
    return "the TLS files may be damaged, or the key may not be the certificate's";
  }
  if (connecting &&
      (message.starts_with("Socket closed") || message.find("reset by peer") != std::string::npos ||
       message.find("Broken pipe") != std::string::npos)) {
    return std::string("it closed the connection, and may want ") +
           (tls ? "a client certificate that it trusts" : "TLS") +
           ", or be at its limit of connections";
  }
  return message;
}

}  // namespace

bool is_disk_fault(const grpc::ClientContext& context) {
  const auto& trailers = context.GetServerTrailingMetadata();
  const auto cause = trailers.find(wire::cause_trailer);
  return cause != trailers.end() && cause->second == "disk";
}

Error error_from(const grpc::Status& status, const std::string& address, bool tls) {
  const std::string& message = status.error_message();
  const Error::Kind kind = kind_of(status);
  if (kind != Error::Kind::unavailable) {
    return {kind, message.empty() ? "the server at " + address + " answered with gRPC status " +
                                        std::to_string(status.error_code())
                                  : message};
  }
  const std::string lead = "cannot reach the server at " + address + (tls ? " over TLS: " : ": ");
  for (const auto& [symptom, cause] : set_up_faults) {
    if (message.find(symptom) != std::string::npos) {
      return {Error::Kind::invalid, lead + cause};
    }
  }
  return {kind, lead + connection_fault(status, tls)};
}

}  // namespace ksdmon::client
