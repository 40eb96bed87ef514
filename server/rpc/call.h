#pragma once

#include <google/protobuf/message.h>
#include <grpcpp/server_context.h>
#include <grpcpp/support/status.h>

#include <memory>
#include <string_view>

#include "server/access/access.h"
#include "server/engine/engine.h"

namespace ksdmon::server {

// What every RPC does: check its caller's right, and turn a refusal into a status. A small value
// that is safe to use from any thread, until the RPC is finished.
class Call {
 public:
  Call(std::string_view name, grpc::CallbackServerContext& context, Engine& engine)
      : name_(name), context_(&context), engine_(&engine) {}

  [[nodiscard]] Engine& engine() const { return *engine_; }

  // The right that the call's token gives. Throws a Refusal if that is less than is needed.
  Right authorize(const Access& access, Right needed) const;  // NOLINT(modernize-use-nodiscard)

  // The memory of the call and its request, or a Refusal. End the loan in the reactor's OnDone().
  [[nodiscard]] std::unique_ptr<Loan> borrow(Rank rank,
                                             const google::protobuf::Message& request) const;

  // Also counts and logs it, and names its cause in a trailer.
  [[nodiscard]] grpc::Status refuse(const Refusal& refusal) const;

  template <typename Body>
  [[nodiscard]] grpc::Status attempt(const Body& body) const {
    try {
      body();
      return grpc::Status::OK;
    } catch (const std::exception&) {
      return refuse(current_refusal());
    }
  }

 private:
  std::string_view name_;
  grpc::CallbackServerContext* context_;
  Engine* engine_;
};

}  // namespace ksdmon::server
