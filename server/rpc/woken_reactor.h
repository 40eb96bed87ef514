#pragma once

#include <grpcpp/support/status.h>

#include <exception>
#include <memory>
#include <utility>

#include "core/parallel/mutex.h"
#include "server/engine/run.h"

namespace ksdmon::server {

// The frame of a stream that follows a run. Every event, from gRPC or from the run, leads to
// step(), which looks at the present state and starts what is due. Thread-safe.
template <typename Reactor, typename Response>
class WokenReactor : public Reactor {
 public:
  // Call once, on a new reactor. From then on it owns itself, until gRPC is done with it.
  Reactor* launch(std::shared_ptr<WokenReactor> self) {
    self_ = std::move(self);
    weak_self_ = self_;
    begin();
    return this;
  }

  void OnWriteDone(bool ok) final {
    const Lock lock(mutex_);
    writing_ = false;
    Response().Swap(&response_);  // Clear() would keep its memory.
    if (loan_) {
      loan_->client_has_read();
    }
    broken_ = broken_ || !ok;
    react();
  }

  void OnCancel() final {
    const Lock lock(mutex_);
    broken_ = true;
    react();
  }

  void OnDone() final {
    loan_.reset();
    const auto last_owner = std::move(self_);
  }

 protected:
  virtual void begin() = 0;
  // Called only while the stream is open and no write is under way.
  virtual void step() KSDMON_REQUIRES(mutex_) = 0;

  // Takes the step that follows from a change.
  void react() KSDMON_REQUIRES(mutex_) {
    if (finished_) {
      detach();  // The call may have been cancelled while it was attaching.
    } else if (!writing_ && broken_) {
      finish(grpc::Status::CANCELLED);
    } else if (!writing_) {
      try {
        step();
      } catch (const std::exception& error) {
        finish({grpc::INTERNAL, error.what()});
      }
    }
  }

  // The run may call it after gRPC has let go of the reactor.
  Wake waker() {
    return [weak = weak_self_] {
      if (const auto self = weak.lock()) {
        WokenReactor& reactor = *self;
        const Lock lock(reactor.mutex_);
        reactor.react();
      }
    };
  }

  void write(Response response) KSDMON_REQUIRES(mutex_) {
    response_ = std::move(response);
    writing_ = true;
    if (loan_) {
      loan_->wait_for_client();
    }
    this->StartWrite(&response_);
  }

  void finish(const grpc::Status& status) KSDMON_REQUIRES(mutex_) {
    finished_ = true;
    detach();  // First, so that a client that has its status finds the stream closed.
    this->Finish(status);
  }

  Mutex mutex_;
  // Set once, by the thread that attaches, which may read them without the lock.
  std::shared_ptr<Run> run_;
  std::shared_ptr<Attachment> attachment_;
  std::unique_ptr<Loan> loan_;  // A watcher's. A chain's memory is its run's.

 private:
  void detach() {
    if (attachment_) {
      run_->detach(*attachment_);
    }
  }

  std::shared_ptr<WokenReactor> self_;
  std::weak_ptr<WokenReactor> weak_self_;
  Response response_ KSDMON_GUARDED_BY(mutex_);
  bool writing_ KSDMON_GUARDED_BY(mutex_) = false;
  bool broken_ KSDMON_GUARDED_BY(mutex_) = false;
  bool finished_ KSDMON_GUARDED_BY(mutex_) = false;
};

}  // namespace ksdmon::server
