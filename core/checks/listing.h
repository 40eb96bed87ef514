#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace ksdmon::core {

// "a", "a and b", "a, b, c and 9 more".
inline std::string listing(const std::vector<std::string>& items) {
  const std::size_t shown = items.size() > 4 ? 3 : items.size();
  std::string text;
  for (std::size_t i = 0; i < shown; ++i) {
    if (i > 0) {
      text += i + 1 == items.size() ? " and " : ", ";
    }
    text += items[i];
  }
  return shown == items.size() ? text
                               : text + " and " + std::to_string(items.size() - shown) + " more";
}

}  // namespace ksdmon::core
