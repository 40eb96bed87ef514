#include "core/verdict/cause.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <tuple>
#include <utility>

namespace ksdmon::core {
namespace {

using Standing = Misfit::Standing;
using Telling = Misfit::Telling;

Misfit::Origin origin_of(const Witness& witness) {
  constexpr double most = 0.6;
  if (witness.of_target > most && std::abs(witness.of_draws) < 1 - most) {
    return Misfit::Origin::lost;
  }
  const bool is_spurious = witness.of_draws > most && std::abs(witness.of_target) < 1 - most &&
                           witness.linearity > threshold::true_kind_linearity;
  return is_spurious ? Misfit::Origin::spurious : Misfit::Origin::unclear;
}

// A wrong mean or variance breaks the identities of a curved target's shape too, and the reverse.
// But draws that lack the target's shape, or have one of their own, are wrong in that respect.
Telling telling_of(const Witness& witness, Misfit::Origin origin) {
  if (witness.aspect == Aspect::mean) {
    return Telling::vaguely;
  }
  if (witness.aspect == Aspect::variance || witness.aspect == Aspect::correlation) {
    return witness.linearity > threshold::true_kind_linearity ? Telling::truly : Telling::perhaps;
  }
  if (origin == Misfit::Origin::unclear) {
    return Telling::vaguely;
  }
  const bool is_mixed_up = witness.drives_itself && (witness.aspect != Aspect::radial ||
                                                     witness.sign == 0 || witness.is_conditional);
  return is_mixed_up || witness.is_unreached_tail() ? Telling::perhaps : Telling::truly;
}

double weight_of(const Witness& witness) {
  namespace weight = threshold::weight_as_cause;
  const bool is_unnamed = witness.subject.is_many() && witness.other.is_many();
  double product = 1;
  for (const auto& [applies, factor] : {
           std::pair(witness.is_rotated, weight::rotated),
           std::pair(witness.is_tail(), weight::tail),
           std::pair(witness.subject.parameter && witness.other.parameter, weight::named_pair),
           std::pair(is_unnamed && witness.aspect >= Aspect::correlation, weight::unnamed_pairs),
           std::pair(witness.aspect == Aspect::joint_tails, weight::joint_tails),
           std::pair(witness.aspect == Aspect::variance, witness.is_rotated
                                                             ? weight::combinations_variance
                                                             : weight::whitened_variance),
       }) {
    product *= applies ? factor : 1;
  }
  return product;
}

// Draws that have lost a dependence also fail the identities of shapes that they have right.
void prefer_lost_dependence(std::vector<Misfit>& all) {
  const auto is_lost = [](const Misfit& misfit) {
    return misfit.origin == Misfit::Origin::lost && misfit.telling == Telling::truly;
  };
  // Independent shapes look like a dependence once they are rotated.
  bool of_any = false;
  bool of_parameters = false;
  for (const Misfit& misfit : all) {
    if (is_lost(misfit) && misfit.standing >= Standing::likely && misfit.aspect == Aspect::bend) {
      of_any = true;
      of_parameters = of_parameters || misfit.subject.parameter || misfit.other.parameter;
    }
  }
  for (Misfit& misfit : all) {
    const bool is_shape = misfit.aspect >= Aspect::skew && misfit.aspect < Aspect::radial;
    if (is_shape && is_lost(misfit) && (misfit.subject.loadings.empty() ? of_parameters : of_any)) {
      misfit.telling = Telling::perhaps;
    }
  }
}

// Where all variances are wrong, so is that of every combination.
void prefer_average_variance(std::vector<Misfit>& all, const Misfit& average) {
  for (Misfit& misfit : all) {
    if (!misfit.is_moment && misfit.aspect == Aspect::variance) {
      const bool is_shared = average.standing >= Standing::likely && average.sign == misfit.sign;
      misfit.is_average = is_shared && !misfit.subject.parameter;
      const bool is_alike =
          is_shared && misfit.estimate.value < 2 * std::abs(average.estimate.value);
      misfit.telling = is_alike ? Telling::vaguely : misfit.telling;
    }
  }
}

// The worst of several like errors is the worst partly by chance, so their sizes are drawn
// together.
void shrink_sizes(std::vector<Misfit>& all, Aspect aspect, double sign) {
  const auto is_like = [&](const Misfit& misfit) {
    return misfit.size && !misfit.is_average && misfit.aspect == aspect &&
           *misfit.size * sign > misfit.tolerance;
  };
  const auto count = static_cast<double>(std::ranges::count_if(all, is_like));
  double mean = 0;
  for (const Misfit& misfit : all) {
    mean += is_like(misfit) ? *misfit.size / count : 0;
  }
  for (Misfit& misfit : all) {
    if (is_like(misfit)) {
      const double by_chance = std::sqrt(2 * std::log(count)) * misfit.estimate.error / 2;
      *misfit.size -= std::clamp(*misfit.size - mean, -by_chance, by_chance);
    }
  }
}

// Noise hides how linear the scores are. Unless a witness shows otherwise, they are taken to be.
void size_despite_noise(Evidence& evidence, std::vector<Misfit>& all) {
  const bool is_curved = std::ranges::any_of(all, [](const Misfit& misfit) {
    return misfit.standing >= Standing::likely && misfit.origin == Misfit::Origin::lost &&
           misfit.aspect > Aspect::variance && misfit.aspect != Aspect::correlation;
  });
  const std::vector<MatchedError> errors = matched_errors(evidence.sample());
  for (Misfit& misfit : all) {
    if (misfit.is_moment && !errors.empty() && !misfit.is_average) {
      const MatchedError& of = errors[*misfit.subject.parameter];
      const bool is_mean = misfit.aspect == Aspect::mean;
      const double size = is_mean ? of.mean : of.variance;
      const bool agrees = size * misfit.sign > misfit.tolerance;
      misfit.telling = agrees ? Telling::truly : Telling::vaguely;
      misfit.is_manifold = !is_mean && std::min(size, misfit.estimate.value) > 2;
      misfit.harm = std::max(misfit.harm, harm_of(misfit.aspect, size));
      misfit.size = agrees && !is_curved ? std::optional(size) : std::nullopt;
    }
  }
}

}  // namespace

// Twice a variance is as bad as half of it.
double harm_of(Aspect aspect, double size) {
  if (aspect == Aspect::correlation) {
    return std::log1p(std::min(std::abs(size), 1.0));
  }
  return aspect == Aspect::variance
             ? std::abs(std::log1p(std::max(size, -0.99))) / std::numbers::sqrt2
             : std::log1p(std::abs(size));
}

Misfit as_cause(const Witness& witness) {
  // An error in the shape of many coordinates counts for more than one's, but not as their sum.
  const double per_coordinate =
      std::pow(witness.width, witness.aspect == Aspect::variance ? 0.5 : 0.25);
  const double size = std::max(witness.mean.value - witness.mean.error, 0.0) / per_coordinate;
  const Misfit::Origin origin = origin_of(witness);
  return {.aspect = witness.aspect,
          .subject = witness.subject,
          .other = witness.other,
          .sign = witness.sign,
          .estimate = witness.mean,
          .origin = origin,
          .telling = telling_of(witness, origin),
          .harm = weight_of(witness) * harm_of(witness.aspect, witness.sign < 0 ? -size : size),
          .is_conditional = witness.is_conditional};
}

void rank_causes(Evidence& evidence, std::vector<Misfit>& all) {
  prefer_lost_dependence(all);
  prefer_average_variance(all, evidence.moment_misfits().back());
  if (evidence.spec.settings.has_noisy_scores() && !all.empty()) {
    size_despite_noise(evidence, all);
  }
  for (const double sign : {-1, 1}) {
    shrink_sizes(all, Aspect::mean, sign);
    shrink_sizes(all, Aspect::variance, sign);
  }
  std::ranges::sort(all, std::greater<>(), [](const Misfit& misfit) {
    const bool is_clear = misfit.standing >= Standing::likely ||
                          std::abs(misfit.estimate.value) > 5 * misfit.estimate.error;
    return std::tuple(
        is_clear, misfit.telling != Telling::vaguely,
        misfit.harm *
            (misfit.telling == Telling::truly ? 1 : threshold::weight_as_cause::doubtful));
  });
}

}  // namespace ksdmon::core
