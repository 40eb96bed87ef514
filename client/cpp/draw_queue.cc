#include "client/cpp/draw_queue.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "core/draws/append_column.h"

namespace ksdmon::client {
namespace {

constexpr std::size_t batch_bytes = std::size_t{256} << 10U;

}  // namespace

// With a power of two, vectors that grow by doubling have no room to spare in a full batch.
DrawQueue::DrawQueue(std::size_t draw_bytes)
    : batch_draws_(std::bit_floor(std::max<std::size_t>(batch_bytes / draw_bytes, 1))) {}

bool DrawQueue::push(const DrawsView& draw) {
  const Lock lock(mutex_);
  if (closed_) {
    return false;
  }
  // A batch has weights or log-weights, never both.
  if ((!draw.weights.empty() && !filling_.log_weights.empty()) ||
      (!draw.log_weights.empty() && !filling_.weights.empty())) {
    full_.push_back(std::exchange(filling_, {}));
  }
  each_column(
      [row = filling_.count](const DrawColumn& column, auto& held, auto values) {
        // An optional array stays empty until some draw of the batch departs from the default.
        const auto is_default = [&](double value) { return value == column.fill; };
        if (!held.empty() || !std::ranges::all_of(values, is_default)) {
          core::append_column(column, held, row, values, 1);
        }
      },
      filling_, draw);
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
