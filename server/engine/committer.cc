#include "server/engine/committer.h"

#include <chrono>
#include <exception>
#include <utility>

#include "server/engine/telemetry.h"

namespace ksdmon::server {

std::uint64_t batch_bytes(const DrawBatch& batch) {
  std::uint64_t bytes = 0;
  each_column([&](const DrawColumn& /*column*/,
                  const auto& values) { bytes += values.size() * sizeof(values[0]); },
              batch);
  return bytes;
}

void Committer::start() {
  thread_ = std::thread([this] { work(); });
}

void Committer::stop() {
  {
    const Lock lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_one();
  if (thread_.joinable()) {
    thread_.join();
  }
}

void Committer::enqueue(std::shared_ptr<ChangeSource> source) {
  {
    const Lock lock(mutex_);
    queue_.push_back(std::move(source));
  }
  wake_.notify_one();
}

void Committer::work() {
  while (true) {
    const bool more_to_sweep = storage_.sweep();
    std::size_t waiting = 0;
    {
      Lock lock(mutex_);
      // A sweep that failed, as on a full disk, gets another try after a while.
      const auto next_sweep = Clock::now() + std::chrono::seconds(more_to_sweep ? 0 : 1);
      while (!stopping_ && queue_.empty() && lock.wait_until(wake_, next_sweep)) {
      }
      if (queue_.empty() && stopping_) {
        return;
      }
      waiting = queue_.size();
    }
    commit_group(waiting);
  }
}

std::shared_ptr<ChangeSource> Committer::next_source() {
  const Lock lock(mutex_);
  std::shared_ptr<ChangeSource> source = std::move(queue_.front());
  queue_.pop_front();
  return source;
}

// Takes no more than were `waiting`: one that queues again meanwhile must not be in a group twice.
void Committer::commit_group(std::size_t waiting) {
  // Bounds how long a small run's acknowledgement waits for the large ones in its group.
  constexpr std::uint64_t group_bytes = 8 << 20;
  std::vector<std::shared_ptr<ChangeSource>> sources;
  std::vector<RunChanges> group;
  for (std::uint64_t bytes = 0; bytes < group_bytes && group.size() < waiting;) {
    std::shared_ptr<ChangeSource> source = next_source();
    const RunChanges& changes = group.emplace_back(source->take_changes());
    sources.push_back(std::move(source));
    bytes += changes.checkpoint.size();
    for (const ChainDraws& draws : changes.draws) {
      bytes += batch_bytes(draws.batch);
    }
  }
  const bool committed = group.size() > 1 && !try_commit(group);
  for (std::size_t i = 0; i < group.size(); ++i) {
    // One run's failure must not be another's.
    const std::optional<Refusal> failure = committed ? std::nullopt : commit_alone(group[i]);
    sources[i]->changes_done(group[i], failure);
  }
}

std::optional<Refusal> Committer::commit_alone(RunChanges& changes) {
  std::optional<Refusal> failure = try_commit({&changes, 1});
  if (failure && !changes.checkpoint.empty()) {
    changes.checkpoint = {};  // It only saves time, so it must not cost draws.
    failure = try_commit({&changes, 1});
  }
  return failure;
}

std::optional<Refusal> Committer::try_commit(std::span<const RunChanges> changes) {
  try {
    storage_.commit(changes);
    return std::nullopt;
  } catch (const std::exception&) {
    return current_refusal();
  }
}

}  // namespace ksdmon::server
