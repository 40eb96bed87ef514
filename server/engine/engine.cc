#include "server/engine/engine.h"

#include <algorithm>
#include <random>
#include <utility>

#include "platform/system.h"
#include "server/engine/periodic.h"
#include "server/engine/spec_difference.h"
#include "server/engine/text.h"

namespace ksdmon::server {
namespace {

std::string new_incarnation() {
  std::random_device random;
  std::string text(32, '0');
  for (char& digit : text) {
    digit = std::string_view("0123456789abcdef")[random() % 16];
  }
  return text;
}

Refusal store_full(const Limits& limits) {
  return {Cause::limit, "the store has reached the server's --max-disk of " +
                            size_text(limits.disk) + "; delete old runs"};
}

}  // namespace

Engine::Engine(const EngineOptions& options, Storage& storage, Telemetry& telemetry)
    : retention_(options.retention),
      quiet_after_(options.quiet_after),
      services_(options.limits, options.threads, storage, telemetry) {
  for (StoredRun& stored : storage.load()) {
    const std::string name = stored.identity->spec.name;
    runs_[name] =
        std::make_shared<Run>(std::move(stored), /*on_disk=*/true, quiet_after_, services_);
  }
  services_.committer.start();
  housekeeper_ = repeat_every(std::chrono::milliseconds(500),
                              [this, round = std::uint64_t{0}]() mutable { keep_house(round++); });
}

Engine::~Engine() {
  close();
  housekeeper_ = {};
  for (const auto& run : all_runs()) {
    run->wait_until_closed();
  }
  services_.committer.stop();
}

void Engine::close() {
  {
    const Lock lock(mutex_);
    closed_ = true;
  }
  for (const auto& run : all_runs()) {
    run->close();
  }
}

Engine::Created Engine::create(RunSpec spec) {
  check_new_run(spec, services_.limits);
  Created created = find_or_add(std::move(spec));
  try {
    created.run->create();
  } catch (const Refusal&) {
    forget(created.run);
    throw;
  }
  if (created.is_new) {
    const RunSpec& stored = created.run->identity().spec;
    telemetry().log(Level::info, "created",
                    {{"run", stored.name},
                     {"dimension", std::uint64_t{stored.dimension}},
                     {"chains", std::uint64_t{stored.chains}}});
  }
  return created;
}

Engine::Created Engine::find_or_add(RunSpec spec) {
  const Lock lock(mutex_);
  if (closed_) {
    throw shutting_down();
  }
  const std::string place = run_place(spec.name);
  const auto found = runs_.find(spec.name);
  if (found != runs_.end() && !found->second->gone()) {
    const std::string difference = spec_difference(found->second->identity().spec, spec);
    if (!difference.empty()) {
      throw Refusal(Cause::conflicting_spec, place + " already exists with " + difference +
                                                 "; choose another name, or delete it");
    }
    return {found->second, false};
  }
  const Limits& limits = services_.limits;
  if (found == runs_.end() && runs_.size() >= limits.runs) {
    throw Refusal(Cause::limit, place + ": the server holds as many runs as its --max-runs of " +
                                    std::to_string(limits.runs) + "; delete old ones");
  }
  if (services_.storage.disk_usage().used >= limits.disk) {
    throw store_full(limits).at(place);
  }
  const std::int64_t now = unix_ms_now();
  const auto identity = std::make_shared<RunIdentity>(
      RunIdentity{services_.storage.new_run_id(), std::move(spec), new_incarnation(), now});
  const auto summary = std::make_shared<Summary>(
      Summary{core::empty_report(identity->spec), std::make_shared<std::vector<HistoryPoint>>()});
  StoredRun empty{identity, summary, std::vector<std::uint64_t>(identity->spec.chains), now};
  const auto run =
      std::make_shared<Run>(std::move(empty), /*on_disk=*/false, quiet_after_, services_);
  runs_[identity->spec.name] = run;
  return {run, true};
}

void Engine::remove(std::string_view name) {
  const std::shared_ptr<Run> run = find(name);
  run->remove();
  forget(run);
  telemetry().log(Level::info, "deleted", {{"run", std::string(name)}});
}

void Engine::forget(const std::shared_ptr<Run>& run) {
  const Lock lock(mutex_);
  const auto found = runs_.find(run->identity().spec.name);
  if (found != runs_.end() && found->second == run && run->gone()) {
    runs_.erase(found);
  }
}

std::shared_ptr<Run> Engine::find(std::string_view name) const {
  const Lock lock(mutex_);
  const auto found = runs_.find(name);
  if (found == runs_.end() || !found->second->exists()) {
    throw unknown_run(name);
  }
  return found->second;
}

std::vector<RunSnapshot> Engine::list(std::string_view after, std::size_t most) const {
  std::vector<RunSnapshot> snapshots;
  const Lock lock(mutex_);
  for (auto next = runs_.upper_bound(after); next != runs_.end() && snapshots.size() < most;
       ++next) {
    if (next->second->exists()) {
      snapshots.push_back(next->second->snapshot());
    }
  }
  return snapshots;
}

std::vector<std::shared_ptr<Run>> Engine::all_runs() const {
  std::vector<std::shared_ptr<Run>> runs;
  const Lock lock(mutex_);
  runs.reserve(runs_.size());
  for (const auto& [name, run] : runs_) {
    runs.push_back(run);
  }
  return runs;
}

std::optional<Refusal> Engine::fault() const {
  if (std::optional<Refusal> fault = services_.storage.fault()) {
    return fault;
  }
  // Room for the largest batch that the clients send.
  const std::uint64_t most = services_.limits.disk;
  const std::uint64_t batch = std::min<std::uint64_t>(1 << 20, most / 16);
  const DiskUsage disk = services_.storage.disk_usage();
  if (disk.used + batch > most) {
    return store_full(services_.limits);
  }
  return disk.room < batch ? std::optional(disk_full()) : std::nullopt;
}

void Engine::keep_house(std::uint64_t round) {
  services_.reader_memory.collect();
  for (const auto& run : all_runs()) {
    run->tick();
    expire(run);
  }
  // The allocator keeps what is freed. Now and then anyway, for the buffers of connections.
  if (services_.memory_freed.exchange(false) || round % 20 == 0) {
    platform::return_free_memory();
  }
}

void Engine::expire(const std::shared_ptr<Run>& run) {
  // A sampler that outlasted the server's downtime needs a moment to come back.
  constexpr std::chrono::milliseconds grace = std::chrono::minutes(5);
  if (!retention_ || Clock::now() - started_ < std::min(*retention_, grace)) {
    return;
  }
  try {
    if (run->remove_if_idle_since(unix_ms_now() - retention_->count())) {
      forget(run);
      telemetry().log(Level::info, "expired", {{"run", run->identity().spec.name}});
    }
  } catch (const Refusal&) {
    return;  // The run has logged the failed write, and the next round tries again.
  }
}

}  // namespace ksdmon::server
