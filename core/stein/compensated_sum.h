#pragma once

namespace ksdmon::core {

// A sum that carries its own rounding error (Knuth's two-sum). KSD^2 is a small difference of
// large terms.
class CompensatedSum {
 public:
  void add(double term) {
    const double sum = sum_ + term;
    const double taken = sum - sum_;
    error_ += (sum_ - (sum - taken)) + (term - taken);
    sum_ = sum;
  }

  void scale(double factor) {
    sum_ *= factor;
    error_ *= factor;
  }

  [[nodiscard]] double value() const { return sum_ + error_; }

  template <typename Archive>
  void serialize(Archive& archive) {
    archive(sum_, error_);
  }

 private:
  double sum_ = 0;
  double error_ = 0;
};

}  // namespace ksdmon::core
