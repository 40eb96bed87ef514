// WatchRun. Only the present state is ever sent, so a slow reader skips reports and costs nothing.
#include <optional>
#include <tuple>
#include <utility>

#include "proto/wire/convert.h"
#include "server/rpc/streams.h"
#include "server/rpc/woken_reactor.h"

namespace ksdmon::server {
namespace {

class WatchStream final : public WokenReactor<WatchReactor, v1::WatchRunResponse> {
 public:
  WatchStream(const Call& call, std::string name) : call_(call), name_(std::move(name)) {}

 private:
  void begin() override {
    // Under the lock, which is safe because watching wakes no one.
    react([this] {
      failure_ = call_.attempt([this] {
        run_ = call_.engine().find(name_);
        attachment_ = run_->watch(waker());
      });
    });
  }

  void step() override {
    if (!attachment_) {
      finish(failure_);
      return;
    }
    const auto [run, ended] = run_->poll_watch(*attachment_);
    const State state(run.summary, run.stored_draws, run.open_streams);
    if (ended) {
      finish(call_.refuse(*ended));
    } else if (std::exchange(sent_, state) != state) {
      v1::WatchRunResponse response;
      *response.mutable_report() = wire::to_wire(run.report());
      response.set_open_streams(run.open_streams);
      write(std::move(response));
    }
  }

  using State = std::tuple<SummaryPtr, std::uint64_t, std::uint32_t>;

  const Call call_;
  const std::string name_;
  grpc::Status failure_;  // Guarded by the reactor's lock.
  State sent_;            // Likewise.
};

}  // namespace

WatchReactor* start_watch_stream(const Call& call, const std::string& run) {
  const auto stream = std::make_shared<WatchStream>(call, run);
  return stream->launch(stream);
}

}  // namespace ksdmon::server
