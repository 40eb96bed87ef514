#pragma once

#include <grpcpp/generic/async_generic_service.h>

#include <string>
#include <utility>

#include "server/rpc/call.h"
#include "server/rpc/streams.h"

namespace ksdmon::server {

// Answers every call of another account with a refusal, and reads none of its messages.
class Doorman final : public grpc::CallbackGenericService {
 public:
  Doorman(Engine& engine, std::string advice) : engine_(engine), advice_(std::move(advice)) {}

  grpc::ServerGenericBidiReactor* CreateReactor(
      grpc::GenericCallbackServerContext* context) override {
    return new RefusedStream<grpc::ServerGenericBidiReactor>(
        Call("gRPC", *context, engine_).refuse({Cause::other_account, advice_}));
  }

 private:
  Engine& engine_;
  const std::string advice_;
};

}  // namespace ksdmon::server
