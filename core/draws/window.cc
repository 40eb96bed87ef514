#include "core/draws/window.h"

#include <algorithm>
#include <cmath>

namespace ksdmon::core {

void read_window(const DrawSource& source, std::size_t chain, std::uint64_t first,
                 std::uint64_t end, std::size_t most, DrawBatch& to) {
  const std::uint64_t count = end - first;
  const std::size_t stretches = count <= most ? 1 : std::clamp<std::size_t>(most / 16, 2, 32);
  const std::size_t length = count <= most ? count : most / stretches;
  for (std::size_t k = 0; k < stretches && length > 0; ++k) {
    const std::uint64_t offset = k == 0 ? 0 : (count - length) * k / (stretches - 1);
    append_draws(to, source.read(chain, first + offset, length), 0, length);
  }
}

std::vector<double> log_weights_of(const DrawBatch& draws) {
  std::vector<double> logs = draws.log_weights;
  logs.resize(draws.count);
  std::transform(draws.weights.begin(), draws.weights.end(), logs.begin(),
                 [](double weight) { return std::log(weight); });
  return logs;
}

bool has_moved(const DrawBatch& draws, std::size_t draw) {
  const std::size_t d = draws.positions.size() / draws.count;
  const double* position = &draws.positions[draw * d];
  return draw == 0 || !std::equal(position, position + d, position - d);
}

}  // namespace ksdmon::core
