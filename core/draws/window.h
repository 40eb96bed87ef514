#pragma once

#include <ksdmon/draws.h>

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/draws/draw_source.h"

namespace ksdmon::core {

// Appends draws first ... end - 1 of a chain to `to`; if they are more than `most`, then evenly
// spaced stretches of them, so that the work stays bounded however long the run.
void read_window(const DrawSource& source, std::size_t chain, std::uint64_t first,
                 std::uint64_t end, std::size_t most, std::size_t stretches, DrawBatch& to);

// Each chain from its draw `first` on. `all` must outlive this.
class DrawsFrom final : public DrawSource {
 public:
  DrawsFrom(const DrawSource& all, std::uint64_t first) : all_(all), first_(first) {}

  [[nodiscard]] std::vector<std::uint64_t> lengths() const override;
  [[nodiscard]] DrawBatch read(std::size_t chain, std::uint64_t first,
                               std::size_t count) const override {
    return all_.read(chain, first_ + first, count);
  }

 private:
  const DrawSource& all_;
  std::uint64_t first_;
};

std::size_t usual_stretches(std::size_t most);

// Whichever way the weights were given; -infinity for weight 0.
std::vector<double> log_weights_of(const DrawBatch& draws);

// Weights that add up to 1; equal ones if all are 0.
std::vector<double> shares_of(std::vector<double> log_weights);

// Whether a draw's position differs from the one before it. The first draw's does.
bool has_moved(const DrawBatch& draws, std::size_t draw);

// The same for copies of a draw. Its first scores tell rounded draws apart.
std::size_t hash_of(const DrawBatch& draws, std::size_t draw);

// Numbers that follow any pattern give ones that look random: the last step of SplitMix64.
inline std::uint64_t scrambled(std::uint64_t number) {
  number = (number ^ (number >> 30U)) * 0xBF58476D1CE4E5B9U;
  number = (number ^ (number >> 27U)) * 0x94D049BB133111EBU;
  return number ^ (number >> 31U);
}

}  // namespace ksdmon::core
