#pragma once

#include <cstddef>
#include <deque>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/stein/shared_array.h"

namespace ksdmon::core {

// Bytes in pieces, the large ones shared with the sums. It stays as it is while the sums go on, so
// another thread may store it.
class Checkpoint {
 public:
  void append(std::string_view bytes);
  void append(const SharedArray& array);

  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::vector<std::string_view> pieces() const;
  [[nodiscard]] std::string joined() const;

  // Takes the first piece away. Empty at the end.
  std::string pop_front();

 private:
  std::deque<std::variant<std::string, SharedArray::Loan>> pieces_;
  std::size_t size_ = 0;
};

}  // namespace ksdmon::core
