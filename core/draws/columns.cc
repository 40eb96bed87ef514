#include "core/draws/columns.h"

#include <algorithm>
#include <cmath>

namespace ksdmon::core {

void each_draw(const DrawSource& source, const DrawRange& range,
               const std::function<void(const DrawBatch&, std::size_t)>& use) {
  const std::uint64_t at_once =
      std::max<std::size_t>((1 << 15) / (range.dimension + range.quantities), 16);
  for (std::size_t chain = 0; chain < range.chains; ++chain) {
    for (std::uint64_t draw = range.first; draw < range.end;) {
      const DrawBatch batch = source.read(chain, draw, std::min(at_once, range.end - draw));
      for (std::size_t row = 0; row < batch.count; row += range.stride, draw += range.stride) {
        use(batch, row);
      }
    }
  }
}

double variable_at(const DrawBatch& batch, std::size_t row, std::size_t dimension,
                   std::size_t variable) {
  if (variable < dimension) {
    return batch.positions[(row * dimension) + variable];
  }
  const std::size_t width = batch.quantities.size() / batch.count;
  const double value =
      width == 0 ? std::nan("") : batch.quantities[(row * width) + variable - dimension];
  return std::isfinite(value) ? value : std::nan("");
}

std::vector<std::vector<double>> read_columns(const DrawSource& source, const DrawRange& range,
                                              std::span<const std::size_t> parameters) {
  std::vector<std::vector<double>> columns(parameters.size(),
                                           std::vector<double>(range.chains * range.length()));
  std::size_t at = 0;
  each_draw(source, range, [&](const DrawBatch& batch, std::size_t row) {
    for (std::size_t k = 0; k < parameters.size(); ++k) {
      columns[k][at] = variable_at(batch, row, range.dimension, parameters[k]);
    }
    ++at;
  });
  return columns;
}

}  // namespace ksdmon::core
