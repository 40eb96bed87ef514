#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "core/draws/draw_source.h"

namespace ksdmon::core {

// Parameter j of these draws is parameter places[j] of `draws`, which must outlive this and have no
// supplied diffusion.
class ReorderedDraws final : public DrawSource {
 public:
  ReorderedDraws(const DrawSource& draws, std::vector<std::size_t> places)
      : draws_(draws), places_(std::move(places)) {}

  [[nodiscard]] std::vector<std::uint64_t> lengths() const override { return draws_.lengths(); }

  [[nodiscard]] DrawBatch read(std::size_t chain, std::uint64_t first,
                               std::size_t count) const override {
    DrawBatch batch = draws_.read(chain, first, count);
    for (std::vector<double>* values : {&batch.positions, &batch.scores}) {
      const std::vector<double> given = *values;
      for (std::size_t row = 0; row < given.size(); row += places_.size()) {
        for (std::size_t j = 0; j < places_.size(); ++j) {
          (*values)[row + j] = given[row + places_[j]];
        }
      }
    }
    return batch;
  }

 private:
  const DrawSource& draws_;
  std::vector<std::size_t> places_;
};

}  // namespace ksdmon::core
