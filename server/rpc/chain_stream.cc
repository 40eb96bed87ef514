// StreamChain. The order of its messages is shown in monitor.proto.
#include <optional>
#include <utility>

#include "proto/wire/convert.h"
#include "server/rpc/requests.h"
#include "server/rpc/streams.h"
#include "server/rpc/woken_reactor.h"

namespace ksdmon::server {
namespace {

class ChainStream final : public WokenReactor<ChainReactor, v1::StreamChainResponse> {
 public:
  explicit ChainStream(const Call& call) : call_(call) {}

  // Reads come one at a time, so this needs no lock. It must not hold it: the run may wake us.
  void OnReadDone(bool ok) override {
    std::optional<Refusal> refusal;
    try {
      if (!attachment_) {
        open(ok);
      } else if (ok) {
        const Limits& limits = call_.engine().services().limits;
        run_->append(*attachment_, request_.batch().first_draw(),
                     batch_of(request_, run_->identity().spec, chain_, limits));
      } else {
        run_->finish(*attachment_);
      }
    } catch (const std::exception&) {
      refusal = current_refusal();
      if (attachment_) {
        run_->note_refusal(*attachment_, *refusal);
      }
    }
    v1::StreamChainRequest().Swap(&request_);  // Clear() would keep a large batch's memory.
    const Lock lock(mutex_);
    reading_ = false;
    input_ended_ = !ok;
    refusal_ = std::move(refusal);
    react();
  }

 private:
  void begin() override { StartRead(&request_); }

  void open(bool has_request) {
    if (!has_request || !request_.has_open()) {
      throw Refusal(Cause::invalid_input, "the first message of a stream must be `open`");
    }
    const auto& request = request_.open();
    chain_ = request.chain();
    std::shared_ptr<Run> run = call_.engine().find(request.run());
    std::shared_ptr<Attachment> attachment =
        run->open_chain(chain_, request.incarnation(), waker());
    const Lock lock(mutex_);
    brief_report_ = request.brief_report();
    run_ = std::move(run);
    attachment_ = std::move(attachment);
    react();
  }

  void step() override KSDMON_REQUIRES(mutex_) {
    if (!attachment_) {
      if (refusal_) {
        finish(call_.refuse(*refusal_));
      }
      return;
    }
    const ChainProgress progress = run_->poll_chain(*attachment_);
    if (reported_) {
      finish(grpc::Status::OK);
    } else if (progress.ended) {
      // What reached the disk is acknowledged first, unless another stream has the chain.
      if (!greeted_ || progress.ended->cause() == Cause::displaced || !write_news(progress)) {
        finish(call_.refuse(*progress.ended));
      }
    } else if (greeted_ || progress.all_stored) {
      // The greeting waits for the draws of an earlier stream, to say truly where to resume.
      go_on(progress);
    }
  }

  void go_on(const ChainProgress& progress) KSDMON_REQUIRES(mutex_) {
    // A client that ignores its credit is not read from until the sums have caught up.
    if (!reading_ && !input_ended_ && !refusal_ && progress.has_credit) {
      reading_ = true;
      StartRead(&request_);
    }
    if (write_news(progress)) {
      return;
    }
    if (refusal_ && progress.all_stored) {
      finish(call_.refuse(*refusal_));
    } else if (progress.complete) {
      reported_ = true;
      v1::StreamChainResponse response;
      *response.mutable_report() =
          wire::to_wire(progress.run.report(/*with_chains=*/!brief_report_));
      write(std::move(response));
    }
  }

  // False if the client knows all there is to know.
  bool write_news(const ChainProgress& progress) KSDMON_REQUIRES(mutex_) {
    const Outcome& outcome = progress.run.summary->report;
    const std::pair position(progress.next_draw, progress.credit_until);
    const bool warns = progress.warning && progress.warning != warning_sent_;
    v1::StreamChainResponse response;
    if (greeted_ && !stop_sent_ && outcome.stop_cause != StopCause::none) {
      stop_sent_ = true;
      *response.mutable_stop() = wire::to_wire(outcome);
    } else if (!greeted_ || position != position_sent_ || warns) {
      position_sent_ = position;
      response.mutable_progress()->set_next_draw(progress.next_draw);
      response.mutable_progress()->set_credit_until(progress.credit_until);
      if (warns) {
        warning_sent_ = progress.warning;
        response.mutable_progress()->mutable_warning()->set_code(warning_sent_->code);
        response.mutable_progress()->mutable_warning()->set_message(warning_sent_->message);
      }
      if (!std::exchange(greeted_, true)) {
        response.mutable_progress()->set_incarnation(progress.run.identity->incarnation);
      }
    } else {
      return false;
    }
    write(std::move(response));
    return true;
  }

  const Call call_;
  v1::StreamChainRequest request_;  // The read's own, while reading_.
  std::size_t chain_ = 0;           // Likewise.

  bool reading_ KSDMON_GUARDED_BY(mutex_) = true;
  bool input_ended_ KSDMON_GUARDED_BY(mutex_) = false;
  bool greeted_ KSDMON_GUARDED_BY(mutex_) = false;
  bool stop_sent_ KSDMON_GUARDED_BY(mutex_) = false;
  bool brief_report_ KSDMON_GUARDED_BY(mutex_) = false;
  bool reported_ KSDMON_GUARDED_BY(mutex_) = false;
  std::pair<std::uint64_t, std::uint64_t> position_sent_ KSDMON_GUARDED_BY(mutex_);
  std::shared_ptr<const Notice> warning_sent_ KSDMON_GUARDED_BY(mutex_);
  std::optional<Refusal> refusal_ KSDMON_GUARDED_BY(mutex_);
};

}  // namespace

ChainReactor* start_chain_stream(const Call& call) {
  const auto stream = std::make_shared<ChainStream>(call);
  return stream->launch(stream);
}

}  // namespace ksdmon::server
