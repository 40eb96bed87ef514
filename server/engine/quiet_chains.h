#pragma once

#include <ksdmon/report.h>
#include <ksdmon/settings.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "server/engine/telemetry.h"

namespace ksdmon::server {

// Finds the chains that hold a run back because they send no more. A verdict and every limit on the
// draws wait for the shortest chain, and the core, which knows no time, cannot tell a slow chain
// from a dead one. One thread at a time may use it.
class QuietChains {
 public:
  struct Sighting {
    std::uint64_t draws = 0;
    bool connected = false;
    bool may_send = true;  // False while the server itself holds the chain up.
  };

  // `spec` must outlive this.
  QuietChains(const RunSpec& spec, Clock::duration patience)
      : spec_(spec), patience_(patience), chains_(spec.chains) {}

  // It stands until the chain has more than `draws` draws.
  void note_refusal(std::size_t chain, std::uint64_t draws, std::string cause);
  // The chain has tried to send, and is not to blame that it could not.
  void excuse(std::size_t chain) { chains_[chain].behind_since.reset(); }

  // Call regularly, with every chain.
  void update(Clock::time_point now, std::span<const Sighting> seen, const Outcome& outcome);

  // Null if no chain is quiet. The same object for as long as it says the same.
  [[nodiscard]] const std::shared_ptr<const Notice>& warning() const { return warning_; }

 private:
  struct Chain {
    std::uint64_t draws = 0;
    std::optional<Clock::time_point> heard;         // When it last grew.
    std::optional<Clock::time_point> behind_since;  // Without growing.
    std::string refusal;
  };

  void note_growth(Clock::time_point now, std::span<const Sighting> seen);
  [[nodiscard]] bool is_quiet(Chain& chain, const Sighting& seen, Clock::time_point now) const;
  [[nodiscard]] std::string held_back(const Outcome& outcome, std::uint64_t draws) const;
  [[nodiscard]] std::string describe(std::span<const std::size_t> quiet) const;

  const RunSpec& spec_;
  Clock::duration patience_;
  std::vector<Chain> chains_;
  std::uint64_t longest_ = 0;
  Clock::time_point last_growth_;
  // The longest that the others have gone on without a chain that then came back, as when chains
  // take turns on a core.
  Clock::duration longest_turn_{};
  std::shared_ptr<const Notice> warning_;
};

}  // namespace ksdmon::server
