#pragma once

#include <grpcpp/grpcpp.h>
#include <ksdmon/v1/monitor.grpc.pb.h>

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

namespace ksdmon::testing {

// A server for one run that misbehaves on demand, as the real one cannot be made to. Thread-safe.
class FakeServer final : public v1::Monitor::Service {
 public:
  FakeServer();
  ~FakeServer() override;

  [[nodiscard]] std::string address() const { return "127.0.0.1:" + std::to_string(port_); }

  // Whole batches, as they were stored.
  [[nodiscard]] std::vector<v1::DrawBatch> batches(std::uint32_t chain) const;
  [[nodiscard]] std::uint64_t length(std::uint32_t chain) const;
  [[nodiscard]] std::string header(const std::string& name) const;

  std::atomic<std::uint64_t> credit = 1000;  // Beyond the draws stored. With 0 it stalls.
  std::atomic<std::uint64_t> max_message_bytes = 1 << 22;
  std::atomic<int> cut_every =
      0;  // Ends a stream after storing this many batches, the last unacknowledged.
  std::atomic<std::uint64_t> stop_at = UINT64_MAX;  // Stops a chain of this length.
  std::atomic<bool> cut_by_reset = false;           // As gRPC does when it is short of memory.
  std::atomic<bool> down = false;
  std::atomic<bool> counts = true;  // Without it the draws stay in the backlog.
  std::atomic<int> violations = 0;  // Of credit, message size or the order of draws.

  grpc::Status CreateRun(grpc::ServerContext* context, const v1::CreateRunRequest* request,
                         v1::CreateRunResponse* response) override;
  grpc::Status GetRun(grpc::ServerContext* context, const v1::GetRunRequest* request,
                      v1::GetRunResponse* response) override;
  grpc::Status WatchRun(grpc::ServerContext* context, const v1::WatchRunRequest* request,
                        grpc::ServerWriter<v1::WatchRunResponse>* writer) override;
  grpc::Status StreamChain(
      grpc::ServerContext* context,
      grpc::ServerReaderWriter<v1::StreamChainResponse, v1::StreamChainRequest>* stream) override;

 private:
  mutable std::mutex mutex_;
  std::map<std::uint32_t, std::vector<v1::DrawBatch>> chains_;  // Guarded by mutex_.
  std::map<std::string, std::string> headers_;                  // Guarded by mutex_.
  int port_ = 0;
  std::unique_ptr<grpc::Server> server_;
};

}  // namespace ksdmon::testing
