#pragma once

#include <string_view>
#include <vector>

namespace ksdmon::server {

// A file that is compiled into the program. Its views are valid for ever, on any thread.
struct PageAsset {
  std::string_view name;
  std::string_view bytes;
};

// The files of assets/, and dygraphs. embed.cmake writes the definition.
std::vector<PageAsset> page_assets();

}  // namespace ksdmon::server
