#include "server/rpc/service.h"

#include <cstddef>
#include <exception>
#include <memory>
#include <vector>

#include "core/kernels/simd_targets.h"
#include "proto/wire/convert.h"
#include "server/engine/inspection.h"
#include "server/rpc/requests.h"

namespace ksdmon::server {
namespace {

v1::Run run_message(const RunSnapshot& run, const RunSpec& spec, const Report& report) {
  v1::Run message;
  *message.mutable_spec() = wire::to_wire(spec);
  *message.mutable_report() = wire::to_wire(report);
  message.set_incarnation(run.identity->incarnation);
  message.set_created_unix_ms(run.identity->created_unix_ms);
  message.set_updated_unix_ms(run.updated_unix_ms);
  message.set_open_streams(run.open_streams);
  return message;
}

v1::Run whole_run(const RunSnapshot& run) { return run_message(run, run.spec(), run.report()); }

v1::Run listed_run(const RunSnapshot& run) {
  const RunSpec& spec = run.spec();
  Report report = run.report();
  report.chains.clear();
  return run_message(run, {spec.name, spec.dimension, spec.chains, {}, spec.settings}, report);
}

struct Cancelled : std::exception {};

template <typename Reactor>
class RefusedStream final : public Reactor {
 public:
  explicit RefusedStream(const grpc::Status& status) { this->Finish(status); }
  void OnDone() override { delete this; }
};

}  // namespace

// The calls that write are those that wait for the disk, so they move to threads that may.
template <typename Body>
MonitorService::Unary* MonitorService::answer(std::string_view name, Context* context, Right needed,
                                              Body body) {
  Unary* reactor = context->DefaultReactor();
  const Call call(name, *context, engine_);
  const grpc::Status admitted = call.attempt([&] { call.authorize(access_, needed); });
  if (admitted.ok() && needed == Right::write) {
    disk_threads_.submit([reactor, call, body] { reactor->Finish(call.attempt(body)); });
  } else {
    reactor->Finish(admitted.ok() ? call.attempt(body) : admitted);
  }
  return reactor;
}

template <typename Reactor, typename Start>
Reactor* MonitorService::stream(std::string_view name, Context* context, Right needed,
                                Start start) {
  const Call call(name, *context, engine_);
  const grpc::Status admitted = call.attempt([&] { call.authorize(access_, needed); });
  return admitted.ok() ? start(call) : new RefusedStream<Reactor>(admitted);
}

MonitorService::Unary* MonitorService::CreateRun(Context* context,
                                                 const v1::CreateRunRequest* request,
                                                 v1::CreateRunResponse* response) {
  return answer("CreateRun", context, Right::write, [=, this] {
    const Limits& limits = engine_.services().limits;
    const Engine::Created created = engine_.create(spec_of(*request, limits));
    *response->mutable_run() = whole_run(created.run->snapshot());
    response->set_created(created.is_new);
    response->set_max_message_bytes(limits.message_size);
  });
}

MonitorService::Unary* MonitorService::GetRun(Context* context, const v1::GetRunRequest* request,
                                              v1::GetRunResponse* response) {
  return answer("GetRun", context, Right::read, [=, this] {
    const RunSnapshot run = engine_.find(request->name())->snapshot();
    *response->mutable_run() = whole_run(run);
    for (const HistoryPoint& point : run.history()) {
      *response->add_history() = wire::to_wire(point);
    }
  });
}

MonitorService::Unary* MonitorService::ListRuns(Context* context,
                                                const v1::ListRunsRequest* request,
                                                v1::ListRunsResponse* response) {
  return answer("ListRuns", context, Right::read, [=, this] {
    constexpr std::size_t page_size = 200;
    std::vector<RunSnapshot> runs = engine_.list(request->page_token(), page_size + 1);
    if (runs.size() > page_size) {
      runs.pop_back();
      response->set_next_page_token(runs.back().spec().name);
    }
    for (const RunSnapshot& run : runs) {
      *response->add_runs() = listed_run(run);
    }
  });
}

MonitorService::Unary* MonitorService::StopRun(Context* context, const v1::StopRunRequest* request,
                                               v1::StopRunResponse* response) {
  return answer("StopRun", context, Right::write, [=, this] {
    const RunSnapshot run = engine_.find(request->name())->stop(request->note());
    *response->mutable_report() = wire::to_wire(run.report());
  });
}

MonitorService::Unary* MonitorService::DeleteRun(Context* context,
                                                 const v1::DeleteRunRequest* request,
                                                 v1::DeleteRunResponse* /*response*/) {
  return answer("DeleteRun", context, Right::write, [=, this] { engine_.remove(request->name()); });
}

MonitorService::Unary* MonitorService::GetParameters(Context* context,
                                                     const v1::GetParametersRequest* request,
                                                     v1::GetParametersResponse* response) {
  Unary* reactor = context->DefaultReactor();
  const Call call("GetParameters", *context, engine_);
  const grpc::Status admitted = call.attempt([&] {
    call.authorize(access_, Right::read);
    if (++waiting_tables_ > most_waiting_inspections) {
      --waiting_tables_;
      throw too_many_inspections();
    }
  });
  if (!admitted.ok()) {
    reactor->Finish(admitted);
    return reactor;
  }
  table_thread_.submit([=, this] {
    const grpc::Status status = call.attempt([&] {
      try {
        const auto progress = [context](double /*share*/) {
          if (context->IsCancelled()) {
            throw Cancelled();
          }
        };
        progress(0);
        const std::shared_ptr<const Run> run = engine_.find(request->name());
        for (const ParameterRow& row :
             stored_parameter_table(*run, engine_.services().memory, progress)) {
          *response->add_parameters() = wire::to_wire(row);
        }
      } catch (const Cancelled&) {
        response->Clear();  // Nobody hears the answer, and a reader who leaves is no refusal.
      }
    });
    --waiting_tables_;
    reactor->Finish(status);
  });
  return reactor;
}

MonitorService::Unary* MonitorService::GetServerInfo(Context* context,
                                                     const v1::GetServerInfoRequest* /*request*/,
                                                     v1::GetServerInfoResponse* response) {
  return answer("GetServerInfo", context, Right::read, [=, this] {
    response->set_version(KSDMON_VERSION);
    response->set_simd_target(core::simd_targets().front());
    response->set_threads(engine_.services().pool.size());
    response->set_http_address(http_address_);
    for (const auto& [flag, limit] : limits_by_flag(engine_.services().limits)) {
      (*response->mutable_limits())[flag] = limit;
    }
  });
}

ChainReactor* MonitorService::StreamChain(Context* context) {
  return stream<ChainReactor>("StreamChain", context, Right::write, start_chain_stream);
}

WatchReactor* MonitorService::WatchRun(Context* context, const v1::WatchRunRequest* request) {
  return stream<WatchReactor>("WatchRun", context, Right::read, [&](const Call& call) {
    return start_watch_stream(call, request->name());
  });
}

DrawsReactor* MonitorService::ReadDraws(Context* context, const v1::ReadDrawsRequest* request) {
  return stream<DrawsReactor>("ReadDraws", context, Right::read, [&](const Call& call) {
    return start_draws_stream(call, request->name(), disk_threads_);
  });
}

}  // namespace ksdmon::server
