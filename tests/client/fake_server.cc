#include "tests/client/fake_server.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <thread>

#include "proto/wire/convert.h"

namespace ksdmon::testing {
namespace {

grpc::Status away() { return {grpc::UNAVAILABLE, "away"}; }

// False if the client gave up first.
bool wait_while(const grpc::ServerContext& context, const auto& condition) {
  while (condition() && !context.IsCancelled()) {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return !context.IsCancelled();
}

}  // namespace

FakeServer::FakeServer() {
  grpc::ServerBuilder builder;
  builder.AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(), &port_);
  builder.RegisterService(this);
  server_ = builder.BuildAndStart();
}

FakeServer::~FakeServer() { server_->Shutdown(std::chrono::system_clock::now()); }

std::vector<v1::DrawBatch> FakeServer::batches(std::uint32_t chain) const {
  const std::scoped_lock lock(mutex_);
  return chains_.contains(chain) ? chains_.at(chain) : std::vector<v1::DrawBatch>();
}

std::uint64_t FakeServer::length(std::uint32_t chain) const {
  const std::scoped_lock lock(mutex_);
  return chains_.contains(chain)
             ? chains_.at(chain).back().first_draw() + chains_.at(chain).back().count()
             : 0;
}

std::string FakeServer::header(const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  return headers_.contains(name) ? headers_.at(name) : "";
}

grpc::Status FakeServer::CreateRun(grpc::ServerContext* /*context*/,
                                   const v1::CreateRunRequest* /*request*/,
                                   v1::CreateRunResponse* response) {
  response->mutable_run()->set_incarnation("first");
  response->set_max_message_bytes(max_message_bytes);
  return down ? away() : grpc::Status::OK;
}

grpc::Status FakeServer::GetRun(grpc::ServerContext* /*context*/,
                                const v1::GetRunRequest* /*request*/,
                                v1::GetRunResponse* response) {
  response->mutable_run()->set_incarnation("first");
  v1::Report& report = *response->mutable_run()->mutable_report();
  const std::uint64_t stored = length(0) + length(1);
  report.set_draws(counts ? stored : 0);
  report.set_backlog(stored - report.draws());
  return down ? away() : grpc::Status::OK;
}

grpc::Status FakeServer::WatchRun(grpc::ServerContext* context,
                                  const v1::WatchRunRequest* /*request*/,
                                  grpc::ServerWriter<v1::WatchRunResponse>* writer) {
  v1::WatchRunResponse response;
  for (const int draws : {1, 2}) {
    response.mutable_report()->set_draws(draws);
    writer->Write(response);
  }
  wait_while(*context, [] { return true; });
  return grpc::Status::CANCELLED;
}

grpc::Status FakeServer::StreamChain(
    grpc::ServerContext* context,
    grpc::ServerReaderWriter<v1::StreamChainResponse, v1::StreamChainRequest>* stream) {
  v1::StreamChainRequest request;
  if (down || !stream->Read(&request)) {
    return away();
  }
  const std::uint32_t chain = request.open().chain();
  for (const auto& [name, value] : context->client_metadata()) {
    const std::scoped_lock lock(mutex_);
    headers_[std::string(name.data(), name.size())] = std::string(value.data(), value.size());
  }
  v1::StreamChainResponse response;
  for (int stored = 1; wait_while(*context, [this] { return credit == 0; }); ++stored) {
    const std::uint64_t next = length(chain);
    const std::uint64_t allowed = next + credit;
    if (next >= stop_at) {
      *response.mutable_stop() =
          wire::to_wire(Outcome{.verdict = Verdict::biased, .reason = "too wide"});
      stream->Write(response);
    }
    response.mutable_progress()->set_next_draw(next);
    response.mutable_progress()->set_credit_until(allowed);
    stream->Write(response);
    if (!stream->Read(&request)) {
      break;
    }
    if (down) {
      return away();
    }
    const v1::DrawBatch& batch = request.batch();
    violations += static_cast<int>(batch.first_draw() != next || next + batch.count() > allowed ||
                                   request.ByteSizeLong() > max_message_bytes);
    if (std::ranges::any_of(wire::from_wire(batch).scores,
                            [](double score) { return std::isnan(score); })) {
      return {grpc::INVALID_ARGUMENT, "a score is NaN"};
    }
    const std::scoped_lock lock(mutex_);
    chains_[chain].push_back(batch);
    if (stored == cut_every) {
      return cut_by_reset
                 ? grpc::Status(grpc::RESOURCE_EXHAUSTED, "Received RST_STREAM with error code 11")
                 : away();
    }
  }
  wait_while(*context, [this] { return !counts; });
  response.mutable_report();
  stream->Write(response);
  return grpc::Status::OK;
}

}  // namespace ksdmon::testing
