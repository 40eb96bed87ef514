#pragma once

#include <ksdmon/settings.h>

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/draws/draw_source.h"
#include "core/epoch/block_layout.h"
#include "core/frame/frame.h"

namespace ksdmon::core {

// All that the sums depend on besides the draws, and a function of the chains' lengths alone.
// When it changes they are rebuilt. That happens at each doubling, so a draw still costs O(n).
struct Epoch {
  enum class Kind : std::uint8_t {
    unscaled,     // No frame.
    provisional,  // Some chain is too short: the frame is from the longest one.
    framed,       // The frame is from all chains.
  };

  static Epoch of(const RunSpec& spec, const std::vector<std::uint64_t>& lengths);

  [[nodiscard]] BlockLayout layout(const RunSpec& spec) const;
  [[nodiscard]] Frame estimate_frame(const RunSpec& spec, const DrawSource& source) const;

  bool operator==(const Epoch&) const = default;

  template <typename Archive>
  void serialize(Archive& archive) {
    archive(kind, n0, chain, sketch);
  }

  Kind kind = Kind::unscaled;
  std::uint64_t n0 = 0;   // The frame is from draws n0/2 ... n0 - 1.
  std::size_t chain = 0;  // Of a provisional frame.
  bool sketch = false;
};

// Whether a run of this many draws in all has left exact sums.
bool is_sketched(const RunSpec& spec, std::uint64_t draws);

// Whether the look at `length` draws a chain is taken on a sketch. With so many chains that 64
// draws of each are a quarter of `exact_draws`, all are: exact sums would serve few looks, and
// slowly.
bool is_look_sketched(const RunSpec& spec, std::uint64_t length);

std::uint64_t total_of(const std::vector<std::uint64_t>& lengths);
std::uint64_t shortest_of(const std::vector<std::uint64_t>& lengths);

}  // namespace ksdmon::core
