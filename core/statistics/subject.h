#pragma once

#include <cstddef>
#include <optional>
#include <vector>

namespace ksdmon::core {

// One parameter, a combination of them, or with neither, many.
struct Subject {
  [[nodiscard]] bool is_many() const { return !parameter && loadings.empty(); }

  std::optional<std::size_t> parameter;
  std::vector<double> loadings;  // A unit vector.
};

}  // namespace ksdmon::core
