#pragma once

#include <memory>
#include <vector>

namespace ksdmon::core {

// Numbers that are replaced and never changed, so that a checkpoint can hold them without a copy.
struct SharedArray {
  std::shared_ptr<const std::vector<double>> values = std::make_shared<std::vector<double>>();
};

}  // namespace ksdmon::core
