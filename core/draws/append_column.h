// Shared by the core and the C++ client, which does not link the core.
#pragma once

#include <ksdmon/draws.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

namespace ksdmon::core {

// Appends the values of `count` draws, at least one, to those of `held` draws. If only one side has
// an optional column, the other gets its fill. Whatever is unknown becomes NaN.
template <typename Number>
void append_column(const DrawColumn& column, std::vector<Number>& to, std::size_t held,
                   std::span<const Number> from, std::size_t count) {
  if (!column.optional()) {
    to.insert(to.end(), from.begin(), from.end());
  } else if (!from.empty() || !to.empty()) {
    const auto fill = static_cast<Number>(column.fill);
    const std::size_t width = from.empty() ? to.size() / held : from.size() / count;
    to.resize((held + count) * width, fill);
    std::ranges::replace_copy_if(
        from, to.data() + (held * width),
        [&](Number value) { return column.may_be_unknown() && !std::isfinite(value); }, fill);
  }
}

}  // namespace ksdmon::core
