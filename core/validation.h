// Everything that reaches the core passes these checks first. Safe to call from any thread.
#pragma once

#include <ksdmon/draws.h>
#include <ksdmon/draws_view.h>
#include <ksdmon/settings.h>

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>

namespace ksdmon::core {

// Known here too, so that readers can refuse more before they fill the memory.
inline constexpr std::size_t most_chains = 65'535;

// Its message names the run (if it has a name), the chain and the draw where they apply, and the
// cause. Chains and draws count from 0.
class InvalidInput : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

// A fault in one draw, for callers that know a better name for its place, such as a file's line.
class InvalidDraw : public InvalidInput {
 public:
  InvalidDraw(const std::string& place, std::uint64_t draw, const std::string& cause)
      : InvalidInput(place + cause), draw_(draw), cause_offset_(place.size()) {}

  [[nodiscard]] std::uint64_t draw() const { return draw_; }
  [[nodiscard]] const char* cause() const { return what() + cause_offset_; }

 private:
  std::uint64_t draw_;
  std::size_t cause_offset_;
};

// Throws InvalidInput for settings that make no sense. The run's name is the server's business.
void check_spec(const RunSpec& spec);

// The same, of what can be told before the run's variables are known.
void check_settings(const Settings& settings);

// Throws InvalidInput unless the whole batch can enter the sums. O(size of the batch).
void check_batch(const RunSpec& spec, std::size_t chain, std::uint64_t first_draw,
                 const DrawsView& batch);
inline void check_batch(const RunSpec& spec, std::size_t chain, std::uint64_t first_draw,
                        const DrawBatch& batch) {
  check_batch(spec, chain, first_draw, view_of(batch));
}

}  // namespace ksdmon::core
