#include "core/modes/valley.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <span>

namespace ksdmon::core {
namespace {

namespace limit = threshold::valley;

// Sums over the draws before each place.
class RunningSums {
 public:
  explicit RunningSums(std::span<const ScoredValue> draws) : sums_(draws.size() + 1) {
    for (std::size_t i = 0; i < draws.size(); ++i) {
      const double w = draws[i].weight;
      const double s = draws[i].score;
      const Sums& before = sums_[i];
      sums_[i + 1] = {before.w + w, before.ws + (w * s), before.ww + (w * w),
                      before.wws + (w * w * s), before.wwss + (w * s * w * s)};
    }
  }

  [[nodiscard]] double height(std::size_t place) const { return sums_[place].ws; }
  [[nodiscard]] double weight(std::size_t from, std::size_t to) const {
    return sums_[to].w - sums_[from].w;
  }

  // By how many standard errors the height changes.
  [[nodiscard]] double sureness(std::size_t from, std::size_t to) const {
    if (to < from + limit::least_flank) {
      return 0;
    }
    const Sums& a = sums_[from];
    const Sums& b = sums_[to];
    const double mean = (b.ws - a.ws) / (b.w - a.w);
    const double squares =
        b.wwss - a.wwss - (2 * mean * (b.wws - a.wws)) + (mean * mean * (b.ww - a.ww));
    return std::abs(b.ws - a.ws) / std::sqrt(std::max(squares, 1e-300));
  }

 private:
  struct Sums {
    double w = 0;
    double ws = 0;
    double ww = 0;
    double wws = 0;
    double wwss = 0;
  };

  std::vector<Sums> sums_;
};

struct Dip {
  std::size_t left_peak = 0;
  std::size_t bottom = 0;
  std::size_t right_peak = 0;
};

double sureness_of(const RunningSums& sums, const Dip& dip) {
  return std::min(sums.sureness(dip.left_peak, dip.bottom),
                  sums.sureness(dip.bottom, dip.right_peak));
}

// The share of its height that a peak loses down to the bottom, for the peak that loses less.
double depth_of(const RunningSums& sums, const Dip& dip, std::size_t end) {
  const auto loss = [&](std::size_t peak, std::size_t outer) {
    const double drop = sums.height(peak) - sums.height(dip.bottom);
    return drop / std::max({sums.height(peak) - sums.height(outer), drop, 1e-300});
  };
  return std::min(loss(dip.left_peak, 0), loss(dip.right_peak, end));
}

Dip surest_dip(const RunningSums& sums, std::size_t end) {
  std::vector<std::size_t> highest_from(end + 1, end);
  for (std::size_t at = end; at-- > 0;) {
    highest_from[at] =
        sums.height(at) >= sums.height(highest_from[at + 1]) ? at : highest_from[at + 1];
  }
  Dip best;
  double surest = 0;
  for (Dip dip; dip.bottom < end; ++dip.bottom) {
    if (sums.height(dip.bottom) >= sums.height(dip.left_peak)) {
      dip.left_peak = dip.bottom;
    }
    dip.right_peak = highest_from[dip.bottom];
    if (const double sureness = sureness_of(sums, dip);
        sureness > surest && depth_of(sums, dip, end) > limit::least_depth) {
      surest = sureness;
      best = dip;
    }
  }
  for (std::size_t at = best.left_peak; at < best.right_peak; ++at) {
    best.bottom = sums.height(at) < sums.height(best.bottom) ? at : best.bottom;
  }
  return best;
}

// The squared correlation of draws and scores, if the scores pull inward.
double pull_of(std::span<const ScoredValue> draws) {
  ScoredValue mean{0, 0, 0};
  for (const ScoredValue& draw : draws) {
    mean.weight += draw.weight;
    mean.x += (draw.x - mean.x) * draw.weight / mean.weight;
    mean.score += (draw.score - mean.score) * draw.weight / mean.weight;
  }
  double xx = 1e-300;
  double ss = 1e-300;
  double xs = 0;
  for (const ScoredValue& draw : draws) {
    xx += draw.weight * (draw.x - mean.x) * (draw.x - mean.x);
    ss += draw.weight * (draw.score - mean.score) * (draw.score - mean.score);
    xs += draw.weight * (draw.x - mean.x) * (draw.score - mean.score);
  }
  return xs < 0 ? xs / xx * xs / ss : 0;
}

// A mode that is seldom drawn may hold much of the mass. Unlike a heavy tail's, its draws lie
// together beyond a gap, and their scores hold them there. A funnel's noisy scores show nothing.
std::optional<Valley> gap_before_strays(std::span<const ScoredValue> sorted) {
  const std::size_t n = sorted.size();
  if (n < 4 * limit::least_side) {
    return std::nullopt;
  }
  const double deviation = (sorted[n * 5 / 6].x - sorted[n / 6].x) / 2;
  for (std::size_t count = limit::least_strays; count <= 2 * limit::least_side && 4 * count < n;
       ++count) {
    for (const double side : {-1, 1}) {
      const std::size_t cut = side < 0 ? count : n - count;
      const std::span strays = side < 0 ? sorted.first(count) : sorted.last(count);
      const double gap = sorted[cut].x - sorted[cut - 1].x;
      const double spread = strays.back().x - strays.front().x;
      const auto points_out = [&](const ScoredValue& draw) { return side * draw.score * gap > 1; };
      if (gap > limit::stray_gap * deviation && 2 * gap > spread &&
          std::ranges::any_of(strays, points_out) &&
          pull_of(side < 0 ? sorted.subspan(cut) : sorted.first(cut)) > limit::least_pull &&
          pull_of(strays) > 0) {
        return Valley{(sorted[cut].x + sorted[cut - 1].x) / 2, true};
      }
    }
  }
  return std::nullopt;
}

// The score halfway up its largest rise.
double level_of_rise(std::span<const ScoredValue> draws) {
  const RunningSums sums(draws);
  const std::size_t reach = std::max(draws.size() / 24, 2 * limit::least_flank);
  double lowest = std::numeric_limits<double>::infinity();
  double rise = 0;
  double level = 0;
  for (std::size_t at = 0; at + reach <= draws.size(); at += reach / 2) {
    const double score = (sums.height(at + reach) - sums.height(at)) / sums.weight(at, at + reach);
    lowest = std::min(lowest, score);
    if (score - lowest > rise) {
      rise = score - lowest;
      level = (score + lowest) / 2;
    }
  }
  return level;
}

std::optional<Valley> valley_of_sorted(std::span<const ScoredValue> draws, double sure_if_shallow) {
  const RunningSums sums(draws);
  const std::size_t end = draws.size();
  const Dip dip = surest_dip(sums, end);
  const std::size_t smaller_side = std::min(dip.bottom, end - dip.bottom);
  const double sureness = sureness_of(sums, dip);
  if (smaller_side < limit::least_side || sureness < limit::sure_if_deep) {
    return std::nullopt;
  }
  const std::size_t reach = std::clamp<std::size_t>(smaller_side / 10, 3, 60);
  const auto density = [&](std::size_t at) {
    const std::size_t from = at - std::min(at, reach);
    const std::size_t to = std::min(at + reach, end - 1);
    return sums.weight(from, to) / (draws[to].x - draws[from].x + 1e-300);
  };
  // In a gap the noise of the scores decides the bottom, so the draws say where it is.
  std::size_t cut = dip.bottom;
  for (std::size_t at = dip.left_peak + 1; at < dip.right_peak; ++at) {
    cut = density(at) < density(cut) / 3 ? at : cut;
  }
  const double fill = density(cut) / std::min(density(dip.left_peak), density(dip.right_peak));
  const bool is_deep = fill < limit::deep_fill && depth_of(sums, dip, end) > limit::deep_fill;
  // A curved ridge, such as a ring, has shallow valleys along lines, and sides that are no modes.
  const bool is_plain =
      sureness > sure_if_shallow &&
      std::min(pull_of(draws.first(cut)), pull_of(draws.subspan(cut))) > limit::least_pull;
  return is_deep || is_plain ? std::optional(Valley{(draws[cut - 1].x + draws[cut].x) / 2, is_deep})
                             : std::nullopt;
}

}  // namespace

std::optional<Valley> find_valley(std::vector<ScoredValue> draws, const ValleySearch& search) {
  std::ranges::sort(draws, {}, &ScoredValue::x);
  std::optional<Valley> valley = valley_of_sorted(draws, search.sure_if_shallow);
  valley = valley ? valley : gap_before_strays(draws);
  const double level = valley || !search.takes_shoulders ? 0 : level_of_rise(draws);
  if (level == 0) {
    return valley;
  }
  for (ScoredValue& draw : draws) {
    draw.score -= level;
  }
  const std::optional<Valley> tilted = valley_of_sorted(draws, search.sure_if_shallow);
  return tilted && !tilted->is_deep ? tilted : std::nullopt;
}

}  // namespace ksdmon::core
