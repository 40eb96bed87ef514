#include "core/verdict/misfits.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <tuple>

namespace ksdmon::core {
namespace {

using Standing = Misfit::Standing;
using Telling = Misfit::Telling;
namespace tolerance = threshold::per_root_ess;

// The identity's terms may belie its error: by rare spikes, by one half of the run alone failing,
// or by fading like a transient.
bool is_sure(const Misfit& misfit, const TestedMean& terms, double errors, bool may_fade) {
  const double sign = std::copysign(1.0, misfit.estimate.value);
  const double early = sign * terms.early;
  const double late = sign * terms.late;
  const bool fades = late < threshold::fading_share * early && early - late > 4 * terms.error;
  return misfit.excess() - (threshold::unseen_margin * terms.unseen / misfit.estimate.error) >
             errors &&
         std::min(early, late) > misfit.tolerance / 2 && !(may_fade && fades);
}

Standing standing_of(const Misfit& misfit, bool is_suspected) {
  if (!is_suspected) {
    return Standing::passes;
  }
  return misfit.excess() > 2 ? Standing::likely : Standing::suspected;
}

// Twice a variance is as bad as half of it.
double harm_of(Aspect aspect, double size) {
  if (aspect == Aspect::correlation) {
    return std::log1p(std::min(std::abs(size), 1.0));
  }
  return aspect == Aspect::variance
             ? std::abs(std::log1p(std::max(size, -0.99))) / std::numbers::sqrt2
             : std::log1p(std::abs(size));
}

// `own` is the part of the identity that is not due to a wrong mean.
Misfit moment_misfit(Aspect aspect, const Estimate& identity, double own, double allowed,
                     double linearity, double limit) {
  Misfit misfit{
      .aspect = aspect,
      .sign = std::copysign(1.0, own),
      .estimate = identity,
      .tolerance = allowed,
      .telling = linearity > threshold::true_kind_linearity ? Telling::truly : Telling::perhaps,
      .harm = harm_of(aspect, own) *
              std::max(1 - (1.5 * identity.error / (std::abs(own) + 1e-300)), 0.0),
      .is_moment = true};
  misfit.standing =
      standing_of(misfit, std::abs(identity.value) > std::max(allowed, limit * identity.error));
  misfit.telling = std::abs(own) > allowed ? misfit.telling : Telling::vaguely;
  if (linearity > threshold::true_size_linearity) {
    misfit.size = own;
  }
  return misfit;
}

Misfit average_misfit(const Moments& moments, double unit, double limit) {
  const std::vector<ParameterMoments>& all = moments.parameters;
  double own = 0;
  double linearity = 0;
  for (const ParameterMoments& of : all) {
    own += std::max(of.variance_excess, -1.0) / static_cast<double>(all.size());
    linearity += of.linearity / static_cast<double>(all.size());
  }
  Misfit misfit = moment_misfit(Aspect::variance, moments.pooled_variance, own,
                                tolerance::average_variance * unit, linearity, limit);
  const auto worst = std::ranges::max_element(
      all, {}, [&](const ParameterMoments& of) { return of.variance_excess * own; });
  misfit.subject.parameter = static_cast<std::size_t>(worst - all.begin());
  misfit.is_average = all.size() > 1;
  misfit.average_size = misfit.size;
  // The worst of many is the worst partly by chance.
  const double beyond =
      std::max(std::abs(worst->variance_excess - own) -
                   (std::sqrt(2 * std::log(all.size())) * worst->variance_identity.error),
               0.0);
  misfit.size = misfit.size && worst->linearity > threshold::true_size_linearity
                    ? std::optional(own + std::copysign(beyond, own))
                    : std::nullopt;
  // A fault that all parameters share is told as such, though chance makes one look worse.
  misfit.harm = all.size() > 1 ? 1.6 * harm_of(Aspect::variance, own) : 0;
  return misfit;
}

void confirm(Evidence& evidence, std::vector<Misfit>& all, double errors) {
  constexpr int most_tried = 6;
  std::vector<Misfit*> surest;
  for (Misfit& misfit : all) {
    if (misfit.excess() > errors) {
      surest.push_back(&misfit);
    }
  }
  std::ranges::stable_sort(surest, std::greater<>(), &Misfit::excess);
  for (int k = 0;
       k < std::min<int>(most_tried, std::ssize(surest)) && !evidence.sample().is_empty(); ++k) {
    Misfit& misfit = *surest[k];
    const std::size_t j = *misfit.subject.parameter;
    const Terms terms =
        misfit.aspect == Aspect::mean
            ? evidence.framed().mean_terms(j)
            : evidence.framed().variance_terms(misfit.is_average ? std::nullopt : std::optional(j));
    if (is_sure(misfit, evidence.sample().mean_of(terms), errors, evidence.order != Order::none)) {
      misfit.standing = Standing::sure;
    }
  }
}

Misfit::Origin origin_of(const Witness& witness) {
  constexpr double most = 0.6;
  if (witness.of_target > most && std::abs(witness.of_draws) < 1 - most) {
    return Misfit::Origin::lost;
  }
  const bool is_spurious = witness.of_draws > most && std::abs(witness.of_target) < 1 - most &&
                           witness.linearity > threshold::true_kind_linearity;
  return is_spurious ? Misfit::Origin::spurious : Misfit::Origin::unclear;
}

bool is_unreached_tail(const Witness& witness) {
  return (witness.aspect == Aspect::lower_tail || witness.aspect == Aspect::upper_tail) &&
         witness.sign <= 0;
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
  return is_mixed_up || is_unreached_tail(witness) ? Telling::perhaps : Telling::truly;
}

// Of faults that are the same, the plainer words come first.
double plainness_of(const Witness& witness) {
  const bool is_tail = witness.aspect == Aspect::lower_tail || witness.aspect == Aspect::upper_tail;
  const bool is_pair = witness.subject.parameter && witness.other.parameter;
  const bool is_unnamed = witness.subject.is_many() && witness.other.is_many();
  const bool is_dependence = witness.aspect >= Aspect::correlation;
  return (witness.is_rotated ? 0.55 : 1) * (is_tail ? 0.5 : 1) * (is_pair ? 1.3 : 1) *
         (is_unnamed && is_dependence ? 0.6 : 1) *
         (witness.aspect == Aspect::joint_tails ? 0.7 : 1) *
         (witness.aspect == Aspect::variance ? (witness.is_rotated ? 1.3 : 0.7) : 1);
}

bool may_hide_relatives(const Evidence& evidence) {
  return (evidence.spec.chains == 1 || evidence.order == Order::none) &&
         !evidence.occasion.is_only_look &&
         static_cast<double>(evidence.look.kept_draws) <
             threshold::draws_to_show_relatives * evidence.target_ess();
}

Misfit misfit_of(const Witness& witness, Evidence& evidence) {
  const double scale = witness.aspect == Aspect::variance ? std::numbers::sqrt2 : 1;
  const double root_width = std::sqrt(witness.width);
  const TestedMean& mean = witness.mean;
  // An error in the shape of many coordinates counts for more than one's, but not as their sum.
  const double per_coordinate =
      witness.aspect == Aspect::variance ? root_width : std::sqrt(root_width);
  Misfit misfit{
      .aspect = witness.aspect,
      .subject = witness.subject,
      .other = witness.other,
      .sign = witness.sign,
      .estimate = mean,
      .tolerance = scale * (tolerance::witness_margin + root_width) * evidence.unit(),
      .origin = origin_of(witness),
      .harm = plainness_of(witness) *
              harm_of(witness.aspect, (witness.sign < 0 ? -1 : 1) *
                                          std::max(mean.value - mean.error, 0.0) / per_coordinate),
      .is_conditional = witness.is_conditional};
  misfit.telling = telling_of(witness, misfit.origin);
  const double errors = mean.value / mean.error;
  const threshold::Strictness& strict = evidence.strictness();
  misfit.standing = standing_of(
      misfit, (misfit.excess() > 0 && errors > strict.witness_beyond) ||
                  (misfit.excess() > -threshold::ruled_out && errors > strict.witness_near));
  // A tail's terms are skewed, so that too few draws there come with too small an error.
  if (mean.value > 0 && !is_unreached_tail(witness) &&
      is_sure(misfit, mean, may_hide_relatives(evidence) ? threshold::sure_early : threshold::sure,
              evidence.order == Order::short_chains)) {
    misfit.standing = Standing::sure;
  }
  return misfit;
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
      misfit.is_average = average.standing >= Standing::likely && average.sign == misfit.sign;
      const bool is_alike =
          misfit.is_average && misfit.estimate.value < 2 * std::abs(average.estimate.value);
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

// Rough scores and correlations make the average variance as noisy as one of fewer parameters. That
// of a single parameter is held no tighter than that of two.
double loosening_of(const Moments& moments) {
  constexpr double by_chance = 1.25;  // In a ratio of standard errors.
  const auto d = static_cast<double>(moments.parameters.size());
  double roughness = 0;
  double square_errors = 1e-300;
  for (const ParameterMoments& of : moments.parameters) {
    roughness += 1 / std::max(of.linearity * of.linearity, 0.1) / d;
    square_errors += std::pow(of.variance_identity.error / d, 2);
  }
  const double of_correlations =
      moments.pooled_variance.error / std::sqrt(square_errors) / by_chance;
  return std::clamp(roughness * std::max(of_correlations, 1.0), d == 1 ? std::numbers::sqrt2 : 1,
                    threshold::most_loosening);
}

}  // namespace

std::vector<Misfit> misfits_of_moments(Evidence& evidence) {
  const Moments& moments = evidence.moments();
  const double unit = evidence.unit();
  const double by_chance = chance_limit(static_cast<double>(2 * moments.parameters.size()));
  const double margin = evidence.strictness().moment_margin;
  std::vector<Misfit> all;
  for (std::size_t j = 0; j < moments.parameters.size(); ++j) {
    const ParameterMoments& of = moments.parameters[j];
    all.push_back(moment_misfit(Aspect::mean, of.mean_identity, of.mean_identity.value,
                                tolerance::mean * unit, of.linearity, by_chance + margin));
    all.push_back(moment_misfit(Aspect::variance, of.variance_identity,
                                std::max(of.variance_excess, -1.0), tolerance::variance * unit,
                                of.linearity, by_chance + margin));
    if (of.linearity > threshold::small_mean_linearity &&
        std::abs(of.mean_identity.value) < threshold::small_mean) {
      all[2 * j].size = of.deviation * of.mean_identity.value;
      all[2 * j].telling =
          all[2 * j].telling == Telling::vaguely ? Telling::vaguely : Telling::truly;
    }
    all.back().subject.parameter = all[all.size() - 2].subject.parameter = j;
  }
  all.push_back(average_misfit(moments, unit, std::max(2.5, chance_limit(1) + margin)));
  for (Misfit& misfit : all) {
    misfit.is_conditional = evidence.spec.dimension > 1 && !evidence.frame.undoes_correlations();
  }
  if (evidence.occasion.seeks_bias) {
    confirm(evidence, all, std::max(threshold::sure, by_chance));
  }
  return all;
}

std::vector<Misfit> ranked_misfits(Evidence& evidence) {
  std::vector<Misfit> all = evidence.moment_misfits();
  for (const Witness& witness : evidence.search().witnesses) {
    all.push_back(misfit_of(witness, evidence));
  }
  std::erase_if(all, [](const Misfit& misfit) { return misfit.standing == Standing::passes; });
  prefer_lost_dependence(all);
  prefer_average_variance(all, evidence.moment_misfits().back());
  if (evidence.spec.settings.noisy_scores && !all.empty()) {
    size_despite_noise(evidence, all);
  }
  for (const double sign : {-1, 1}) {
    shrink_sizes(all, Aspect::mean, sign);
    shrink_sizes(all, Aspect::variance, sign);
  }
  std::ranges::stable_sort(all, std::greater<>(), [](const Misfit& misfit) {
    const bool is_clear = misfit.standing >= Standing::likely ||
                          std::abs(misfit.estimate.value) > 5 * misfit.estimate.error;
    return std::tuple(is_clear, misfit.telling != Telling::vaguely,
                      misfit.harm / (misfit.telling == Telling::truly ? 1 : 2));
  });
  return all;
}

double resolution_of(const Moments& moments) {
  double largest = 0;
  for (const ParameterMoments& of : moments.parameters) {
    const Estimate& mean = of.mean_identity;
    largest = std::max(largest,
                       of.deviation * (std::abs(mean.value) + (threshold::ruled_out * mean.error)));
  }
  return std::min(largest, 1e9);
}

std::optional<Finding> least_precise(Evidence& evidence) {
  using Why = found::Imprecise::Why;
  const Moments& moments = evidence.moments();
  const std::vector<Misfit>& misfits = evidence.moment_misfits();
  std::optional<Finding> least;
  double worst = 1;
  // A plain error is a misfit's to report.
  const auto weigh = [&](const Misfit& misfit, double errors, double bound, found::Imprecise what) {
    const double reach = errors * misfit.estimate.error / (bound * evidence.unit());
    const double shortfall = reach + (std::abs(misfit.estimate.value) / (bound * evidence.unit()));
    const bool is_plain = misfit.standing != Standing::passes && (reach < 1 || misfit.excess() > 3);
    if (shortfall > worst && !is_plain) {
      worst = shortfall;
      least = Finding{std::move(what), shortfall * shortfall};
    }
  };
  for (std::size_t j = 0; j < moments.parameters.size(); ++j) {
    const ParameterMoments& of = moments.parameters[j];
    const Why otherwise = of.variance_noise > 1.5 ? Why::outliers : Why::few_draws;
    const Why why = of.linearity < threshold::true_kind_linearity ? Why::rough_scores : otherwise;
    weigh(misfits[2 * j], threshold::ruled_out, tolerance::resolved_mean / of.deviation,
          {Aspect::mean, {j}, why});
    weigh(misfits[(2 * j) + 1], threshold::ruled_out, tolerance::resolved_variance,
          {Aspect::variance, {j}, why});
    if (misfits[2 * j].standing == Standing::passes &&
        misfits[(2 * j) + 1].standing == Standing::passes) {
      weigh({.estimate = {0, of.square_error}}, 1, tolerance::square_error,
            {Aspect::variance, {j}, Why::outliers});
    }
  }
  if (!least) {
    weigh(misfits.back(), evidence.strictness().average_ruled_out,
          tolerance::resolved_average_variance * loosening_of(moments), {Aspect::variance});
  }
  return least;
}

bool seems_biased(const Moments& moments, double unit) {
  const auto is_far = [&](const Estimate& identity, double allowed) {
    return std::abs(identity.value) - (allowed * unit) > threshold::sure * identity.error;
  };
  return is_far(moments.pooled_variance, tolerance::average_variance) ||
         std::ranges::any_of(moments.parameters, [&](const ParameterMoments& of) {
           return is_far(of.mean_identity, tolerance::mean) ||
                  is_far(of.variance_identity, tolerance::variance);
         });
}

}  // namespace ksdmon::core
