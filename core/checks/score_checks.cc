#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/checks/checks.h"
#include "core/draws/window.h"
#include "core/frame/frame.h"
#include "core/kernels/points.h"

namespace ksdmon::core {
namespace {

double median_of(std::vector<double> values) {
  const auto middle = values.begin() + static_cast<std::ptrdiff_t>(values.size() / 2);
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

// The distinct draws of all chains, unweighted: the tails of a target show at any of them.
DrawBatch pooled_moves(const ChainSample& sample, std::size_t most) {
  DrawBatch pooled;
  for (const ChainWindow& window : sample) {
    for (std::size_t i = 0; i < window.draws.count && pooled.count < most; ++i) {
      if (has_moved(window.draws, i)) {
        append_draws(pooled, window.draws, i, 1);
      }
    }
  }
  pooled.weights.clear();
  pooled.log_weights.clear();
  return pooled;
}

// How much the diffusion multiplies the pull at a draw: its mean diagonal entry.
double diffusion_strength(const RunSpec& spec, const DrawBatch& raw, std::size_t i,
                          double square_radius) {
  const std::size_t d = spec.dimension;
  const Settings& settings = spec.settings;
  if (settings.diffusion == Diffusion::student_t) {
    const double* x = &raw.positions[i * d];
    return 1 +
           ((settings.scale == Scale::none ? dot(x, x, d) : square_radius) / settings.diffusion_nu);
  }
  const std::size_t width = diffusion_width(spec);
  const std::size_t step = width > d ? d + 1 : 1;
  double trace = width == 0 ? 1 : 0;
  for (std::size_t k = 0; k < width; k += step) {
    trace += raw.diffusion[(i * width) + k];
  }
  return trace;
}

// The median of `pull` over the outermost 5% of the draws, relative to the inner half's.
double outer_share(const std::vector<double>& pull, const std::vector<std::size_t>& outward) {
  const auto median_between = [&](std::size_t first, std::size_t end) {
    std::vector<double> values;
    for (std::size_t k = first; k < end; ++k) {
      values.push_back(pull[outward[k]]);
    }
    return median_of(values);
  };
  const std::size_t n = outward.size();
  const double inner = median_between(0, n / 2);
  return inner > 0 ? median_between(n - (n / 20), n) / inner : 1;
}

}  // namespace

Notice negated_scores_notice() {
  return {"negated_scores",
          "the scores point away from the draws' centre, so their sign is probably wrong; send the "
          "gradient of the log density, not of the potential energy or loss"};
}

// Under the target, <x - mean x, s - mean s> has mean -d, and it is negative at every draw of a
// log-concave one, mixed or not.
Finding find_negated_scores(const RunSpec& spec, const ChainSample& sample) {
  const std::size_t d = spec.dimension;
  double count = 0;
  double sum = 0;
  double votes = 0;
  double square_votes = 0;
  for (const ChainWindow& window : sample) {
    const DrawBatch& draws = window.draws;
    const std::vector<double> x = column_means(draws.positions, d);
    const std::vector<double> s = column_means(draws.scores, d);
    for (std::size_t i = 0; i < draws.count; ++i) {
      if (!has_moved(draws, i)) {
        continue;
      }
      double product = 0;
      for (std::size_t j = 0; j < d; ++j) {
        product += (draws.positions[(i * d) + j] - x[j]) * (draws.scores[(i * d) + j] - s[j]);
      }
      const double vote = product / (std::abs(product) + 0.1);  // Bounded: no draw decides alone.
      count += 1;
      sum += product;
      votes += vote;
      square_votes += vote * vote;
    }
  }
  // The floor on the mean spares a chain that is crossing a flat tail, where log p is convex.
  const bool clear = votes > 4 * std::sqrt(square_votes) && sum > 0.6 * count;
  return clear ? Finding(negated_scores_notice()) : std::nullopt;
}

// A dissipative drift pulls back in proportion to the distance, however far out. In the frame, a
// Gaussian target has -<g, z> = |z|^2 at every draw, whatever the sampler did.
Finding find_weak_diffusion(const RunSpec& spec, const ChainSample& sample) {
  constexpr std::size_t largest_dimension = 200;
  constexpr double weak = 0.5;
  const std::size_t d = spec.dimension;
  if (d > largest_dimension || spec.settings.noisy_scores) {
    return std::nullopt;
  }
  const DrawBatch raw = pooled_moves(sample, 4096);
  if (raw.count < std::max<std::size_t>(200, 4 * d)) {
    return std::nullopt;
  }
  const Frame frame = Frame::estimate(raw, false);
  if (!frame.dense()) {
    return std::nullopt;
  }
  DrawBatch framed = raw;
  frame.apply(framed);
  std::vector<double> radii(raw.count);
  std::vector<double> pull(raw.count);
  std::vector<double> drift(raw.count);
  for (std::size_t i = 0; i < raw.count; ++i) {
    const double* z = &framed.positions[i * d];
    radii[i] = dot(z, z, d);
    pull[i] = radii[i] > 0 ? -dot(z, &framed.scores[i * d], d) / radii[i] : 0;
    drift[i] = pull[i] * diffusion_strength(spec, raw, i, radii[i]);
  }
  std::vector<std::size_t> outward(raw.count);
  std::iota(outward.begin(), outward.end(), 0);
  std::sort(outward.begin(), outward.end(),
            [&](std::size_t a, std::size_t b) { return radii[a] < radii[b]; });
  if (outer_share(pull, outward) >= weak || outer_share(drift, outward) >= weak) {
    return std::nullopt;
  }
  std::string advice = "use --diffusion student-t";
  if (spec.settings.diffusion == Diffusion::student_t) {
    advice = "lower --diffusion-nu";
  } else if (spec.settings.diffusion == Diffusion::supplied) {
    advice = "supply one that grows like |x|^2, or " + advice;
  }
  return Notice{"not_dissipative",
                "the target's tails look heavy: the diffusion pulls far draws back too weakly, so "
                "the KSD may miss outliers and wrong moments; " +
                    advice};
}

}  // namespace ksdmon::core
