#include <ksdmon/run.h>

#include <algorithm>
#include <new>
#include <utility>

#include "client/cpp/sender.h"

namespace ksdmon {
namespace {

using client::ChainState;
using client::DrawView;
using client::RunState;

void refuse_draw(RunState& run, ChainState& chain, const std::string& cause) {
  run.lose_chain(chain, {Error::Kind::invalid, "chain " + std::to_string(chain.index) + ", draw " +
                                                   std::to_string(chain.next_draw) + ": " + cause});
}

// Lengths must be checked here, since a batch would hide a short draw behind a long one. Values
// are for the server to judge.
class LengthCheck {
 public:
  LengthCheck(RunState& run, ChainState& chain) : run_(run), chain_(chain) {}

  [[nodiscard]] bool passes(const DrawView& draw, std::size_t count) const {
    const std::size_t dimension = run_.spec().dimension;
    const std::size_t width = diffusion_width(run_.spec());
    return has("the position", draw.position.size(), count * dimension) &&
           has("the score", draw.score.size(), count * dimension) &&
           has("the diffusion", draw.diffusion.size(), count * width) &&
           has("the diffusion's divergence", draw.diffusion_divergence.size(),
               width == 0 ? 0 : count * dimension);
  }

  [[nodiscard]] bool passes(const DrawBatch& draws) const {
    const auto optional = [&](const char* what, std::size_t size) {
      return size == 0 || has(what, size, draws.count);
    };
    return passes({.position = draws.positions,
                   .score = draws.scores,
                   .diffusion = draws.diffusion,
                   .diffusion_divergence = draws.diffusion_divergence},
                  draws.count) &&
           optional("the array of weights", draws.weights.size()) &&
           optional("the array of log-weights", draws.log_weights.size()) &&
           optional("the array of divergence flags", draws.divergent.size());
  }

 private:
  bool has(const char* what, std::size_t size, std::size_t wanted) const {
    if (size != wanted) {
      refuse_draw(run_, chain_,
                  std::string(what) + " has length " + std::to_string(size) +
                      ", where the run's spec calls for " + std::to_string(wanted));
    }
    return size == wanted;
  }

  RunState& run_;
  ChainState& chain_;
};

DrawView view_of(const DrawBatch& draws, std::size_t row) {
  const auto part = [&](std::span<const double> values) {
    const std::size_t width = values.size() / draws.count;
    return values.subspan(row * width, width);
  };
  const auto entry = [&](const std::vector<double>& values) {
    return values.empty() ? std::nullopt : std::optional(values[row]);
  };
  return {.position = part(draws.positions),
          .score = part(draws.scores),
          .weight = entry(draws.weights),
          .log_weight = entry(draws.log_weights),
          .divergent = !draws.divergent.empty() && draws.divergent[row] != 0,
          .diffusion = part(draws.diffusion),
          .diffusion_divergence = part(draws.diffusion_divergence)};
}

void enqueue(client::OpenRun& run, ChainState& chain, const DrawView& draw) {
  if (draw.weight && draw.log_weight) {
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
  const DrawView draw{.position = position.span(),
                      .score = score.span(),
                      .weight = extras.weight,
                      .log_weight = extras.log_weight,
                      .divergent = extras.divergent,
                      .diffusion = extras.diffusion.span(),
                      .diffusion_divergence = extras.diffusion_divergence.span()};
  if (!state_->lost && LengthCheck(run_->state, *state_).passes(draw, 1)) {
    enqueue(*run_, *state_, draw);
  }
  should_stop();
}

void Chain::push(const DrawBatch& draws) {
  if (!state_->lost && LengthCheck(run_->state, *state_).passes(draws)) {
    for (std::size_t row = 0; row < draws.count && !state_->lost; ++row) {
      enqueue(*run_, *state_, view_of(draws, row));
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
