#pragma once

#include <grpcpp/client_context.h>
#include <grpcpp/support/status.h>
#include <ksdmon/error.h>

#include <string>

namespace ksdmon::client {

// A failed call in the user's terms. Its kind decides whether the call is tried again.
Error error_from(const grpc::Status& status, const std::string& address, bool tls);

// Whether the server refused this call because it cannot write.
bool is_disk_fault(const grpc::ClientContext& context);

}  // namespace ksdmon::client
