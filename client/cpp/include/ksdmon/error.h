#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace ksdmon {

// What the client library throws. Its message is meant for people. A plain value.
class Error : public std::runtime_error {
 public:
  enum class Kind : std::uint8_t {
    unavailable,  // No answer from the server: the only kind worth a retry.
    invalid,      // Bad options, settings or draws.
    not_found,
    conflict,  // The name belongs to another run, or the chain to another sampler.
    denied,    // A missing, wrong or read-only token.
    limit,     // One of the server's limits, a full disk or a full buffer.
    other,
  };

  Error(Kind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

  [[nodiscard]] Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

}  // namespace ksdmon
