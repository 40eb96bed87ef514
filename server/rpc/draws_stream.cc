// ReadDraws. A batch is read only when the one before has been sent, so a reader that stalls holds
// one batch and no thread.
#include <algorithm>
#include <vector>

#include "platform/system.h"
#include "proto/wire/convert.h"
#include "server/rpc/streams.h"

namespace ksdmon::server {
namespace {

// Small, so that many exports fit into little memory.
constexpr std::uint64_t exported_batch_bytes = 128 << 10;

// Its steps follow one another, so it needs no lock.
class DrawsStream final : public DrawsReactor {
 public:
  DrawsStream(const Call& call, const v1::ReadDrawsRequest& request, core::ThreadPool& threads)
      : call_(call), threads_(threads) {
    const grpc::Status status = call_.attempt([&] {
      run_ = call_.engine().find(request.name());
      what_ = run_place(request.name()) + ": the export";
      const RunSpec& spec = run_->identity().spec;
      batch_draws_ = std::max<std::uint64_t>(1, exported_batch_bytes / most_draw_bytes(spec));
      // A batch is held as a message, and as gRPC's copy of it.
      const std::uint64_t bytes =
          (2 * batch_draws_ * most_draw_bytes(spec)) + (spec.chains * sizeof(std::uint64_t));
      loan_ = call_.borrow(Rank::bulk, request);
      loan_->resize(loan_->amount() + bytes, what_);
      slot_ = run_->watch([] {});
      lengths_ = run_->stored_lengths();
    });
    if (status.ok()) {
      threads_.submit([this] { send_next(); });
    } else {
      Finish(status);
    }
  }

  void OnWriteDone(bool ok) override {
    loan_->client_has_read();
    if (ok) {
      threads_.submit([this] { send_next(); });
    } else {
      Finish(grpc::Status::CANCELLED);
    }
  }

  void OnDone() override {
    if (slot_) {
      run_->detach(*slot_);
    }
    delete this;
  }

 private:
  void send_next() {
    platform::lower_thread_priority(platform::Priority::readers);
    for (; chain_ < lengths_.size() && next_draw_ == lengths_[chain_]; ++chain_) {
      next_draw_ = 0;
    }
    if (chain_ == lengths_.size()) {
      Finish(grpc::Status::OK);
      return;
    }
    const grpc::Status status = call_.attempt([this] {
      loan_->check(what_);
      const DrawBatch batch =
          run_->read(chain_, next_draw_, std::min(next_draw_ + batch_draws_, lengths_[chain_]));
      response_.set_chain(chain_);
      *response_.mutable_batch() = wire::to_wire(batch, next_draw_);
      next_draw_ += batch.count;
    });
    if (status.ok()) {
      loan_->wait_for_client();
      StartWrite(&response_);
    } else {
      Finish(status);
    }
  }

  const Call call_;
  core::ThreadPool& threads_;
  std::unique_ptr<Loan> loan_;
  std::string what_;
  std::uint64_t batch_draws_ = 1;
  std::shared_ptr<Run> run_;
  std::shared_ptr<Attachment> slot_;    // Counts it among the server's streams.
  std::vector<std::uint64_t> lengths_;  // As they were when the call came.
  std::uint32_t chain_ = 0;
  std::uint64_t next_draw_ = 0;
  v1::ReadDrawsResponse response_;
};

}  // namespace

DrawsReactor* start_draws_stream(const Call& call, const v1::ReadDrawsRequest& request,
                                 core::ThreadPool& threads) {
  return new DrawsStream(call, request, threads);
}

}  // namespace ksdmon::server
