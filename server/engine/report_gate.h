#pragma once

#include "server/engine/snapshot.h"

namespace ksdmon::server {

// Whether two outcomes have the same verdict and the same cause to stop.
bool same_decision(const Outcome& one, const Outcome& other);

// Holds a run's newest summary back while it has a decision or a point of history that is not on
// disk, so that a crash takes back neither. One thread at a time may use it.
class ReportGate {
 public:
  explicit ReportGate(const SummaryPtr& stored)
      : latest_(stored), visible_(stored), stored_(stored) {}

  [[nodiscard]] const SummaryPtr& latest() const { return latest_; }
  [[nodiscard]] const SummaryPtr& visible() const { return visible_; }

  // What a restart would show; or, if the disk refuses it, what is shown now.
  [[nodiscard]] const SummaryPtr& durable() const { return disk_refuses_ ? visible_ : stored_; }

  void offer(SummaryPtr summary);

  // Asks for the latest summary to be stored even if nothing is held back.
  void flush() { flush_ = latest_ != stored_; }

  // Null if nothing needs storing. Answer with stored() or not_stored().
  [[nodiscard]] SummaryPtr to_store() const { return flush_ || holding() ? latest_ : nullptr; }
  [[nodiscard]] bool is_urgent() const { return flush_ || holding_decision(); }
  void stored(const SummaryPtr& summary);
  // A full disk must not freeze the report, so history is then shown unstored. A decision is not.
  void not_stored();

  [[nodiscard]] bool holding_decision() const {
    return !same_decision(latest_->report, stored_->report);
  }

 private:
  [[nodiscard]] bool holding() const;

  SummaryPtr latest_;
  SummaryPtr visible_;
  SummaryPtr stored_;
  bool flush_ = false;
  bool disk_refuses_ = false;
};

}  // namespace ksdmon::server
