#pragma once

#include <ksdmon/settings.h>

#include <cstdint>

#include "server/engine/budget.h"
#include "server/engine/services.h"

namespace ksdmon::server {

// One run's share of the server's memory and disk. Counts of draws are over all chains. Calls throw
// a Refusal that names the limit. One thread at a time may use it.
class RunBudget {
 public:
  // A new run that could not even start is refused now, before its sampler does.
  RunBudget(const RunSpec& spec, bool is_new, Services& services);

  // For the sums of so many draws.
  void reserve_sums(std::uint64_t draws) { reserve(draws, 0); }
  [[nodiscard]] bool try_reserve_sums(std::uint64_t draws);
  // For a batch that brings the run to `draws`: in the sums, on its way to disk, and there.
  void admit(std::uint64_t draws, std::uint64_t bytes);

  void set_unstored(std::uint64_t bytes) { unstored_.set(bytes); }
  // Gives back what so many draws do not need; unless `working`, all that the sums had.
  void trim(std::uint64_t draws, bool working);
  void run_removed() { resident_.set(0); }

 private:
  void reserve(std::uint64_t draws, std::uint64_t more_bytes);
  [[nodiscard]] std::uint64_t needed(std::uint64_t draws) const;

  const RunSpec& spec_;
  Services& services_;
  Reservation resident_;  // Memory that stays when the sums leave.
  Reservation working_;   // Memory of the sums and of the unstored draws.
  Reservation unstored_;
};

}  // namespace ksdmon::server
