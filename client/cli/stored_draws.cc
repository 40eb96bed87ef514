#include "client/cli/stored_draws.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "client/cli/draw_rows.h"

namespace ksdmon::cli {

bool same_draw(const DrawBatch& a, std::size_t a_row, const DrawBatch& b, std::size_t b_row) {
  const auto same = [&](DrawArray array) {
    return std::ranges::equal(row_values(a, array, a_row), row_values(b, array, b_row));
  };
  // The store may have filled in defaults, or turned weights into log-weights.
  return std::ranges::all_of(draw_arrays, same) &&
         log_weight_at(a, a_row) == log_weight_at(b, b_row) &&
         divergent_at(a, a_row) == divergent_at(b, b_row);
}

void refuse_other_draws(const std::string& place, const std::string& run, std::size_t chain,
                        std::uint64_t draw) {
  throw std::runtime_error(fmt::format(
      "{}: run '{}' already has other draws (chain {} differs at draw {}), so nothing was sent. "
      "Choose another --run, or remove the old one with `ksdmon delete`",
      place, run, chain, draw));
}

std::vector<std::uint64_t> match_stored_draws(const Client& client, const std::string& run,
                                              const Input& input, std::size_t first_chain) {
  std::vector<std::uint64_t> lengths(input.chains.size());
  client.read_draws(run, [&](std::size_t chain, std::uint64_t first, const DrawBatch& stored) {
    if (chain < first_chain || chain - first_chain >= input.chains.size()) {
      return;
    }
    const std::size_t index = chain - first_chain;
    const DrawBatch& ours = input.chains[index];
    lengths[index] = first + stored.count;
    for (std::uint64_t draw = first; draw < std::min(lengths[index], ours.count); ++draw) {
      if (!same_draw(ours, draw, stored, draw - first)) {
        refuse_other_draws(input.origins[index].place(draw), run, chain, draw);
      }
    }
  });
  return lengths;
}

}  // namespace ksdmon::cli
