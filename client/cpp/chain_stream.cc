#include "client/cpp/chain_stream.h"

#include <algorithm>
#include <utility>

#include "client/cpp/status_errors.h"
#include "proto/wire/convert.h"

namespace ksdmon::client {

void RunLink::note_failure(const grpc::Status& status) {
  last_fault = connection.to_error(status);
  if (last_fault->kind() != Error::Kind::unavailable) {
    throw Error(*last_fault);
  }
}

// gRPC allows one read and one write at a time. Finish() comes once neither is under way.
struct ChainStream::Call {
  grpc::ClientContext context;
  std::unique_ptr<grpc::ClientAsyncReaderWriter<v1::StreamChainRequest, v1::StreamChainResponse>>
      stream;
  v1::StreamChainResponse response;
  grpc::Status status;

  bool writing = false;
  bool writes_over = false;
  bool reads_over = false;
  bool opened = false;  // The first progress has come.
  bool reported = false;
  std::optional<Outcome> stop;
  std::uint64_t next_draw = 0;  // To write.
  std::uint64_t credit_until = 0;
};

ChainStream::ChainStream(RunLink& link, Stub& stub, ChainState& chain)
    : link_(link),
      stub_(stub),
      chain_(chain),
      taken_(chain.resumed_at.value_or(0)),
      sent_(taken_),
      stored_(taken_) {}

ChainStream::~ChainStream() = default;

void ChainStream::tick() {
  if (call_) {
    // A partial batch waits for the last acknowledgement, so a busy server gets fewer, larger ones.
    send(stored_ >= call_->next_draw);
  } else if (!done_ && retry_.due()) {
    connect();
  }
}

void ChainStream::cancel() {
  if (call_) {
    call_->context.TryCancel();
  }
}

void ChainStream::connect() {
  call_ = std::make_unique<Call>();
  link_.connection.add_headers(call_->context, link_.run.spec().name);
  call_->stream = stub_.PrepareAsyncStreamChain(&call_->context, &link_.completions);
  call_->stream->StartCall(&started_);
}

void ChainStream::on_started(bool ok) {
  if (!ok) {
    call_->reads_over = true;
    end_call_if_idle();
    return;
  }
  v1::StreamChainRequest request;
  request.mutable_open()->set_run(link_.run.spec().name);
  request.mutable_open()->set_chain(static_cast<std::uint32_t>(chain_.index));
  request.mutable_open()->set_incarnation(link_.incarnation);
  request.mutable_open()->set_brief_report(true);  // The sender asks for the whole one, once.
  write(request);
  call_->stream->Read(&call_->response, &read_);
}

void ChainStream::on_written(bool ok) {
  call_->writing = false;
  call_->writes_over = call_->writes_over || !ok;
  send(false);
  end_call_if_idle();
}

void ChainStream::on_read(bool ok) {
  if (!ok) {
    call_->reads_over = true;
    end_call_if_idle();
    return;
  }
  const v1::StreamChainResponse& response = call_->response;
  if (response.has_progress()) {
    take_progress(response.progress());
  } else if (response.has_stop()) {
    call_->stop = wire::from_wire(response.stop());
  } else if (response.has_report()) {
    call_->reported = true;
    link_.heard = true;
  }
  // Until the first progress has been checked, the stop may be meant for another sampler.
  if (call_->opened && call_->stop) {
    link_.run.set_stop(*std::exchange(call_->stop, std::nullopt));
  }
  call_->stream->Read(&call_->response, &read_);
  send(false);
}

void ChainStream::end_call_if_idle() {
  if (call_->reads_over && !call_->writing) {
    call_->stream->Finish(&call_->status, &finished_);
  }
}

void ChainStream::on_finished() {
  const std::unique_ptr<Call> call = std::move(call_);
  if (call->status.ok() && call->reported && call->writes_over && chain_.queue.drained() &&
      call->next_draw >= taken_) {
    stored_ = std::max(stored_, taken_);
    release_stored();
    done_ = true;
    return;
  }
  call_failed(*call);
}

void ChainStream::call_failed(const Call& call) {
  const grpc::Status status =
      call.status.ok() ? grpc::Status(grpc::UNAVAILABLE, "the stream ended early") : call.status;
  const Error error = link_.connection.to_error(status);
  const std::uint64_t in_doubt =
      std::min(most_draws_, call.next_draw - std::min(stored_, call.next_draw));
  if (status.error_code() == grpc::INVALID_ARGUMENT && in_doubt > 1) {
    // A message is refused as a whole. Narrow down on the bad draw, so that the good ones stand.
    most_draws_ = in_doubt / 2;
  } else if (status.error_code() == grpc::INVALID_ARGUMENT || error.kind() == Error::Kind::other) {
    give_up(error);
  } else if (error.kind() == Error::Kind::limit) {
    waits_for_room_ = true;
    retry_.note_failure();
    link_.last_fault = error;
    link_.at_limit = !is_disk_fault(call.context);
  } else {
    retry_.note_failure();
    link_.note_failure(status);
  }
}

void ChainStream::give_up(const Error& cause) {
  link_.run.lose_chain(chain_, cause);
  for (const HeldBatch& batch : std::exchange(held_, {})) {
    link_.run.release(batch.draws.count);
  }
  while (const std::optional<DrawBatch> draws = chain_.queue.pop(true)) {
    link_.run.release(draws->count);
  }
  retry_.note_success();
  refused_ = done_ = true;
}

void ChainStream::take_progress(const v1::StreamChainResponse::Progress& progress) {
  if (!call_->opened) {
    check_resume_point(progress.next_draw());
    call_->opened = true;
    call_->next_draw = progress.next_draw();
    link_.owns_stop = true;
  }
  // A greeting says nothing of room, so only stored draws end the wait for it.
  waits_for_room_ = waits_for_room_ && progress.next_draw() <= stored_ && stored_ < taken_;
  if (!waits_for_room_) {
    retry_.note_success();
    link_.heard = true;
  }
  if (progress.has_warning()) {
    link_.run.relay_warning(progress.warning().message());
  }
  call_->credit_until = std::max(call_->credit_until, progress.credit_until());
  stored_ = std::max(stored_, progress.next_draw());
  call_->next_draw = std::max(call_->next_draw, stored_);
  release_stored();
}

void ChainStream::check_resume_point(std::uint64_t next_draw) const {
  const std::string server_has = "the server has " + std::to_string(next_draw) +
                                 " draws of chain " + std::to_string(chain_.index);
  if (next_draw < stored_) {
    throw Error(Error::Kind::conflict, server_has + ", so going on from draw " +
                                           std::to_string(stored_) + " would leave a gap");
  }
  // Otherwise a sampler that is run again under its old name would have its draws skipped, and be
  // stopped at once by the old verdict.
  if (next_draw > sent_ && !chain_.resumed_at) {
    throw Error(
        Error::Kind::conflict,
        server_has + " from another sampler: choose a new name for the run, or delete the old one");
  }
}

void ChainStream::release_stored() {
  while (!held_.empty() && held_.front().end() <= stored_) {
    link_.run.release(held_.front().draws.count);
    held_.pop_front();
  }
}

const ChainStream::HeldBatch* ChainStream::batch_to_send(bool even_partial) {
  while (taken_ <= call_->next_draw) {
    std::optional<DrawBatch> draws = chain_.queue.pop(even_partial);
    if (!draws) {
      return nullptr;
    }
    held_.push_back({.first_draw = taken_, .draws = std::move(*draws)});
    taken_ = held_.back().end();
    release_stored();
  }
  return &*std::ranges::upper_bound(held_, call_->next_draw, {}, &HeldBatch::end);
}

void ChainStream::send(bool even_partial) {
  Call& call = *call_;
  if (!call.opened || call.writing || call.writes_over || call.reads_over) {
    return;
  }
  const HeldBatch* batch = batch_to_send(even_partial);
  if (batch == nullptr) {
    if (chain_.queue.drained()) {
      call.writing = true;
      call.writes_over = true;
      call.stream->WritesDone(&written_);
    }
    return;
  }
  if (call.next_draw >= call.credit_until) {
    return;
  }
  const std::uint64_t end =
      std::min({batch->end(), call.credit_until,
                call.next_draw + std::min<std::uint64_t>(link_.message_draws, most_draws_)});
  const std::size_t first_row = call.next_draw - batch->first_draw;
  const std::size_t count = end - call.next_draw;
  v1::StreamChainRequest request;
  *request.mutable_batch() = wire::to_wire(batch->draws, first_row, count, call.next_draw);
  call.next_draw += count;
  sent_ = std::max(sent_, call.next_draw);
  write(request);
}

void ChainStream::write(const v1::StreamChainRequest& request) {
  call_->writing = true;
  call_->stream->Write(request, &written_);
}

}  // namespace ksdmon::client
