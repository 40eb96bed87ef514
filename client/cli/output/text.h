// Numbers and text as people read them. Safe to call from any thread.
#pragma once

#include <ksdmon/run.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "text/text.h"

namespace ksdmon::cli {

using Lines = std::vector<std::string>;

// Every text from a file, a server or the command line passes through printable() before it is
// shown. Python and the live page round as these do.
std::string format_count(std::uint64_t count);                         // 12,345
std::string format_count(std::uint64_t count, std::string_view noun);  // 1 chain, 4 chains
std::string format_ksd(std::optional<double> ksd);                     // 0.4445, or -
std::string format_ess(std::optional<double> ess);                     // 1,063, or -
std::string format_r_hat(std::optional<double> r_hat);                 // 1.004, or -
std::string format_share(std::optional<double> share);                 // 12.5%, < 0.1%, or -
std::string format_duration(Seconds duration);                         // 5 s, 12 min, 3 h

// In the unit of a ParameterError's moment: an error with its sign, and a standard error or
// tolerance.
std::string format_error(std::string_view moment, std::optional<double> error);  // +0.06 sd, -12.9%
std::string format_amount(std::string_view moment, std::optional<double> amount);

// In columns of a terminal. Colour codes take none.
std::size_t display_width(std::string_view text);

// Breaks at spaces. Lines after the first are indented by the width of `lead`.
Lines wrap(const std::string& lead, std::string_view text, std::size_t width);

// Aligns rows of cells. `alignment` has '<' or '>' for each column.
Lines align_columns(const std::vector<Lines>& rows, std::string_view alignment,
                    std::string_view indent = "");

void append(Lines& lines, const Lines& more);

}  // namespace ksdmon::cli
