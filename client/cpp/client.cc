#include <ksdmon/client.h>

#include <memory>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "client/cpp/connection.h"
#include "client/cpp/sender.h"
#include "proto/wire/convert.h"
#include "text/text.h"

namespace ksdmon {
namespace {

using client::Connection;
using client::Stub;

template <typename Request, typename Response>
Response unary_call(Connection& connection,
                    grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Response*),
                    const Request& request, const std::string& run) {
  grpc::ClientContext context;
  connection.add_headers(context, run);
  context.set_deadline(client::deadline_after(connection.timeout()));
  Response response;
  connection.check((*connection.shared_stub().*method)(&context, request, &response));
  return response;
}

// Gives each response to `consume` until that returns false. A stream has no deadline: keepalive
// pings find a server that has gone.
template <typename Request, typename Response>
void streaming_call(Connection& connection,
                    std::unique_ptr<grpc::ClientReader<Response>> (Stub::*method)(
                        grpc::ClientContext*, const Request&),
                    const Request& request, const std::stop_token& stop, const auto& consume) {
  const std::shared_ptr<Stub> stub = connection.shared_stub();
  grpc::ClientContext context;
  connection.add_headers(context, request.name());
  const std::stop_callback cancel(stop, [&context] { context.TryCancel(); });
  const auto reader = (*stub.*method)(&context, request);
  Response response;
  bool wanted = true;
  while (wanted && reader->Read(&response)) {
    wanted = consume(response);
  }
  if (wanted && !stop.stop_requested()) {
    connection.check(reader->Finish());
  }
}

template <typename Request>
Request request_about(const std::string& name) {
  client::check_run_name(name);
  Request request;
  request.set_name(name);
  return request;
}

// The wire's decoder speaks of bad arguments, but here the fault is the server's.
DrawBatch decode_draws(const v1::DrawBatch& message) {
  try {
    return wire::from_wire(message);
  } catch (const std::invalid_argument& fault) {
    throw Error(Error::Kind::other, std::string("the server sent broken draws: ") + fault.what());
  }
}

RunInfo to_run_info(const v1::Run& run) {
  using Time = std::chrono::system_clock::time_point;
  return {.spec = wire::from_reply(run.spec()),
          .report = wire::from_wire(run.report()),
          .incarnation = run.incarnation(),
          .created = Time(std::chrono::milliseconds(run.created_unix_ms())),
          .updated = Time(std::chrono::milliseconds(run.updated_unix_ms())),
          .open_streams = run.open_streams()};
}

}  // namespace

Client::Client(const ClientOptions& options) : connection_(std::make_shared<Connection>(options)) {}

Run Client::open_run(RunSpec spec, RunOptions options) const {
  return Run(std::make_shared<client::OpenRun>(connection_, std::move(spec), std::move(options)));
}

bool Client::create_run(const RunSpec& spec) const {
  return unary_call(*connection_, &Stub::CreateRun, client::create_request(spec), spec.name)
      .created();
}

RunInfo Client::get_run(const std::string& name) const {
  const auto response =
      unary_call(*connection_, &Stub::GetRun, request_about<v1::GetRunRequest>(name), name);
  RunInfo info = to_run_info(response.run());
  for (const v1::HistoryPoint& point : response.history()) {
    info.history.push_back(wire::from_wire(point));
  }
  return info;
}

std::vector<RunInfo> Client::list_runs() const {
  std::vector<RunInfo> runs;
  v1::ListRunsRequest request;
  do {
    const auto page = unary_call(*connection_, &Stub::ListRuns, request, "");
    for (const v1::Run& run : page.runs()) {
      runs.push_back(to_run_info(run));
    }
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  return runs;
}

void Client::watch_run(const std::string& name, const std::function<bool(const Report&)>& on_report,
                       const std::stop_token& stop) const {
  streaming_call(*connection_, &Stub::WatchRun, request_about<v1::WatchRunRequest>(name), stop,
                 [&](const v1::WatchRunResponse& response) {
                   return on_report(wire::from_wire(response.report()));
                 });
}

Report Client::stop_run(const std::string& name, const std::string& note) const {
  auto request = request_about<v1::StopRunRequest>(name);
  request.set_note(as_utf8(note));
  return wire::from_wire(unary_call(*connection_, &Stub::StopRun, request, name).report());
}

void Client::delete_run(const std::string& name) const {
  unary_call(*connection_, &Stub::DeleteRun, request_about<v1::DeleteRunRequest>(name), name);
}

void Client::read_draws(const std::string& name, const DrawReader& on_draws) const {
  streaming_call(*connection_, &Stub::ReadDraws, request_about<v1::ReadDrawsRequest>(name), {},
                 [&](const v1::ReadDrawsResponse& response) {
                   on_draws(response.chain(), response.batch().first_draw(),
                            decode_draws(response.batch()));
                   return true;
                 });
}

std::vector<ParameterRow> Client::parameters(const std::string& name) const {
  const auto request = request_about<v1::GetParametersRequest>(name);
  grpc::ClientContext context;  // Without a deadline, like a stream: the work may be long.
  connection_->add_headers(context, name);
  v1::GetParametersResponse response;
  connection_->check(connection_->shared_stub()->GetParameters(&context, request, &response));
  std::vector<ParameterRow> rows;
  for (const v1::ParameterRow& row : response.parameters()) {
    rows.push_back(wire::from_wire(row));
  }
  return rows;
}

ServerInfo Client::server_info() const {
  const auto response =
      unary_call(*connection_, &Stub::GetServerInfo, v1::GetServerInfoRequest(), "");
  return {.version = response.version(),
          .simd_target = response.simd_target(),
          .threads = response.threads(),
          .http_address = response.http_address(),
          .limits = {response.limits().begin(), response.limits().end()}};
}

const std::string& Client::address() const { return connection_->address(); }

bool Client::uses_tls() const { return connection_->uses_tls(); }

const std::string& Client::page() const { return connection_->page(); }

}  // namespace ksdmon
