#pragma once

#include <ksdmon/v1/monitor.grpc.pb.h>

#include <atomic>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include "server/engine/inspection.h"
#include "server/rpc/call.h"
#include "server/rpc/streams.h"

namespace ksdmon::server {

// The RPCs of monitor.proto. gRPC's threads never wait for the disk and compute no sums.
class MonitorService final : public v1::Monitor::CallbackService {
 public:
  MonitorService(Engine& engine, const Access& access, std::string http_address)
      : engine_(engine), access_(access), http_address_(std::move(http_address)) {}

 private:
  using Context = grpc::CallbackServerContext;
  using Unary = grpc::ServerUnaryReactor;

  Unary* CreateRun(Context* context, const v1::CreateRunRequest* request,
                   v1::CreateRunResponse* response) override;
  Unary* GetRun(Context* context, const v1::GetRunRequest* request,
                v1::GetRunResponse* response) override;
  Unary* ListRuns(Context* context, const v1::ListRunsRequest* request,
                  v1::ListRunsResponse* response) override;
  Unary* StopRun(Context* context, const v1::StopRunRequest* request,
                 v1::StopRunResponse* response) override;
  Unary* DeleteRun(Context* context, const v1::DeleteRunRequest* request,
                   v1::DeleteRunResponse* response) override;
  Unary* GetParameters(Context* context, const v1::GetParametersRequest* request,
                       v1::GetParametersResponse* response) override;
  Unary* GetServerInfo(Context* context, const v1::GetServerInfoRequest* request,
                       v1::GetServerInfoResponse* response) override;
  ChainReactor* StreamChain(Context* context) override;
  WatchReactor* WatchRun(Context* context, const v1::WatchRunRequest* request) override;
  DrawsReactor* ReadDraws(Context* context, const v1::ReadDrawsRequest* request) override;

  template <typename Response, typename Body>
  Unary* answer(std::string_view name, Context* context, Right needed,
                const google::protobuf::Message& request, Response* response, Body body);
  template <typename Reactor, typename Start>
  Reactor* stream(std::string_view name, Context* context, Right needed, Start start);

  Engine& engine_;
  const Access& access_;
  const std::string http_address_;
  core::ThreadPool disk_threads_{8};  // They mostly wait, and those that wait share a commit.
  std::atomic<std::size_t> waiting_tables_ = 0;
  InspectionThreads table_threads_{4};
  core::ThreadPool export_threads_{2};
};

}  // namespace ksdmon::server
