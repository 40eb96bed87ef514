// The three streaming RPCs, for a caller that is authorized. Each reactor frees itself.
#pragma once

#include <grpcpp/support/server_callback.h>
#include <ksdmon/v1/monitor.pb.h>

#include <string>

#include "server/rpc/call.h"

namespace ksdmon::server {

using ChainReactor = grpc::ServerBidiReactor<v1::StreamChainRequest, v1::StreamChainResponse>;
using WatchReactor = grpc::ServerWriteReactor<v1::WatchRunResponse>;
using DrawsReactor = grpc::ServerWriteReactor<v1::ReadDrawsResponse>;

ChainReactor* start_chain_stream(const Call& call);
WatchReactor* start_watch_stream(const Call& call, const std::string& run);
// The disk is read on `disk_threads`.
DrawsReactor* start_draws_stream(const Call& call, const std::string& run,
                                 core::ThreadPool& disk_threads);

}  // namespace ksdmon::server
