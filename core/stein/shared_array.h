#pragma once

#include <memory>
#include <utility>
#include <vector>

namespace ksdmon::core {

// Numbers that a checkpoint can hold without a copy: once they are lent, the next change copies
// them. Not thread-safe, but what is lent is immutable.
class SharedArray {
 public:
  using Loan = std::shared_ptr<const std::vector<double>>;

  SharedArray() = default;
  SharedArray(SharedArray&&) = default;
  SharedArray& operator=(SharedArray&&) = default;

  [[nodiscard]] const std::vector<double>& values() const { return *values_; }

  std::vector<double>& edit() {
    if (std::exchange(lent_, false)) {
      values_ = std::make_shared<std::vector<double>>(*values_);
    }
    return *values_;
  }

  [[nodiscard]] Loan lend() const {
    lent_ = true;
    return values_;
  }

 private:
  std::shared_ptr<std::vector<double>> values_ = std::make_shared<std::vector<double>>();
  mutable bool lent_ = false;
};

}  // namespace ksdmon::core
