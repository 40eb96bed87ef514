// Which mode a point belongs to.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "core/statistics/matrix.h"
#include "core/statistics/split_sample.h"

namespace ksdmon::core {

// A mixture of Gaussians with heavy tails, over the few directions that cross the valleys and the
// distance from the centre.
class ModeMap {
 public:
  // Empty if the draws show one mode. The mode with the most draws comes first. An eager search
  // also takes faint valleys and shoulders.
  static std::optional<ModeMap> find(const SampleHalf& all, bool is_eager);

  [[nodiscard]] std::size_t size() const { return parts_.size(); }

  // A row for each mode, and each column adds up to 1. The positions have a row for each parameter.
  [[nodiscard]] Matrix memberships(const Matrix& positions) const;

 private:
  struct Part {
    double share = 0;
    bool is_small = false;
    double log_height = 0;
    std::vector<double> centre;
    Matrix to_standard;
  };

  [[nodiscard]] Matrix features_of(const Matrix& positions) const;
  [[nodiscard]] Matrix memberships_by(const Matrix& features) const;
  void fit(const Matrix& features, const Matrix& memberships, std::span<const double> weights);
  void drop_splinters();

  std::vector<double> centre_;
  Matrix directions_;
  std::vector<double> radius_units_;  // Empty if the distance is no feature.
  std::vector<Part> parts_;
};

// For each column, the row of its largest entry.
std::vector<std::size_t> labels_of(const Matrix& memberships);

}  // namespace ksdmon::core
