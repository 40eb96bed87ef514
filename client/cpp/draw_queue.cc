#include "client/cpp/draw_queue.h"

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

namespace ksdmon::client {
namespace {

constexpr std::size_t batch_bytes = std::size_t{256} << 10U;

void append_values(std::vector<double>& to, std::span<const double> values) {
  to.insert(to.end(), values.begin(), values.end());
}

// An optional array stays empty until some draw of the batch departs from the default.
template <typename T>
void append_unless_default(std::vector<T>& to, std::size_t row, T value, T fallback) {
  if (value != fallback || !to.empty()) {
    to.resize(row, fallback);
    to.push_back(value);
  }
}

}  // namespace

std::size_t bytes_per_draw(const RunSpec& spec) {
  const std::size_t width = diffusion_width(spec);
  const std::size_t vectors = width == 0 ? 2 : 3;
  return (sizeof(double) * ((vectors * spec.dimension) + width + 1)) + 1;
}

// With a power of two, vectors that grow by doubling have no room to spare in a full batch.
DrawQueue::DrawQueue(std::size_t draw_bytes)
    : batch_draws_(std::bit_floor(std::max<std::size_t>(batch_bytes / draw_bytes, 1))) {}

bool DrawQueue::push(const DrawView& draw) {
  const Lock lock(mutex_);
  if (closed_) {
    return false;
  }
  // A batch has weights or log-weights, never both.
  if (filling_.count > 0 && draw.log_weight.has_value() == filling_.log_weights.empty()) {
    full_.push_back(std::exchange(filling_, {}));
  }
  append_values(filling_.positions, draw.position);
  append_values(filling_.scores, draw.score);
  append_values(filling_.diffusion, draw.diffusion);
  append_values(filling_.diffusion_divergence, draw.diffusion_divergence);
  if (draw.log_weight) {
    filling_.log_weights.push_back(*draw.log_weight);
  }
  append_unless_default(filling_.weights, filling_.count, draw.weight.value_or(1), 1.0);
  append_unless_default<std::uint8_t>(filling_.divergent, filling_.count, draw.divergent, 0);
  if (++filling_.count == batch_draws_) {
    full_.push_back(std::exchange(filling_, {}));
  }
  return true;
}

std::optional<DrawBatch> DrawQueue::pop(bool even_partial) {
  const Lock lock(mutex_);
  if (!full_.empty()) {
    DrawBatch batch = std::move(full_.front());
    full_.pop_front();
    return batch;
  }
  if (filling_.count > 0 && (even_partial || closed_)) {
    return std::exchange(filling_, {});
  }
  return std::nullopt;
}

void DrawQueue::close() {
  const Lock lock(mutex_);
  closed_ = true;
}

void DrawQueue::discard() {
  const Lock lock(mutex_);
  closed_ = true;
  full_.clear();
  filling_ = {};
}

bool DrawQueue::drained() const {
  const Lock lock(mutex_);
  return closed_ && full_.empty() && filling_.count == 0;
}

}  // namespace ksdmon::client
