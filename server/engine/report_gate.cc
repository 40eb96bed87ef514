#include "server/engine/report_gate.h"

#include <utility>

namespace ksdmon::server {
namespace {

bool must_be_stored(const Summary& summary, const Summary& older) {
  return !same_decision(summary.report, older.report) ||
         summary.history->size() != older.history->size();
}

}  // namespace

bool same_decision(const Outcome& one, const Outcome& other) {
  return one.verdict == other.verdict && one.stop_cause == other.stop_cause;
}

bool ReportGate::holding() const { return must_be_stored(*latest_, *stored_); }

void ReportGate::offer(SummaryPtr summary) {
  latest_ = std::move(summary);
  if (!holding()) {
    visible_ = latest_;
  }
}

void ReportGate::stored(const SummaryPtr& summary) {
  stored_ = summary;
  disk_refuses_ = false;
  flush_ = flush_ && latest_ != stored_;
  if (!holding()) {
    visible_ = latest_;
  } else if (must_be_stored(*summary, *visible_)) {
    visible_ = summary;
  }
}

void ReportGate::not_stored() {
  disk_refuses_ = true;
  if (!holding_decision()) {
    visible_ = latest_;
  }
}

}  // namespace ksdmon::server
