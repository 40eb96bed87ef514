#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace ksdmon::repair {

// What `save_cmdstan_config=true` would have written beside `file_name`, had that chain been run
// by itself with the settings in these comments. cmdstanpy 2 reads the settings from there alone.
std::string config_json(const std::vector<std::string>& preamble, const std::string& file_name,
                        std::int64_t chain_id);

}  // namespace ksdmon::repair
