#pragma once

#include <gmock/gmock.h>

#include <chrono>
#include <thread>

#include "server/engine/engine.h"
#include "tests/core/support.h"
#include "tests/server/fake_storage.h"

namespace ksdmon::server {

inline bool eventually(const std::function<bool()>& holds) {
  const auto deadline = Clock::now() + std::chrono::seconds(120);
  while (!holds()) {
    if (Clock::now() > deadline) {
      return false;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return true;
}

inline auto is_refused(Cause cause, const std::string& words = "") {
  return testing::Throws<Refusal>(
      testing::AllOf(testing::Property(&Refusal::cause, cause),
                     testing::Property(&Refusal::what, testing::HasSubstr(words))));
}

struct EngineRig {
  explicit EngineRig(FakeStorage::Contents contents = {}, const Limits& limits = {})
      : storage(std::move(contents)),
        engine({.limits = limits, .threads = 2}, storage, telemetry) {}
  ~EngineRig() { storage.hold_if(nullptr); }
  EngineRig(const EngineRig&) = delete;
  EngineRig& operator=(const EngineRig&) = delete;

  std::shared_ptr<Run> create(const std::string& name, std::size_t chains = 1,
                              const Settings& settings = {}) {
    return engine.create({.name = name, .dimension = 2, .chains = chains, .settings = settings})
        .run;
  }

  FakeStorage storage;
  Telemetry telemetry{[](Level, std::string_view, const LogFields&) {}};
  Engine engine;
};

// A chain's stream. Like the real one it looks again only when woken, so a lost wake fails a test.
class Sender {
 public:
  explicit Sender(std::shared_ptr<Run> run, std::size_t chain = 0)
      : run_(std::move(run)), stream_(run_->open_chain(chain, "", [bell = bell_] {
          const std::lock_guard lock(bell->mutex);
          bell->rung = true;
          bell->ring.notify_all();
        })) {}
  ~Sender() { run_->detach(*stream_); }
  Sender(const Sender&) = delete;
  Sender& operator=(const Sender&) = delete;

  [[nodiscard]] ChainProgress poll() const { return run_->poll_chain(*stream_); }
  void append(std::uint64_t first, DrawBatch batch) {
    run_->append(*stream_, first, std::move(batch));
  }

  // Returns early if the stream ends.
  ChainProgress wait_until(const std::function<bool(const ChainProgress&)>& holds) {
    while (true) {
      ChainProgress progress = poll();
      if (progress.ended || holds(progress)) {
        return progress;
      }
      std::unique_lock lock(bell_->mutex);
      if (!bell_->ring.wait_for(lock, std::chrono::seconds(120), [&] { return bell_->rung; })) {
        throw std::runtime_error("the stream was never woken");
      }
      bell_->rung = false;
    }
  }

  // From where the chain stands, within its credit.
  void send(const DrawBatch& draws, std::size_t batch_size) {
    for (std::size_t next = poll().next_draw; next < draws.count;) {
      const std::uint64_t credit = wait_until(&ChainProgress::has_credit).credit_until;
      const std::size_t count = std::min({batch_size, draws.count - next, credit - next});
      append(next, core::slice(draws, next, count));
      next += count;
    }
  }

  Report finish() {
    run_->finish(*stream_);
    return wait_until(&ChainProgress::complete).run.report();
  }

 private:
  struct Bell {
    std::mutex mutex;
    std::condition_variable ring;
    bool rung = false;
  };

  std::shared_ptr<Bell> bell_ = std::make_shared<Bell>();
  std::shared_ptr<Run> run_;
  std::shared_ptr<Attachment> stream_;
};

}  // namespace ksdmon::server
