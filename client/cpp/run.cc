#include <ksdmon/draws_view.h>
#include <ksdmon/run.h>

#include <cstdint>
#include <new>
#include <span>
#include <string>
#include <utility>

#include "client/cpp/sender.h"

namespace ksdmon {
namespace {

using client::ChainState;
using client::RunState;

void refuse_draw(RunState& run, ChainState& chain, const std::string& cause) {
  run.lose_chain(chain, {Error::Kind::invalid, "chain " + std::to_string(chain.index) + ", draw " +
                                                   std::to_string(chain.next_draw) + ": " + cause});
}

// Lengths must be checked here, since a batch would hide a short draw behind a long one. Values
// are for the server to judge.
bool has_right_lengths(RunState& run, ChainState& chain, const DrawsView& draws) {
  bool right = true;
  each_column(
      [&](const DrawColumn& column, auto values) {
        const std::size_t wanted = draws.count * column.width(run.spec());
        if (right && values.size() != wanted && !(column.optional() && values.empty())) {
          right = false;
          refuse_draw(run, chain,
                      (column.optional() ? "the array of " + std::string(column.words)
                                         : "the " + std::string(column.title)) +
                          " has length " + std::to_string(values.size()) +
                          ", where the run's spec calls for " + std::to_string(wanted));
        }
      },
      draws);
  return right;
}

std::span<const double> span_of(const std::optional<double>& value) {
  return value ? std::span(&*value, 1) : std::span<const double>();
}

void enqueue(client::OpenRun& run, ChainState& chain, const DrawsView& draw) {
  if (!draw.weights.empty() && !draw.log_weights.empty()) {
    refuse_draw(run.state, chain, "it has both a weight and a log-weight");
    return;
  }
  try {
    if (!run.state.reserve()) {
      return;
    }
    if (!chain.queue.push(draw)) {
      run.state.release(1);
      refuse_draw(run.state, chain, "it was pushed after close() or finish()");
      return;
    }
  } catch (const std::bad_alloc&) {
    chain.queue.discard();
    run.state.detach({Error::Kind::limit, "there is no memory left for its buffer"});
    return;
  }
  ++chain.next_draw;
  run.sender.note_push();
}

}  // namespace

Chain::Chain(std::shared_ptr<client::OpenRun> run, ChainState& state)
    : run_(std::move(run)), state_(&state) {}

void Chain::push(const Values& position, const Values& score, const DrawExtras& extras) {
  const std::uint8_t divergent = extras.divergent ? 1 : 0;
  const DrawsView draw{.count = 1,
                       .positions = position.span(),
                       .scores = score.span(),
                       .weights = span_of(extras.weight),
                       .log_weights = span_of(extras.log_weight),
                       .divergent = {&divergent, 1},
                       .diffusion = extras.diffusion.span(),
                       .diffusion_divergence = extras.diffusion_divergence.span(),
                       .log_density = span_of(extras.log_density),
                       .quantities = extras.quantities.span()};
  if (!state_->lost && has_right_lengths(run_->state, *state_, draw)) {
    enqueue(*run_, *state_, draw);
  }
  should_stop();
}

void Chain::push(const DrawBatch& draws) {
  const DrawsView all = view_of(draws);
  if (!state_->lost && has_right_lengths(run_->state, *state_, all)) {
    for (std::size_t row = 0; row < draws.count && !state_->lost; ++row) {
      enqueue(*run_, *state_, rows_of(all, row, 1));
    }
  }
  should_stop();
}

bool Chain::should_stop() {
  if (!run_->state.stopped()) {
    return false;
  }
  if (state_->on_stop) {
    std::exchange(state_->on_stop, {})(*run_->state.stop());
  }
  return true;
}

void Chain::on_stop(std::function<void(const Outcome&)> callback) {
  state_->on_stop = std::move(callback);
}

void Chain::close() {
  state_->queue.close();
  run_->sender.note_push();
  should_stop();
}

Run::Run(std::shared_ptr<client::OpenRun> run) : run_(std::move(run)) {}

Run& Run::operator=(Run&& other) noexcept {
  if (this != &other) {
    const Run replaced(std::move(run_));
    run_ = std::move(other.run_);
  }
  return *this;
}

Run::~Run() {
  if (run_) {
    run_->sender.finish();
  }
}

Chain Run::chain(std::size_t index) {
  ChainState& state = run_->state.chain(index, std::nullopt);
  run_->sender.note_push();
  return {run_, state};
}

Chain Run::resume_chain(std::size_t index, std::uint64_t next_draw) {
  if (ChainState& state = run_->state.chain(index, next_draw); state.resumed_at != next_draw) {
    run_->state.lose_chain(state, {Error::Kind::invalid,
                                   "chain " + std::to_string(index) +
                                       " is open already, and cannot be resumed at another draw"});
  }
  return chain(index);
}

std::optional<Report> Run::finish() { return run_->sender.finish(); }

std::optional<Outcome> Run::stop() const { return run_->state.stop(); }

std::optional<Error> Run::error() const { return run_->state.error(); }

}  // namespace ksdmon
