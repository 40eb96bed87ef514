// A run's side of the streams: who is attached, which draws are accepted, and credit.
#include <utility>

#include "core/validation.h"
#include "server/engine/run.h"
#include "text/text.h"

namespace ksdmon::server {

std::string Run::chain_place(std::size_t chain) const {
  return run_place(identity_->spec.name) + ", chain " + std::to_string(chain);
}

std::shared_ptr<Attachment> Run::attach(Wake wake) {
  auto attachment = std::make_shared<Attachment>(services_.streams, std::move(wake));
  if (!attachment->slot_.try_set(1)) {
    throw Refusal(Cause::limit, "the server has as many streams open as its --max-streams of " +
                                    std::to_string(services_.streams.limit()));
  }
  return attachment;
}

std::shared_ptr<Attachment> Run::open_chain(std::size_t chain, std::string_view incarnation,
                                            Wake wake) {
  const Guard guard(*this);
  check_live();
  try {
    if (!incarnation.empty() && incarnation != identity_->incarnation) {
      throw Refusal(Cause::wrong_incarnation,
                    "this is another run of the same name: the one to resume was deleted, or is on "
                    "another server");
    }
    if (chain >= chains_.size()) {
      throw Refusal(Cause::invalid_input,
                    "the run declared chains 0 to " + std::to_string(chains_.size() - 1));
    }
    budget_.reserve_sums(accepted_draws_);
    end_stream(chains_[chain], {Cause::displaced, "a newer stream has taken over the chain"});
    chains_[chain].stream = attach(std::move(wake));
  } catch (const Refusal& refusal) {
    trim_memory();
    if (refusal.cause() == Cause::limit) {
      chain_refused(chain, refusal);
    }
    throw refusal.at(chain_place(chain));
  }
  chains_[chain].stream->chain_ = chain;
  ++open_streams_;
  turns_.stalled = false;
  if (chains_[chain].queued.count > 0) {
    commit_draws();  // The greeting waits for them.
  }
  schedule();
  wake_watchers();
  return chains_[chain].stream;
}

void Run::append(const Attachment& stream, std::uint64_t first_draw, DrawBatch batch) {
  const std::size_t index = stream.chain_;  // Set once, before the stream was handed out.
  core::check_batch(identity_->spec, index, first_draw, batch);

  const Guard guard(*this);
  if (stream.ended_) {
    throw Refusal(*stream.ended_);
  }
  Chain& chain = chains_[index];
  const auto place = [&] { return chain_place(index) + ", draw " + std::to_string(first_draw); };
  if (first_draw > chain.accepted) {
    throw Refusal(Cause::gap, place() + ": a gap in the draw indices; the next draw must be " +
                                  std::to_string(chain.accepted));
  }
  const std::uint64_t known = chain.accepted - first_draw;
  if (known >= batch.count) {
    return;
  }
  const std::size_t fresh = batch.count - known;
  const std::uint64_t bytes = batch_bytes(batch) / batch.count * fresh;
  try {
    budget_.admit(accepted_draws_ + fresh, bytes);
  } catch (const Refusal& refusal) {
    throw refusal.at(place());
  }
  commits_.queued_bytes += bytes;
  commits_.queued_chains += chain.queued.count == 0 ? 1 : 0;
  if (known == 0 && chain.queued.count == 0) {
    chain.queued = std::move(batch);
  } else {
    try {
      core::append_draws(chain.queued, batch, known, fresh);
    } catch (const std::bad_alloc&) {
      // Its arrays may now differ in length. Nothing in it was acknowledged.
      accepted_draws_ -= chain.queued.count;
      chain.accepted -= std::exchange(chain.queued, {}).count;
      throw;
    }
  }
  chain.accepted += fresh;
  accepted_draws_ += fresh;
  commits_.received_unix_ms = unix_ms_now();
  last_activity_ = Clock::now();
  commits_.oldest_queued = commits_.oldest_queued.value_or(last_activity_);
  if (!gathers() || gathering_.is_enough(commits_.queued_bytes, commits_.queued_chains)) {
    commit_draws();
  }
}

void Run::note_refusal(const Attachment& stream, const Refusal& refusal) {
  const Guard guard(*this);
  if (!stream.ended_) {
    chain_refused(stream.chain_, refusal);
    commit_draws();  // The refusal is sent once they are stored.
  }
}

void Run::chain_refused(std::size_t chain, const Refusal& refusal) {
  if (refusal.cause() == Cause::disk) {  // Every chain's trouble, and the clients say so.
    quiet_.excuse(chain);
    return;
  }
  std::string_view cause = refusal.what();
  if (const std::string place = chain_place(chain) + ", "; cause.starts_with(place)) {
    cause.remove_prefix(place.size());
  }
  quiet_.note_refusal(chain, chains_[chain].accepted, printable(cause, 300));
}

void Run::finish(Attachment& stream) {
  const Guard guard(*this);
  stream.finishing_ = true;
  commit_draws();
  store_final_reports();
}

bool Run::covers(const Summary& summary, std::size_t chain) const {
  // With the run's last draw in the sums, the look that it completes may still be to come.
  const bool looked = summary.settled || summary.report.draws < stored_draws_;
  return looked && summary.report.chains[chain].draws >= chains_[chain].accepted;
}

// A chain's last report is stored before it is sent, so that a restart shows no fewer draws.
void Run::store_final_reports() {
  for (const Chain& chain : chains_) {
    if (chain.stream && chain.stream->finishing_ && covers(*gate_.latest(), chain.stream->chain_) &&
        !covers(*gate_.durable(), chain.stream->chain_)) {
      gate_.flush();
      request_commit();
      return;
    }
  }
}

void Run::wake_streams(bool only_finishing) {
  for (const Chain& chain : chains_) {
    if (chain.stream && (chain.stream->finishing_ || !only_finishing)) {
      wakes_.push_back(chain.stream->wake_);
    }
  }
}

ChainProgress Run::poll_chain(const Attachment& stream) const {
  const Lock lock(mutex_);
  const Chain& chain = chains_[stream.chain_];
  const bool reported =
      covers(*gate_.visible(), stream.chain_) && covers(*gate_.durable(), stream.chain_);
  return {.next_draw = chain.stored,
          .credit_until = chain.credit_until,
          .all_stored = chain.stored == chain.accepted,
          .has_credit = chain.accepted < chain.credit_until,
          .complete = stream.finishing_ && reported,
          .run = snapshot_locked(),
          .warning = warning_for_samplers_,
          .ended = stream.ended_};
}

void Run::grant_credit() {
  const Report& report = gate_.latest()->report;
  const Credit credit(identity_->spec, report);
  for (std::size_t index = 0; index < chains_.size(); ++index) {
    Chain& chain = chains_[index];
    const std::uint64_t until = credit.until(chain.stored, report.chains[index].draws);
    if (until >= chain.credit_until + credit.least_rise()) {
      chain.credit_until = until;
      if (chain.stream) {
        wakes_.push_back(chain.stream->wake_);
      }
    }
  }
}

std::shared_ptr<Attachment> Run::watch(Wake wake) {
  const Guard guard(*this);
  check_live();
  return watchers_.emplace_back(attach(std::move(wake)));
}

WatchProgress Run::poll_watch(const Attachment& watcher) const {
  const Lock lock(mutex_);
  return {snapshot_locked(), watcher.ended_};
}

void Run::wake_watchers() {
  for (const auto& watcher : watchers_) {
    wakes_.push_back(watcher->wake_);
  }
}

void Run::detach(Attachment& attachment) {
  const Guard guard(*this);
  attachment.slot_.set(0);
  Chain& chain = chains_[attachment.chain_];
  if (chain.stream.get() != &attachment) {
    std::erase_if(watchers_, [&](const auto& watcher) { return watcher.get() == &attachment; });
    return;
  }
  attachment.ended_ = Refusal(Cause::displaced, chain_place(attachment.chain_) + ": it is closed");
  chain.stream.reset();
  --open_streams_;
  last_activity_ = Clock::now();
  schedule();
  wake_watchers();
}

void Run::end_stream(Chain& chain, const Refusal& refusal) {
  if (const std::shared_ptr<Attachment> stream = std::exchange(chain.stream, nullptr)) {
    stream->ended_ = refusal.at(chain_place(stream->chain_));
    stream->slot_.set(0);
    --open_streams_;
    wakes_.push_back(stream->wake_);
  }
}

void Run::end_chain_streams(const Refusal& refusal) {
  for (Chain& chain : chains_) {
    end_stream(chain, refusal);
  }
  wake_watchers();
}

void Run::end_everything(const Refusal& refusal) {
  end_chain_streams(refusal);
  for (const auto& watcher : std::exchange(watchers_, {})) {
    watcher->ended_ = refusal.at(run_place(identity_->spec.name));
  }
}

}  // namespace ksdmon::server
