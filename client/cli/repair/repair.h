// Copies of interrupted CmdStan output that cmdstanpy and ArviZ load. Keeps no state.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace ksdmon::repair {

struct Copy {
  std::string original;
  std::filesystem::path path;
  std::uint64_t draws = 0;           // The same in every copy.
  std::uint64_t original_draws = 0;  // Whole rows after warm-up.
};

// Each file is one chain. Checks them all before it writes any, and never writes to an original,
// even with `overwrite`. Throws std::runtime_error.
std::vector<Copy> repair_output(const std::vector<std::string>& files,
                                const std::filesystem::path& folder, bool overwrite);

}  // namespace ksdmon::repair
