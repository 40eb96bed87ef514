// ReadDraws. A batch is read only when the one before has been sent, so a reader that stalls holds
// one batch and no thread.
#include <vector>

#include "proto/wire/convert.h"
#include "server/rpc/streams.h"

namespace ksdmon::server {
namespace {

// Its steps follow one another, so it needs no lock.
class DrawsStream final : public DrawsReactor {
 public:
  DrawsStream(const Call& call, const std::string& name, core::ThreadPool& disk_threads)
      : call_(call), disk_threads_(disk_threads) {
    const grpc::Status status = call_.attempt([&] {
      run_ = call_.engine().find(name);
      slot_ = run_->watch([] {});
      lengths_ = run_->stored_lengths();
    });
    if (status.ok()) {
      disk_threads_.submit([this] { send_next(); });
    } else {
      Finish(status);
    }
  }

  void OnWriteDone(bool ok) override {
    if (ok) {
      disk_threads_.submit([this] { send_next(); });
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
    for (; chain_ < lengths_.size() && next_draw_ == lengths_[chain_]; ++chain_) {
      next_draw_ = 0;
    }
    if (chain_ == lengths_.size()) {
      Finish(grpc::Status::OK);
      return;
    }
    const grpc::Status status = call_.attempt([this] {
      const DrawBatch batch = run_->read(chain_, next_draw_, lengths_[chain_]);
      response_.set_chain(chain_);
      *response_.mutable_batch() = wire::to_wire(batch, next_draw_);
      next_draw_ += batch.count;
    });
    if (status.ok()) {
      StartWrite(&response_);
    } else {
      Finish(status);
    }
  }

  const Call call_;
  core::ThreadPool& disk_threads_;
  std::shared_ptr<Run> run_;
  std::shared_ptr<Attachment> slot_;    // Counts it among the server's streams.
  std::vector<std::uint64_t> lengths_;  // As they were when the call came.
  std::uint32_t chain_ = 0;
  std::uint64_t next_draw_ = 0;
  v1::ReadDrawsResponse response_;
};

}  // namespace

DrawsReactor* start_draws_stream(const Call& call, const std::string& run,
                                 core::ThreadPool& disk_threads) {
  return new DrawsStream(call, run, disk_threads);
}

}  // namespace ksdmon::server
