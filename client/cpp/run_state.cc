#include "client/cpp/run_state.h"

#include <algorithm>
#include <cstdio>
#include <utility>

#include "proto/wire/transport.h"
#include "text/text.h"

namespace ksdmon::client {

RunState::RunState(RunSpec spec, RunOptions options)
    : spec_(std::move(spec)),
      options_(std::move(options)),
      capacity_(std::max<std::size_t>(options_.buffer_bytes / most_draw_bytes(spec_), 1)) {}

ChainState& RunState::chain(std::size_t index, std::optional<std::uint64_t> resume_at) {
  if (index >= spec_.chains) {
    lose_all_chains({Error::Kind::invalid, "there is no chain " + std::to_string(index) +
                                               ": the run declares " +
                                               std::to_string(spec_.chains) + ", counted from 0"});
  }
  const Lock lock(mutex_);
  const auto [entry, is_new] = chains_.try_emplace(index, index, resume_at, most_draw_bytes(spec_));
  ChainState& chain = entry->second;
  if (is_new && (finishing_ || closed_for_good_)) {
    chain.queue.close();
    chain.lost = closed_for_good_;
  } else if (is_new) {
    all_chains_lost_ = false;
    new_chains_.push_back(&chain);
  }
  return chain;
}

std::vector<ChainState*> RunState::take_new_chains() {
  const Lock lock(mutex_);
  return std::exchange(new_chains_, {});
}

bool RunState::reserve() {
  if (buffered_.load(std::memory_order_relaxed) >= capacity_) {
    if (options_.when_full == WhenFull::detach) {
      overflowed_ = true;
      lose_all_chains({Error::Kind::limit, "the server is slow or gone, and the buffer of " +
                                               buffer_size() + " is full"});
      return false;
    }
    Lock lock(mutex_);
    while (buffered_ >= capacity_ && !closed_for_good_ && !finishing_) {
      lock.wait(room_);
    }
  }
  buffered_.fetch_add(1, std::memory_order_relaxed);
  return true;
}

void RunState::release(std::size_t draws) {
  const Lock lock(mutex_);
  buffered_ -= draws;
  room_.notify_all();
}

void RunState::set_stop(Outcome outcome) {
  const Lock lock(mutex_);
  if (!stop_) {
    stop_ = std::move(outcome);
    stopped_ = true;
  }
}

std::optional<Outcome> RunState::stop() const {
  const Lock lock(mutex_);
  return stop_;
}

void RunState::lose_chain(ChainState& chain, const Error& cause) {
  {
    const Lock lock(mutex_);
    chain.queue.close();
    chain.lost = true;
    all_chains_lost_ =
        std::ranges::all_of(chains_, [](const auto& entry) { return entry.second.lost.load(); });
    if (error_) {
      return;
    }
    error_ = cause;
  }
  warn("has lost chain " + std::to_string(chain.index) + ", which is NOT MONITORED any more: " +
       cause.what() + ". Sampling is left alone, but a verdict needs every chain");
}

void RunState::lose_all_chains(const Error& cause) {
  {
    const Lock lock(mutex_);
    const bool known = all_chains_lost_;
    closed_for_good_ = true;
    for (auto& [index, chain] : chains_) {
      chain.lost = true;
      chain.queue.close();
    }
    error_ = error_.value_or(cause);
    all_chains_lost_ = true;
    room_.notify_all();
    if (known) {
      return;
    }
  }
  const bool foretold =
      cause.kind() == Error::Kind::unavailable || cause.kind() == Error::Kind::limit;
  if (!(in_outage_ && foretold)) {
    warn(std::string("is NOT MONITORED any more, and sampling is left alone: ") + cause.what());
  }
}

void RunState::detach(const Error& cause) {
  lose_all_chains(cause);
  const Lock lock(mutex_);
  detached_ = true;
  for (auto& [index, chain] : chains_) {
    chain.queue.discard();
  }
}

std::optional<Error> RunState::error() const {
  const Lock lock(mutex_);
  return error_;
}

void RunState::note_outage(const Error& cause) {
  if (!in_outage_.exchange(true) && !all_chains_lost_) {
    warn(std::string("is NOT MONITORED for now: ") + cause.what() + ". Up to " + buffer_size() +
         " of draws are kept for its return; then sampling " +
         (options_.when_full == WhenFull::block ? "waits for it" : "goes on without it"));
  }
}

void RunState::note_contact() { in_outage_ = false; }

void RunState::relay_warning(const std::string& message) {
  constexpr std::size_t most_warnings = 3;
  {
    const Lock lock(mutex_);
    if (error_ || relayed_.size() == most_warnings || std::ranges::count(relayed_, message) > 0) {
      return;
    }
    relayed_.push_back(message);
  }
  warn("has a warning: " + message);
}

void RunState::begin_finish() {
  const Lock lock(mutex_);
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
