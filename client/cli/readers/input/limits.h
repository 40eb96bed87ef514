// Above what samplers write. A small packed file can promise far more, and would fill the memory.
#pragma once

#include <cstddef>

namespace ksdmon::readers {

// Room for a full diffusion matrix in 1,400 dimensions.
inline constexpr std::size_t most_columns = 2'000'000;
inline constexpr std::size_t most_row_mebibytes = 64;

// Among the first rows. CmdStan writes a dense metric there, as a line for each parameter.
inline constexpr std::size_t most_comment_lines = 100'000;
inline constexpr std::size_t most_comment_mebibytes = 256;

}  // namespace ksdmon::readers
