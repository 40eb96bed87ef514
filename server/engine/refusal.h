#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace ksdmon::server {

enum class Cause : std::uint8_t {
  invalid_input,
  unknown_run,
  conflicting_spec,
  gap,
  displaced,
  wrong_incarnation,
  limit,
  disk,
  damaged_store,
  unauthenticated,
  read_only,
  other_account,
  busy,
  shutting_down,
  internal,
};

// As in logs and metrics, in the order of the enumeration.
inline constexpr auto cause_names = std::to_array<std::string_view>(
    {"invalid_input", "unknown_run", "conflicting_spec", "gap", "displaced", "wrong_incarnation",
     "limit", "disk", "damaged_store", "unauthenticated", "read_only", "other_account", "busy",
     "shutting_down", "internal"});

// The server's no to a request. The message is for the user, and names the place and the cause.
class Refusal : public std::runtime_error {
 public:
  Refusal(Cause cause, const std::string& message) : std::runtime_error(message), cause_(cause) {}

  [[nodiscard]] Cause cause() const { return cause_; }
  [[nodiscard]] std::string_view cause_name() const {
    return cause_names.at(static_cast<std::size_t>(cause_));
  }

  // The same refusal, with a place such as "run 'a', chain 2" in front.
  [[nodiscard]] Refusal at(const std::string& place) const {
    return {cause_, place + ": " + what()};
  }

 private:
  Cause cause_;
};

// The exception being handled, whatever its type, as a refusal.
Refusal current_refusal();

// "run 'NAME'", cut short and without control characters, so that any name is safe to show.
std::string run_place(std::string_view name);

Refusal unknown_run(std::string_view name);
Refusal shutting_down();
Refusal disk_full();

}  // namespace ksdmon::server
