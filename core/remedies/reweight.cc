// Black-box importance sampling: Liu and Lee (2017).
#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <random>
#include <vector>

#include "core/epoch/epoch.h"
#include "core/kernels/points.h"
#include "core/remedies/candidates.h"
#include "core/remedies/kept_run.h"
#include "core/remedies/least_ksd.h"
#include "core/remedies/remedies.h"
#include "core/statistics/lanczos.h"
#include "core/wording/names.h"
#include "core/wording/remedies.h"

namespace ksdmon::core {
namespace {

// The weighted covariance of z and -g, which is I under the target. Along a direction, it is the
// draws' variance as a share of what the scores imply.
class WidthMatrix {
 public:
  WidthMatrix(const KeptRun& run, const Frame& frame, const std::vector<double>& weights)
      : d_(run.spec.dimension) {
    std::uint64_t done = 0;
    run.each_batch([&](std::size_t chain, std::uint64_t /*first*/, DrawBatch batch) {
      frame.apply(batch);
      const double* own = &weights[((chain + 1) * run.first_kept_draw) + done];
      for (std::size_t i = 0; i < batch.count; ++i) {
        if (own[i] > 0) {
          append_draws(draws_, batch, i, 1);
          weights_.push_back(own[i]);
        }
      }
      done += batch.count;
    });
    std::vector<double> mean(d_);
    for (std::size_t at = 0; at < draws_.positions.size(); ++at) {
      mean[at % d_] += weights_[at / d_] * draws_.positions[at];
    }
    for (std::size_t at = 0; at < draws_.positions.size(); ++at) {
      draws_.positions[at] -= mean[at % d_];
    }
  }

  // Of its symmetric part.
  [[nodiscard]] Direction times(const Direction& v) const {
    Direction product(d_);
    for (std::size_t i = 0; i < draws_.count; ++i) {
      const double* z = &draws_.positions[i * d_];
      const double* g = &draws_.scores[i * d_];
      const double along_z = weights_[i] * dot(z, v.data(), d_) / 2;
      const double along_g = weights_[i] * dot(g, v.data(), d_) / 2;
      for (std::size_t j = 0; j < d_; ++j) {
        product[j] -= (along_z * g[j]) + (along_g * z[j]);
      }
    }
    return product;
  }

  [[nodiscard]] double mean_of_diagonal() const {
    double sum = 0;
    for (std::size_t i = 0; i < draws_.count; ++i) {
      sum -= weights_[i] * dot(&draws_.positions[i * d_], &draws_.scores[i * d_], d_);
    }
    return sum / static_cast<double>(d_);
  }

 private:
  std::size_t d_;
  DrawBatch draws_;
  std::vector<double> weights_;
};

std::optional<Notice> too_narrow(const KeptRun& run, const Reweighting& found) {
  constexpr double least_share = 0.85;
  const std::size_t d = run.spec.dimension;
  const Frame frame = run.frame();
  const WidthMatrix width(run, frame, found.weights);
  std::mt19937_64 random(1);
  Direction start(d);
  std::ranges::generate(start, [&] { return static_cast<double>(random() % 1024) - 511.5; });
  const Direction narrowest = lanczos([&](const Direction& v) { return width.times(v); }, start,
                                      std::min<std::size_t>(d, 24))
                                  .lowest;
  const double share = dot(narrowest.data(), width.times(narrowest).data(), d);
  const double mean = width.mean_of_diagonal();
  const auto others = static_cast<double>(d - 1);
  if (mean < least_share && ((others + 1) * mean) - share < others * least_share) {
    return Notice{"too_narrow", say::too_narrow(say::all_parameters(run.spec), mean)};
  }
  // So low does the least eigenvalue of right draws fall by chance (Marchenko and Pastur).
  const double chance = 1 - std::sqrt(static_cast<double>(d) / found.effective_draws);
  if (mean >= least_share && (chance <= 0 || share >= least_share * chance * chance)) {
    return std::nullopt;
  }
  Direction loadings = frame.weights_in(narrowest);
  normalise(loadings);
  return Notice{"too_narrow", say::too_narrow(say::combination(run.spec, loadings), share)};
}

}  // namespace

Reweighting reweight_draws(const RunSpec& spec, const DrawSource& source,
                           const RemedyOptions& options, const Work& work) {
  ThreadPool pool(work.threads);
  const Phase phase(work);
  const KeptRun run(spec, source, options, pool, phase.part(0, 0.02));
  const Candidates candidates(run, std::numeric_limits<std::uint64_t>::max(), pool,
                              phase.part(0.02, 0.04));
  const LeastKsd least = least_ksd(candidates.matrix, pool, phase.part(0.04, 1));

  Reweighting found{candidates.change};
  found.ksd_after = least.ksd;
  found.effective_draws = 1 / dot(least.weights.data(), least.weights.data(), least.weights.size());
  found.weights.resize(total_of(source.lengths()));
  for (std::size_t k = 0; k < least.weights.size(); ++k) {
    std::fill_n(&found.weights[candidates.places[k]], candidates.repeats[k],
                least.weights[k] / candidates.repeats[k]);
  }
  if (std::optional<Notice> warning = too_narrow(run, found)) {
    found.warnings.push_back(*warning);
  }
  const auto distinct = static_cast<double>(least.weights.size());
  if (found.effective_draws < std::min(distinct / 10, spec.settings.target_ess / 4)) {
    found.warnings.push_back({"few_effective_draws", say::few_effective(found.effective_draws)});
  }
  if (!least.settled) {
    found.warnings.push_back({"not_settled", say::weights_not_settled()});
  }
  return found;
}

}  // namespace ksdmon::core
