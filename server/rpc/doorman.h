#pragma once

#include <grpcpp/generic/async_generic_service.h>

#include <utility>

#include "server/rpc/call.h"
#include "server/rpc/streams.h"

namespace ksdmon::server {

// Answers every call with one refusal, and reads none of its messages.
class Doorman final : public grpc::CallbackGenericService {
 public:
  Doorman(Engine& engine, Refusal refusal) : engine_(engine), refusal_(std::move(refusal)) {}

  grpc::ServerGenericBidiReactor* CreateReactor(
      grpc::GenericCallbackServerContext* context) override {
    return new RefusedStream<grpc::ServerGenericBidiReactor>(
        Call("gRPC", *context, engine_).refuse(refusal_));
  }

 private:
  Engine& engine_;
  const Refusal refusal_;
};

}  // namespace ksdmon::server
