// The three streaming RPCs, for a caller that is authorized. Each reactor frees itself.
#pragma once

#include <grpcpp/support/server_callback.h>
#include <ksdmon/v1/monitor.pb.h>

#include "server/rpc/call.h"

namespace ksdmon::server {

using ChainReactor = grpc::ServerBidiReactor<v1::StreamChainRequest, v1::StreamChainResponse>;
using WatchReactor = grpc::ServerWriteReactor<v1::WatchRunResponse>;
using DrawsReactor = grpc::ServerWriteReactor<v1::ReadDrawsResponse>;

template <typename Reactor>
class RefusedStream final : public Reactor {
 public:
  explicit RefusedStream(const grpc::Status& status) { this->Finish(status); }
  void OnDone() override { delete this; }
};

ChainReactor* start_chain_stream(const Call& call);
WatchReactor* start_watch_stream(const Call& call, const v1::WatchRunRequest& request);
// The disk is read on `threads`, whose priority is lowered.
DrawsReactor* start_draws_stream(const Call& call, const v1::ReadDrawsRequest& request,
                                 core::ThreadPool& threads);

}  // namespace ksdmon::server
