// Splitting a line of text into fields. Safe to call from any thread.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

namespace ksdmon::readers {

// In order of precedence: a comma beside a tab or a semicolon is a decimal comma. A space stands
// for any run of spaces and tabs.
inline constexpr auto separators = std::to_array({'\t', ';', ',', ' '});

// Fills `fields` with views of `line`, trimmed and without their enclosing quotes. False if a
// quoted field is still open at the end.
bool split_fields(std::string_view line, char separator, std::vector<std::string_view>& fields);

// The same for column names, in UTF-8. A separator inside brackets, as in theta[1,2], is part of
// the name.
std::vector<std::string> split_names(std::string_view line, char separator);

// Nothing but separators and empty quotes, as spreadsheets save an empty row.
bool is_blank(std::string_view line);

// Starts with #, but not with a spreadsheet's error value such as #N/A; or is a code fence.
bool is_comment(std::string_view line);

// A comment's text without its marks.
std::string_view comment_text(std::string_view line);

}  // namespace ksdmon::readers
