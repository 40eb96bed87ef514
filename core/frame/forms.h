// The forms that a frame's L can take. Each maps rows of d numbers, and knows nothing else.
#pragma once

#include <cstddef>
#include <variant>
#include <vector>

#include "core/frame/geometric_mean.h"

namespace ksdmon::core {

using Rows = std::vector<double>;

// Undoes each parameter's own scale.
struct DiagonalForm {
  [[nodiscard]] static Rows to_z(Rows centred, const Rows& u);
  [[nodiscard]] Rows to_g(Rows scores) const;
  [[nodiscard]] static Rows to_t(Rows g);
  [[nodiscard]] static Rows weights_in(Rows direction) { return direction; }
  [[nodiscard]] static Rows correlations() { return {}; }

  template <typename Archive>
  void serialize(Archive& archive) {
    archive(deviations);
  }

  std::vector<double> deviations;  // sqrt(Sigma_jj)
};

// Undoes correlations too, at d^2 for each draw.
struct DenseForm {
  DenseForm() = default;
  // L = diag(scales) root.
  DenseForm(const std::vector<double>& scales, const MatrixRoot& root);

  [[nodiscard]] Rows to_z(const Rows& centred, const Rows& /*u*/) const {
    return times(centred, z_of_x);
  }
  [[nodiscard]] Rows to_g(const Rows& scores) const { return times(scores, g_of_s); }
  [[nodiscard]] Rows to_t(const Rows& g) const { return times(g, t_of_g); }
  [[nodiscard]] Rows weights_in(const Rows& direction) const;
  [[nodiscard]] Rows correlations() const;
  [[nodiscard]] Rows times(const Rows& rows, const std::vector<double>& matrix) const;

  template <typename Archive>
  void serialize(Archive& archive) {
    archive(deviations, z_of_x, g_of_s, t_of_g);
  }

  std::vector<double> deviations;
  // d x d, to multiply a row on its right.
  std::vector<double> z_of_x;
  std::vector<double> g_of_s;
  std::vector<double> t_of_g;
};

using FrameForm = std::variant<DiagonalForm, DenseForm>;

}  // namespace ksdmon::core
