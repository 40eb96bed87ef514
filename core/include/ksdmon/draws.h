// What a draw carries. The wire, the store, the clients' queues, validation, files and the Python
// extension all follow from each_column().
#pragma once

#include <ksdmon/settings.h>

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string_view>
#include <vector>

namespace ksdmon {

// Consecutive draws of one chain. Arrays hold one draw after another; an optional one is either
// empty or covers every draw.
template <template <typename> typename Array>
struct DrawArrays {
  std::size_t count = 0;
  Array<double> positions;  // count x dimension, unconstrained.
  Array<double> scores;     // count x dimension: the gradient of the log density.

  Array<double> weights;          // Optional, at least 0.
  Array<double> log_weights;      // Optional, instead of weights; -infinity is weight 0.
  Array<std::uint8_t> divergent;  // Optional, nonzero for a divergent transition.

  // With a supplied diffusion m only. A full matrix is given row by row.
  Array<double> diffusion;             // count x diffusion_width(spec).
  Array<double> diffusion_divergence;  // count x dimension: entry j is sum_i dm_ij/dx_i.

  // Optional: that of which the scores are the gradient, up to one constant for the whole run. NaN
  // or an infinity is unknown.
  Array<double> log_density;

  // Optional: count x the run's quantity_names. NaN or an infinity is unknown.
  Array<double> quantities;

  bool operator==(const DrawArrays&) const = default;
};

template <typename Number>
using OwnedArray = std::vector<Number>;

using DrawBatch = DrawArrays<OwnedArray>;

struct DrawColumn {
  // What it means that a draw comes without the column.
  enum class IfAbsent : std::uint8_t { refused, has_default, unknown };

  std::string_view name;   // Of the member, of the field on the wire, and in Python.
  std::string_view title;  // Of one draw's value in a file's header, or before a quantity's name.
  std::string_view words;  // For its values, in messages.
  std::uint8_t tag = 0;    // Marks it in the store, so it never changes. Never 0 or 1.
  // The number of values for each draw; 0 where a run has no such column.
  std::size_t (*width)(const RunSpec&) = [](const RunSpec& /*spec*/) -> std::size_t { return 1; };
  IfAbsent if_absent = IfAbsent::refused;
  double fill = std::numeric_limits<double>::quiet_NaN();  // The default, or NaN for unknown.

  [[nodiscard]] constexpr bool optional() const { return if_absent != IfAbsent::refused; }
  [[nodiscard]] constexpr bool may_be_unknown() const { return if_absent == IfAbsent::unknown; }
};

// Calls visit(column, arrays...) for each column, with its array in each of `draws`, if any.
template <typename Visit, typename... Draws>
constexpr void each_column(Visit visit, Draws&... draws) {
  using enum DrawColumn::IfAbsent;
  constexpr auto one = DrawColumn().width;
  constexpr auto dimension = [](const RunSpec& spec) { return spec.dimension; };
  constexpr auto if_supplied = [](const RunSpec& spec) {
    return diffusion_width(spec) > 0 ? spec.dimension : 0;
  };
  constexpr auto named = [](const RunSpec& spec) { return spec.quantity_names.size(); };
  visit(DrawColumn{"positions", "position", "positions", 3, dimension}, draws.positions...);
  visit(DrawColumn{"scores", "score", "scores", 4, dimension}, draws.scores...);
  visit(DrawColumn{"weights", "weight", "weights", 5, one, has_default, 1}, draws.weights...);
  visit(DrawColumn{"log_weights", "log_weight", "log-weights", 6, one, has_default, 0},
        draws.log_weights...);
  visit(DrawColumn{"divergent", "divergent", "divergence flags", 7, one, has_default, 0},
        draws.divergent...);
  visit(DrawColumn{"diffusion", "diffusion", "diffusion entries", 8, diffusion_width},
        draws.diffusion...);
  visit(DrawColumn{"diffusion_divergence", "diffusion_divergence",
                   "entries of the diffusion's divergence", 9, if_supplied},
        draws.diffusion_divergence...);
  visit(DrawColumn{"log_density", "log_density", "log densities", 10, one, unknown},
        draws.log_density...);
  visit(DrawColumn{"quantities", "quantity:", "quantities", 11, named, unknown},
        draws.quantities...);
}

// The most that one draw of this run takes, in memory, on the wire and in the store.
inline std::size_t most_draw_bytes(const RunSpec& spec) {
  const DrawBatch types;
  std::size_t bytes = 0;
  each_column([&](const DrawColumn& column,
                  const auto& values) { bytes += column.width(spec) * sizeof(values[0]); },
              types);
  return bytes - sizeof(double);  // A draw has a weight or a log-weight, never both.
}

}  // namespace ksdmon
