// The tolerances. T is the target ESS; each is three standard errors of T independent draws from a
// Gaussian, or one for an average over the parameters.
#include "core/verdict/evidence.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <tuple>
#include <utility>

#include "core/statistics/shape.h"

namespace ksdmon::core {
namespace {

using Kind = Identity::Kind;

// One of `tests` like it. On a target far from Gaussian it is noisy, so chance is allowed for, up
// to `noise` times the tolerance.
Identity held_to(Kind kind, std::size_t subject, const Estimate& estimate, double tolerance,
                 double tests, double noise = 1e100) {
  const double limit = chance_limit(tests);
  return {.kind = kind,
          .subject = subject,
          .estimate = estimate,
          .tolerance = tolerance,
          .allowance = std::max(tolerance, std::min(noise * tolerance, limit * estimate.error)),
          .sure = std::max(4.0, limit)};
}

auto sureness(const Identity& identity) {
  return std::tuple(identity.fails(), identity.excess(), identity.kind, identity.subject);
}

Identities failing(Identities identities) {
  std::erase_if(identities, [](const Identity& identity) { return !identity.fails(); });
  std::ranges::sort(identities, std::greater<>(), sureness);
  return identities;
}

Identities moment_identities(const Moments& moments, const Settings& settings, bool is_only_look) {
  const double unit = 1 / std::sqrt(settings.target_ess);
  const auto tests = static_cast<double>(2 * moments.parameters.size());
  // Noise that the scores bring along must not excuse an error.
  const auto excused = [&](double noise) {
    return settings.noisy_scores ? 1 : std::min(noise, 2.5);
  };
  Identities identities;
  double pooled_noise = 0;
  for (std::size_t j = 0; j < moments.parameters.size(); ++j) {
    const ParameterMoments& of = moments.parameters[j];
    identities.push_back(
        held_to(Kind::mean, j, of.mean_identity, 3 * unit, tests, excused(of.mean_noise)));
    identities.push_back(held_to(Kind::variance, j, of.variance_identity,
                                 3 * std::numbers::sqrt2 * unit, tests,
                                 excused(of.variance_noise)));
    pooled_noise += 2 * excused(of.variance_noise) / tests;
  }
  // An average over a few parameters is nearly as noisy as one. Repeated looks wait for that to
  // pass.
  if (is_only_look) {
    pooled_noise = std::max(pooled_noise, excused(3 / std::sqrt(tests / 2)));
  }
  identities.push_back(held_to(Kind::variance, Identity::pooled, moments.pooled_variance,
                               std::numbers::sqrt2 * unit, 1, pooled_noise));
  std::iter_swap(identities.begin(), std::ranges::max_element(identities, {}, sureness));
  return identities;
}

}  // namespace

Evidence::Evidence(const RunSpec& run, const DrawSource& source, const EpochSums& sums,
                   const Look& seen, bool is_only_look)
    : spec(run),
      frame(sums.frame()),
      look(seen),
      moments(moment_identities(seen.moments, run.settings, is_only_look)),
      source_(source),
      groups_(sums.layout().groups()) {}

bool Evidence::is_weighted() const {
  return look.draws_by_weight < 0.999 * static_cast<double>(look.kept_draws);
}

// When a few draws hold the weight, batch errors collapse and would pass for fast mixing.
double Evidence::mixing_ess() const {
  const double ess = look.moments.parameters[look.slowest].mixing_ess;
  return is_weighted() ? std::min(ess, look.draws_by_weight) : ess;
}

const ChainSample& Evidence::sample() {
  if (!sample_) {
    sample_ = sample_chains(source_, look.lengths, look.first_kept_draw, rough_sampling(spec));
  }
  return *sample_;
}

const Marginals& Evidence::marginals() {
  if (!marginals_) {
    marginals_ = marginals_of(sample(), spec.dimension);
  }
  return *marginals_;
}

const FramedSample& Evidence::framed() {
  if (!framed_) {
    framed_.emplace(sample_chains(source_, look.lengths, look.first_kept_draw, fine_sampling(spec)),
                    frame, groups_);
  }
  return *framed_;
}

const Suspects& Evidence::suspects() {
  if (!suspects_) {
    suspects_ = suspects_of(framed());
  }
  return *suspects_;
}

const std::optional<WorstPair>& Evidence::pair() {
  if (!pair_) {
    pair_.emplace(worst_pair(framed(), frame));
  }
  return *pair_;
}

const Identities& Evidence::shape_faults() {
  if (shape_faults_) {
    return *shape_faults_;
  }
  const double unit = 1 / std::sqrt(target_ess());
  const auto tests = static_cast<double>(2 * spec.dimension);
  const Shapes shapes = shapes_of(framed());
  Identities all;
  for (std::size_t j = 0; j < spec.dimension; ++j) {
    const ParameterShape& of = shapes.parameters[j];
    all.push_back(held_to(Kind::skew, j, of.skew, 3 * unit, 2 * tests));
    all.push_back(held_to(Kind::peak, j, of.peak, 3 * unit, 2 * tests));
    for (const auto& [kind, tail] :
         {std::pair(Kind::lower_tail, of.lower_tail), std::pair(Kind::upper_tail, of.upper_tail)}) {
      if (tail.value < 0) {
        all.push_back(held_to(kind, j, tail, 7 * unit, tests));
        // A tail that is not reached may as well not exist, as beyond a bound.
        all.back().sure = 1e300;
      }
    }
  }
  if (spec.dimension > 1) {
    all.push_back(held_to(Kind::skew, Identity::pooled, shapes.pooled_skew, unit, 8));
    all.push_back(held_to(Kind::peak, Identity::pooled, shapes.pooled_peak, unit, 8));
  }
  return shape_faults_.emplace(failing(std::move(all)));
}

const Identities& Evidence::combination_faults() {
  if (combination_faults_ || spec.dimension == 1) {
    return combination_faults_ ? *combination_faults_ : combination_faults_.emplace();
  }
  const double unit = 1 / std::sqrt(target_ess());
  constexpr double tests = 5;
  // With few draws for each dimension the search finds only part of a wide direction, and so only
  // part of its error.
  const double share_found =
      std::max(1 - (4 * static_cast<double>(spec.dimension) / framed().effective_draws()), 2.0 / 3);
  Identities all;
  for (const Suspect::Kind kind : {Suspect::narrow, Suspect::wide, Suspect::broad}) {
    const Estimate& error = suspects()[kind].variance_identity;
    Identity& identity = all.emplace_back(
        held_to(Kind::combination_variance, kind, error, 3 * std::numbers::sqrt2 * unit, tests));
    // Draws that are too wide are that much noisier, which must not excuse them.
    if (error.value > 0) {
      identity.allowance =
          share_found * std::max(identity.tolerance, identity.allowance / (1 + error.value));
    }
  }
  for (const Suspect::Kind kind : {Suspect::shifted, Suspect::broad}) {
    all.push_back(
        held_to(Kind::combination_mean, kind, suspects()[kind].mean_identity, 3 * unit, tests));
  }
  if (pair()) {
    all.push_back(held_to(Kind::pair, 0, pair()->error, 3 * unit, 4 * pair()->search));
  }
  if (const Estimate square = mean_square_covariance_error(framed()); square.value > 0) {
    all.push_back(held_to(Kind::covariances, Identity::pooled, square, 18 * unit * unit, tests));
  }
  return combination_faults_.emplace(failing(std::move(all)));
}

Identities Evidence::known_faults() const {
  Identities all = moments;
  for (const auto* list : {&shape_faults_, &combination_faults_}) {
    if (*list) {
      all.insert(all.end(), (*list)->begin(), (*list)->end());
    }
  }
  return failing(std::move(all));
}

}  // namespace ksdmon::core
