// Small helpers for text that came from a file. Safe to call from any thread.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ksdmon::readers {

using Notes = std::vector<std::string>;

// Without spaces, tabs and no-break spaces at its ends.
std::string_view trimmed(std::string_view text);

// ASCII letters only: the result does not depend on the locale.
std::string lower_case(std::string_view text);

// Printable, in quotes, and cut short if it is long.
std::string in_quotes(std::string_view text);

// The first `most`, each in quotes, and how many more there are.
std::string listed(const std::vector<std::string>& texts, std::size_t most = 6);

// "1 row", "2 rows".
std::string counted(std::uint64_t count, std::string_view noun);

// "draws.csv, line 12", or "draws.npy, row 12".
std::string place_in(std::string_view file, std::uint64_t line, bool binary = false);

// Throws ReadError.
[[noreturn]] void refuse(std::string_view place, std::string_view cause);

}  // namespace ksdmon::readers
