// What both ends of a connection must agree on, beside the messages. Safe to use from any thread.
#pragma once

#include <string>
#include <string_view>

namespace ksdmon::wire {

// Carries the run's percent-encoded name, for a proxy to hash.
inline constexpr const char* run_header = "ksdmon-run";

// Comes with every refusal, and names its cause as the server's log does.
inline constexpr const char* cause_trailer = "ksdmon-cause";

// Its value is the prefix, then the token.
inline constexpr const char* authorization_header = "authorization";
inline constexpr std::string_view bearer_prefix = "Bearer ";

// Either end pings a silent peer this often, and gives the connection up if no answer comes.
inline constexpr int keepalive_interval_ms = 20'000;
inline constexpr int keepalive_timeout_ms = 20'000;

// The server must allow pings this often, with or without calls and data, or it would answer a
// client's keepalive with too_many_pings.
inline constexpr int min_ping_interval_ms = 5'000;

// Keeps the unreserved characters of RFC 3986, and writes every other byte as %XX.
std::string percent_encode(std::string_view text);

}  // namespace ksdmon::wire
