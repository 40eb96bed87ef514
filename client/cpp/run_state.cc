#include "client/cpp/run_state.h"

#include <algorithm>
#include <cstdio>
#include <utility>

#include "proto/wire/transport.h"

namespace ksdmon::client {

RunState::RunState(RunSpec spec, RunOptions options)
    : spec_(std::move(spec)),
      options_(std::move(options)),
      capacity_(std::max<std::size_t>(options_.buffer_bytes / bytes_per_draw(spec_), 1)) {}

ChainState& RunState::chain(std::size_t index, std::optional<std::uint64_t> resume_at) {
  if (index >= spec_.chains) {
    detach({Error::Kind::invalid, "there is no chain " + std::to_string(index) +
                                      ": the run declares " + std::to_string(spec_.chains) +
                                      ", counted from 0"});
  }
  const std::scoped_lock lock(mutex_);
  const auto [entry, is_new] = chains_.try_emplace(index, index, resume_at, bytes_per_draw(spec_));
  ChainState& chain = entry->second;
  if (is_new && (finishing_ || detached_)) {
    chain.queue.close();
  } else if (is_new) {
    new_chains_.push_back(&chain);
  }
  return chain;
}

std::vector<ChainState*> RunState::take_new_chains() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(new_chains_, {});
}

bool RunState::reserve() {
  if (buffered_.load(std::memory_order_relaxed) >= capacity_) {
    if (options_.when_full == WhenFull::detach) {
      detach({Error::Kind::limit,
              "the server is slow or gone, and the buffer of " + buffer_size() + " is full"});
      return false;
    }
    std::unique_lock lock(mutex_);
    room_.wait(lock, [this] { return buffered_ < capacity_ || detached_ || finishing_; });
  }
  buffered_.fetch_add(1, std::memory_order_relaxed);
  return true;
}

void RunState::release(std::size_t draws) {
  const std::scoped_lock lock(mutex_);
  buffered_ -= draws;
  room_.notify_all();
}

void RunState::set_stop(Outcome outcome) {
  const std::scoped_lock lock(mutex_);
  if (!stop_) {
    stop_ = std::move(outcome);
    stopped_ = true;
  }
}

std::optional<Outcome> RunState::stop() const {
  const std::scoped_lock lock(mutex_);
  return stop_;
}

void RunState::detach(const Error& cause) {
  {
    const std::scoped_lock lock(mutex_);
    if (error_) {
      return;
    }
    error_ = cause;
    detached_ = true;
    for (auto& [index, chain] : chains_) {
      chain.queue.discard();
    }
    room_.notify_all();
  }
  const bool foretold = cause.kind() == Error::Kind::unavailable || buffered_ >= capacity_;
  if (!(in_outage_ && foretold)) {
    warn(std::string("is NOT MONITORED any more, and sampling is left alone: ") + cause.what());
  }
}

std::optional<Error> RunState::error() const {
  const std::scoped_lock lock(mutex_);
  return error_;
}

void RunState::note_outage(const Error& cause) {
  if (!in_outage_.exchange(true) && !detached_) {
    warn(std::string("is NOT MONITORED for now: ") + cause.what() + ". Up to " + buffer_size() +
         " of draws are kept for its return; then sampling " +
         (options_.when_full == WhenFull::block ? "waits for it" : "goes on without it"));
  }
}

void RunState::note_contact() { in_outage_ = false; }

void RunState::begin_finish() {
  const std::scoped_lock lock(mutex_);
  for (auto& [index, chain] : chains_) {
    chain.queue.close();
  }
  finishing_ = true;
  room_.notify_all();
}

void RunState::warn(const std::string& message) const {
  const std::string text = printable("run '" + spec_.name + "' " + message);
  if (options_.on_warning) {
    try {
      options_.on_warning(text);
      return;
    } catch (...) {  // NOLINT(bugprone-empty-catch): a broken logger must not end the process.
    }
  }
  std::fprintf(stderr, "ksdmon: WARNING: %s\n", text.c_str());
}

std::string RunState::buffer_size() const {
  const std::size_t mebibytes = options_.buffer_bytes >> 20U;
  return mebibytes > 0 ? std::to_string(mebibytes) + " MiB"
                       : std::to_string(options_.buffer_bytes) + " bytes";
}

}  // namespace ksdmon::client
