#include "client/cpp/sender.h"

#include <algorithm>
#include <system_error>
#include <utility>

#include "client/cpp/status_errors.h"
#include "proto/wire/convert.h"

namespace ksdmon::client {
namespace {

// The longest that a draw waits to be collected: a small part of the time a stop may take.
constexpr Seconds busy_tick{0.005};
constexpr Seconds idle_tick{0.1};
constexpr Seconds idle_after{0.2};
constexpr Seconds progress_interval{0.25};
constexpr Seconds listening_interval{0.5};
// What a finish waits for a server that is at a limit, or has let the buffer overflow.
constexpr Seconds last_chance{1};

// Proxies commonly allow 100 streams on a connection, and leave the rest waiting for ever.
constexpr std::size_t streams_per_connection = 64;

std::size_t draws_per_message(const RunSpec& spec, std::uint64_t most_bytes) {
  constexpr std::uint64_t framing_bytes = 128;
  constexpr std::uint64_t usual_limit = std::uint64_t{4} << 20U;
  const std::uint64_t limit = most_bytes == 0 ? usual_limit : std::max(most_bytes, framing_bytes);
  return std::max<std::uint64_t>((limit - framing_bytes) / most_draw_bytes(spec), 1);
}

bool has_stop(const v1::Run& run) {
  return run.report().outcome().stop_cause() > v1::STOP_CAUSE_NONE;
}

}  // namespace

Sender::Sender(std::shared_ptr<const Connection> connection, RunState& run)
    : connection_(std::move(connection)),
      run_(run),
      link_{.run = run, .connection = *connection_, .completions = completions_},
      woken_([this](bool /*ok*/) {
        const Lock lock(alarm_mutex_);
        alarm_free_ = true;
        next_tick_ = {};
      }) {
  try {
    thread_ = std::thread([this] { work(); });
  } catch (const std::system_error& fault) {
    run_.detach({Error::Kind::limit, std::string("cannot start a thread: ") + fault.what()});
    shut_down();
  }
}

Sender::~Sender() { finish(); }

const std::optional<Report>& Sender::finish() {
  std::call_once(joined_, [this] {
    run_.begin_finish();
    wake();
    if (thread_.joinable()) {
      thread_.join();
    }
  });
  return report_;
}

void Sender::wake() {
  const Lock lock(alarm_mutex_);
  if (std::exchange(alarm_free_, false)) {
    alarm_.Set(&completions_, gpr_inf_past(GPR_CLOCK_MONOTONIC), &woken_);
  }
}

void Sender::work() {
  std::optional<Error> failure;
  try {
    serve();
  } catch (const Error& error) {
    failure = error;
  } catch (const std::exception& fault) {
    failure = Error(Error::Kind::other, fault.what());
  }
  progress_.reset();  // Before a warning is written over its line.
  if (failure) {
    run_.detach(*failure);
  }
  if (run_.all_chains_lost()) {
    report_.reset();
  }
  shut_down();
}

void Sender::serve() {
  while (!run_.detached() && !report_) {
    if (Clock::now() >= next_tick_) {
      tick();
      next_tick_ = Clock::now() + std::chrono::duration_cast<Clock::duration>(time_to_next_tick());
    }
    void* tag = nullptr;
    bool ok = false;
    if (completions_.AsyncNext(&tag, &ok, deadline_after(next_tick_ - Clock::now())) ==
        grpc::CompletionQueue::GOT_EVENT) {
      (*static_cast<Completion*>(tag))(ok);
    }
  }
}

void Sender::shut_down() {
  {
    const Lock lock(alarm_mutex_);
    alarm_free_ = false;
  }
  for (ChainStream& stream : streams_) {
    stream.cancel();
  }
  if (query_) {
    query_->context.TryCancel();
  }
  completions_.Shutdown();
  void* tag = nullptr;
  bool ok = false;
  while (completions_.Next(&tag, &ok)) {
  }
  streams_.clear();
  query_.reset();
  stubs_.clear();
}

void Sender::tick() {
  if (activity_.exchange(Activity::quiet) == Activity::pushed) {
    last_push_ = Clock::now();
  }
  // Read before the chains are collected: once it is true, no more of them come.
  if (!finish_began_ && run_.finishing()) {
    finish_began_ = Clock::now();
    progress_.emplace(run_.options());
    silence_ = {};
  }
  if (created_) {
    for (ChainState* chain : run_.take_new_chains()) {
      streams_.emplace_back(link_, stub_for(streams_.size()), *chain);
    }
    for (ChainStream& stream : streams_) {
      stream.tick();
    }
  } else if (!query_ && query_retry_.due()) {
    create_run();
  }
  watch_silence();
  if (finish_began_) {
    drive_finish();
  } else {
    listen_for_stop();
  }
}

bool Sender::may_query() const { return created_ && !query_ && query_retry_.due(); }

// A stop comes on any stream. With none, as when the chains are closed or lost, it is asked for.
void Sender::listen_for_stop() {
  if (may_query() && link_.owns_stop && !run_.stopped() &&
      Clock::now() - last_query_ > listening_interval &&
      std::ranges::all_of(
          streams_, [](const ChainStream& stream) { return stream.done() || stream.failing(); })) {
    get_run(false);
  }
}

Seconds Sender::time_to_next_tick() {
  const bool awaits_answer = run_.has_unstored_draws() && silence_ < idle_after;
  const bool idle = !finish_began_ && !awaits_answer && Clock::now() - last_push_ > idle_after;
  Activity quiet = Activity::quiet;
  return idle && activity_.compare_exchange_strong(quiet, Activity::asleep) ? idle_tick : busy_tick;
}

void Sender::watch_silence() {
  // A long gap between ticks means that this process was suspended, which is not the server's
  // fault.
  const Clock::time_point now = Clock::now();
  silence_ += std::min<Seconds>(now - std::exchange(last_tick_, now), 5 * idle_tick);
  if (std::exchange(link_.heard, false)) {
    run_.note_contact();
    link_.last_fault.reset();
    link_.at_limit = false;
    silence_ = {};
  } else if (created_ && !finish_began_ && !run_.has_unstored_draws()) {
    silence_ = {};
  }

  // One of the server's limits, unlike a full disk, seldom passes while a finish waits.
  const bool hopeless =
      finish_began_ && link_.at_limit && link_.last_fault && silence_ > last_chance;
  if (hopeless || silence_ > connection_->timeout()) {
    const Error cause =
        link_.last_fault.value_or(connection_->to_error(grpc::Status(grpc::DEADLINE_EXCEEDED, "")));
    if (finish_began_) {
      throw Error(cause);
    }
    run_.note_outage(cause);
  }
  // Streams are silent while the server is busy with sums too. Only a live server answers this.
  if (silence_ > connection_->timeout() / 4 && may_query() &&
      std::ranges::none_of(streams_, &ChainStream::failing)) {
    get_run(false);
  }
}

void Sender::drive_finish() {
  if (run_.all_chains_lost() && link_.last_fault) {
    throw Error(*link_.last_fault);  // There will be no report to wait for.
  }
  const Seconds allowed = run_.overflowed() ? last_chance : run_.options().finish_timeout;
  const bool out_of_time = Clock::now() - *finish_began_ > allowed;
  if (out_of_time && run_.has_unstored_draws()) {
    throw link_.last_fault.value_or(
        Error(Error::Kind::unavailable,
              "the server at " + connection_->address() +
                  " did not take all draws within the time allowed for finishing"));
  }
  const bool has_waited =
      out_of_time || (!run_.options().wait_for_sums && !run_.has_unstored_draws());
  if (has_waited) {
    draws_to_report_ = 0;
  }
  const Seconds since_query = Clock::now() - last_query_;
  if (!may_query() || (draws_to_report_ > 0 && since_query < idle_tick)) {
    return;
  }
  if (has_waited || std::ranges::all_of(streams_, &ChainStream::done)) {
    get_run(true);
  } else if (since_query > progress_interval && progress_->is_wanted() &&
             std::ranges::none_of(streams_, &ChainStream::failing)) {
    get_run(false);
  }
}

Stub& Sender::stub_for(std::size_t stream) {
  while (stubs_.size() <= stream / streams_per_connection) {
    stubs_.push_back(connection_->new_stub());
  }
  return *stubs_[stream / streams_per_connection];
}

Sender::Query& Sender::new_query() {
  last_query_ = Clock::now();
  query_ = std::make_unique<Query>();
  connection_->add_headers(query_->context, run_.spec().name);
  query_->context.set_deadline(deadline_after(connection_->timeout()));
  return *query_;
}

bool Sender::query_succeeded(const Query& query) {
  if (query.status.ok()) {
    query_retry_.note_success();
    // An answer is no comfort while draws are being turned away.
    link_.heard = link_.heard || std::ranges::none_of(streams_, &ChainStream::failing);
  } else if (query.status.error_code() == grpc::RESOURCE_EXHAUSTED &&
             is_disk_fault(query.context)) {
    query_retry_.note_failure();
    link_.last_fault = connection_->to_error(query.status);
  } else {
    query_retry_.note_failure();
    link_.note_failure(query.status);
  }
  return query.status.ok();
}

void Sender::create_run() {
  const v1::CreateRunRequest request = create_request(run_.spec());
  Query& query = new_query();
  stub_for(0)
      .AsyncCreateRun(&query.context, request, &completions_)
      ->Finish(&query.created, &query.status, &run_created_);
}

void Sender::on_created() {
  const std::unique_ptr<Query> query = std::move(query_);
  if (query_succeeded(*query)) {
    created_ = true;
    link_.incarnation = query->created.run().incarnation();
    link_.owns_stop =
        query->created.run().report().draws() + query->created.run().report().backlog() == 0;
    link_.message_draws = draws_per_message(run_.spec(), query->created.max_message_bytes());
    next_tick_ = {};
  }
}

void Sender::get_run(bool is_last) {
  v1::GetRunRequest request;
  request.set_name(run_.spec().name);
  Query& query = new_query();
  query.is_last = is_last;
  stub_for(0)
      .AsyncGetRun(&query.context, request, &completions_)
      ->Finish(&query.got, &query.status, &run_got_);
}

void Sender::on_got() {
  const std::unique_ptr<Query> query = std::move(query_);
  if (!query_succeeded(*query)) {
    return;
  }
  if (query->got.run().incarnation() != link_.incarnation) {
    throw Error(Error::Kind::conflict, "it was deleted, and another run has its name");
  }
  const v1::Report& report = query->got.run().report();
  if (link_.owns_stop && has_stop(query->got.run())) {
    run_.set_stop(wire::from_wire(report.outcome()));
  }
  if (progress_) {
    progress_->show(report.draws(), report.draws() + report.backlog() + run_.unstored_draws());
  }
  if (!query->is_last) {
    return;
  }
  // No stream vouches for the draws before a refused one.
  if (!draws_to_report_) {
    const bool vouched =
        std::ranges::none_of(streams_, &ChainStream::refused) || run_.all_chains_lost();
    draws_to_report_ = vouched ? 0 : report.draws() + report.backlog();
  }
  if (report.draws() >= *draws_to_report_) {
    report_ = wire::from_wire(report);
  }
}

}  // namespace ksdmon::client
