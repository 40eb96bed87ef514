// Finds the header, the first row and the separator among a text file's first lines.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "client/cli/readers/input/line_reader.h"

namespace ksdmon::readers {

struct TextLayout {
  std::vector<std::string> names;  // Empty without a header.
  std::uint64_t names_line = 0;
  bool names_in_comment = false;
  char separator = ',';  // Of the rows; numpy lets the header have another.
  std::size_t body = 0;  // The index of the first line below the header, titles and comments.
};

// `lines` has no blank ones.
TextLayout find_layout(const std::deque<Line>& lines);

// Whether it holds values and no words.
bool is_row_of_numbers(std::string_view line, char separator);

}  // namespace ksdmon::readers
