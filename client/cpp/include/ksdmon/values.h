#pragma once

#include <concepts>
#include <initializer_list>
#include <iterator>
#include <span>
#include <vector>

namespace ksdmon {

// Numbers as an argument: a span, a container, a single number, or any Eigen vector, matrix or
// expression. Contiguous doubles are viewed in place, so, like a span, it must not outlive them.
// Anything else is copied, a matrix row by row.
class Values {
 public:
  Values() = default;
  Values(double value) : copy_{value} {}
  Values(std::initializer_list<double> values) : copy_(values) {}

  template <typename Source>
    requires requires(const Source& source) { std::size(source); }
  Values(const Source& source) {
    if constexpr (requires { Source::IsVectorAtCompileTime; }) {
      take_eigen(source);
    } else if constexpr (std::convertible_to<const Source&, std::span<const double>>) {
      view_ = source;
    } else {
      copy_.assign(std::begin(source), std::end(source));
    }
  }

  [[nodiscard]] std::span<const double> span() const { return copy_.empty() ? view_ : copy_; }

 private:
  template <typename Source>
  void take_eigen(const Source& source) {
    if constexpr (requires {
                    { source.data() } -> std::convertible_to<const double*>;
                  }) {
      if (Source::IsVectorAtCompileTime && source.innerStride() == 1) {
        view_ = {source.data(), static_cast<std::size_t>(source.size())};
        return;
      }
    }
    const auto& matrix = source.eval();
    copy_.reserve(static_cast<std::size_t>(matrix.size()));
    for (std::ptrdiff_t row = 0; row < matrix.rows(); ++row) {
      for (std::ptrdiff_t column = 0; column < matrix.cols(); ++column) {
        copy_.push_back(static_cast<double>(matrix(row, column)));
      }
    }
  }

  std::span<const double> view_;
  std::vector<double> copy_;
};

}  // namespace ksdmon
