#include "core/verdict/misfits.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>

#include "core/verdict/cause.h"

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

bool may_hide_relatives(const Evidence& evidence) {
  return (evidence.spec.chains == 1 || evidence.order == Order::none) &&
         !evidence.occasion.is_only_look &&
         static_cast<double>(evidence.look.kept_draws) <
             threshold::draws_to_show_relatives * evidence.target_ess();
}

Standing standing_of(const Misfit& misfit, bool is_suspected) {
  if (!is_suspected) {
    return Standing::passes;
  }
  return misfit.excess() > 2 ? Standing::likely : Standing::suspected;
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
  misfit.harm =
      all.size() > 1 ? threshold::weight_as_cause::average * harm_of(Aspect::variance, own) : 0;
  return misfit;
}

void confirm(Evidence& evidence, std::vector<Misfit>& all, double errors) {
  constexpr std::size_t most_tried = 6;
  std::vector<Misfit*> surest;
  for (Misfit& misfit : all) {
    if (misfit.excess() > errors) {
      surest.push_back(&misfit);
    }
  }
  std::ranges::sort(surest, std::greater<>(), &Misfit::excess);
  for (std::size_t k = 0; k < std::min(most_tried, surest.size()) && !evidence.sample().is_empty();
       ++k) {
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

Misfit misfit_of(const Witness& witness, Evidence& evidence) {
  const double scale = witness.aspect == Aspect::variance ? std::numbers::sqrt2 : 1;
  const TestedMean& mean = witness.mean;
  Misfit misfit = as_cause(witness);
  misfit.tolerance =
      scale * (tolerance::witness_margin + std::sqrt(witness.width)) * evidence.unit();
  const double errors = mean.value / mean.error;
  const threshold::Strictness& strict = evidence.strictness();
  misfit.standing = standing_of(
      misfit, (misfit.excess() > 0 && errors > strict.witness_beyond) ||
                  (misfit.excess() > -threshold::ruled_out && errors > strict.witness_near));
  // A tail's terms are skewed, so that too few draws there come with too small an error.
  if (mean.value > 0 && !witness.is_unreached_tail() &&
      is_sure(misfit, mean, may_hide_relatives(evidence) ? threshold::sure_early : threshold::sure,
              evidence.order == Order::short_chains)) {
    misfit.standing = Standing::sure;
  }
  return misfit;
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
    if (has_true_small_mean(of)) {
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
    const bool is_early = may_hide_relatives(evidence) && evidence.may_be_shuffled();
    confirm(evidence, all,
            std::max(is_early ? threshold::moment_sure_early : threshold::sure, by_chance));
  }
  return all;
}

std::vector<Misfit> ranked_misfits(Evidence& evidence) {
  std::vector<Misfit> all = evidence.moment_misfits();
  for (const Witness& witness : evidence.search().witnesses) {
    all.push_back(misfit_of(witness, evidence));
  }
  std::erase_if(all, [](const Misfit& misfit) { return misfit.standing == Standing::passes; });
  rank_causes(evidence, all);
  return all;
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
