// Numbers as people read them. Python and the live page round as these do.
#pragma once

#include <ksdmon/report.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace ksdmon {

std::string format_count(std::uint64_t count);                         // 12,345
std::string format_count(std::uint64_t count, std::string_view noun);  // 1 chain, 4 chains
std::string format_ksd(std::optional<double> ksd);                     // 0.4445, or -
std::string format_ess(std::optional<double> ess);                     // 1,063, or -
std::string format_r_hat(std::optional<double> r_hat);                 // 1.004, or -
std::string format_share(std::optional<double> share);                 // 12.5%, < 0.1%, or -

// In the unit of a ParameterError's moment: an error with its sign, and a standard error or
// tolerance.
std::string format_error(std::string_view moment, std::optional<double> error);  // +0.06 sd, -12.9%
std::string format_amount(std::string_view moment, std::optional<double> amount);

// Rounded so that its last digit counts 10^place.
std::string to_place(double value, int place);

// An error has one digit, or two if the first is 1 or 2, and the value ends where it does. Without
// one, the value ends at a tenth of the deviation `sd`.
std::string format_estimate(double value, std::optional<double> error, double sd,
                            std::string_view form = "{} ({})");

// A run is finished if no more draws are on their way. Without a verdict it is then "undecided".
std::string verdict_word(Verdict verdict, bool finished);

}  // namespace ksdmon
