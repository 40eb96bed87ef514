// WatchRun. Only the present state is ever sent, so a slow reader skips reports and holds just one.
#include <optional>
#include <tuple>
#include <utility>

#include "proto/wire/convert.h"
#include "server/rpc/streams.h"
#include "server/rpc/woken_reactor.h"

namespace ksdmon::server {
namespace {

// A report with its history, which a slow watcher keeps alive, and as a message and its bytes.
std::uint64_t bytes_of_a_report(const RunSpec& spec) {
  return (std::uint64_t{32} << 10) + (spec.chains * 200);
}

class WatchStream final : public WokenReactor<WatchReactor, v1::WatchRunResponse> {
 public:
  WatchStream(const Call& call, const v1::WatchRunRequest& request)
      : call_(call), request_(request) {}

 private:
  void begin() override {
    // Under the lock, which is safe because watching wakes no one.
    const Lock lock(mutex_);
    failure_ = call_.attempt([this] {
      run_ = call_.engine().find(request_.name());
      loan_ = call_.borrow(Rank::bulk, request_);
      loan_->resize(loan_->amount() + bytes_of_a_report(run_->identity().spec),
                    run_place(request_.name()) + ": a watcher");
      attachment_ = run_->watch(waker());
    });
    react();
  }

  void step() override KSDMON_REQUIRES(mutex_) {
    if (!attachment_) {
      finish(failure_);
      return;
    }
    const auto [run, ended] = run_->poll_watch(*attachment_);
    const State state(run.summary, run.stored_draws, run.open_streams, run.warning);
    if (ended) {
      finish(call_.refuse(*ended));
    } else if (std::exchange(sent_, state) != state) {
      v1::WatchRunResponse response;
      *response.mutable_report() = wire::to_wire(run.report());
      response.set_open_streams(run.open_streams);
      write(std::move(response));
    }
  }

  using State = std::tuple<SummaryPtr, std::uint64_t, std::uint32_t, std::shared_ptr<const Notice>>;

  const Call call_;
  const v1::WatchRunRequest& request_;  // For begin() alone.
  grpc::Status failure_ KSDMON_GUARDED_BY(mutex_);
  State sent_ KSDMON_GUARDED_BY(mutex_);
};

}  // namespace

WatchReactor* start_watch_stream(const Call& call, const v1::WatchRunRequest& request) {
  const auto stream = std::make_shared<WatchStream>(call, request);
  return stream->launch(stream);
}

}  // namespace ksdmon::server
