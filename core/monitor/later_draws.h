// A verdict is final, but the draws that come after it may belie it.
#pragma once

#include <ksdmon/report.h>
#include <ksdmon/settings.h>

#include <cstdint>
#include <optional>
#include <string>

#include "core/draws/draw_source.h"
#include "core/epoch/epoch_sums.h"

namespace ksdmon::core {

// What it says depends on the chains' lengths alone, once the sums have caught up with them.
class LaterDraws {
 public:
  // Judges the run again four times for each doubling of the shortest chain, which has `shortest`
  // draws, as soon as the sums have got there.
  void watch(const RunSpec& spec, const DrawSource& source, const EpochSums& sums,
             std::uint64_t shortest, const Outcome& verdict, ThreadPool& pool);

  [[nodiscard]] std::optional<Notice> warning(const Outcome& verdict) const;

  template <typename Archive>
  void serialize(Archive& archive) {
    archive(judged_at_, misfit_, excursion_);
  }

 private:
  std::uint64_t judged_at_ = 0;
  std::optional<std::string> misfit_;
  std::optional<std::string> excursion_;
};

}  // namespace ksdmon::core
