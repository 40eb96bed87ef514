// The warnings in words: the cause, then what to do.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <ksdmon/settings.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "core/statistics/agreement.h"
#include "core/statistics/broken_chains.h"
#include "core/statistics/funnel.h"
#include "core/statistics/heavy_tails.h"
#include "core/wording/names.h"

namespace ksdmon::core::say {

inline std::string negated_scores() {
  return "the scores point away from the draws' centre, so their sign is probably wrong; send the "
         "gradient of the log density, not of the potential energy or loss";
}

inline std::string missing(const RunSpec& spec, const Indices& found) {
  return fmt::format("{} {} sent no draws; a verdict needs all {} declared chains", chains(found),
                     found.size() == 1 ? "has" : "have", spec.chains);
}

inline std::string stuck(const RunSpec& /*spec*/, const Indices& found) {
  return fmt::format(
      "{} {} not moved in the latest half of the draws; try a smaller step or another starting "
      "point",
      chains(found), found.size() == 1 ? "has" : "have");
}

inline std::string copied(const RunSpec& /*spec*/, const std::vector<CopiedChain>& found) {
  std::vector<std::string> copies(found.size());
  std::ranges::transform(found, copies.begin(), [](const CopiedChain& chain) {
    return fmt::format("chain {} repeats chain {}", chain.copy, chain.original);
  });
  return listing(copies) + "; send each chain once, and give each its own random seed";
}

inline std::string constant(const RunSpec& spec, const Indices& found) {
  return fmt::format(
      "{} {} constant while other parameters move; leave out what is fixed, or if rounding is the "
      "cause, write more digits",
      names(spec, found), found.size() == 1 ? "is" : "are");
}

inline std::string rounded(const RunSpec& spec, const Indices& found) {
  return fmt::format(
      "the draws of {} are rounded to a few values, so they no longer match their scores and a "
      "bias cannot be told; write more digits, or centre the parameter near 0",
      names(spec, found));
}

inline std::string unscored(const RunSpec& spec, const Indices& found) {
  return fmt::format(
      "every score of {} is 0, which fits no unbounded target; send the gradient of the log "
      "density at each draw",
      names(spec, found));
}

inline std::string modes(const RunSpec& spec, const Disagreement& found) {
  std::vector<std::string> groups(found.modes.size());
  std::ranges::transform(found.modes, groups.begin(), chains);
  return fmt::format(
      "the chains are in {} different modes ({}), furthest apart in {}; if the model has "
      "interchangeable components, as a mixture does, this is label switching: order them; "
      "otherwise these draws cannot tell the modes' weights",
      groups.size(), fmt::join(groups, "; "), parameter_name(spec, found.parameter));
}

inline std::string apart(const RunSpec& spec, const Disagreement& found) {
  return fmt::format(
      "the chains disagree about {}: their means spread {:.2g} times as widely as one chain's "
      "draws; they mix slowly, or are in different modes",
      parameter_name(spec, found.parameter), std::min(found.ratio, 99.0));
}

inline std::string odd_chain(const RunSpec& spec, const OddChain& found) {
  return fmt::format(
      "the chains disagree about the spread of {}: its standard deviation in chain {} is {:.2g} "
      "times that in the {}; check that chain's step size and adaptation",
      parameter_name(spec, found.parameter), found.chain, found.ratio,
      spec.chains == 2 ? "other" : "others");
}

inline std::string funnel(const RunSpec& spec, const Funnel& found) {
  const std::string scale = parameter_name(spec, found.scale);
  return fmt::format(
      "there is a funnel in {}: it sets the scale of {}, and the sampler {} in the narrow end; "
      "write {} in the non-centred form, as that scale times standard normals (or centred, if that "
      "is how the model has {} now)",
      scale, names(spec, found.governed), found.divergent_share > 0 ? "diverges" : "is slow",
      found.governed.size() == 1 ? "it" : "them", found.governed.size() == 1 ? "it" : "them");
}

inline std::string bounded(const RunSpec& spec, const Indices& found) {
  return fmt::format(
      "the draws of {} pile up against an edge, where the KSD does not hold; they were probably "
      "sent constrained: send unconstrained draws (the log of a scale, the logit of a probability) "
      "with their scores",
      names(spec, found));
}

inline std::string heavy_tails(const RunSpec& spec, const HeavyTails& found) {
  const Diffusion diffusion = spec.settings.diffusion;
  return fmt::format(
      "the tails of {} look heavy: the diffusion pulls far draws back too weakly, so the KSD may "
      "miss outliers and wrong moments; {}{}",
      found.parameter ? parameter_name(spec, *found.parameter) : "the target",
      diffusion == Diffusion::supplied ? "supply one that grows like |x|^2, or " : "",
      diffusion == Diffusion::student_t ? "lower `diffusion_nu`" : "use `diffusion = student-t`");
}

inline std::string divergences(std::uint64_t divergent, std::uint64_t draws, bool in_funnel) {
  return fmt::format(
      "{} of {} draws {} divergent{}", divergent, draws, divergent == 1 ? "is" : "are",
      in_funnel ? ", as is usual in a funnel"
                : ": the sampler may be missing a narrow region, which the KSD cannot see");
}

inline std::string later_draws(std::uint64_t judged, const std::string& finding) {
  return fmt::format(
      "the verdict covers the first {} draws of each chain, and later ones belie it: {}; do not "
      "rely on it before you know why: judge all the draws with `whole`, or a new run with a "
      "larger `min_draws`",
      judged, finding);
}

inline std::string excursion(const RunSpec& spec, std::size_t parameter) {
  return fmt::format("they reach values of {} far from all before, perhaps another mode",
                     parameter_name(spec, parameter));
}

inline std::string later_draws_fit() { return "the latest half fits the target"; }

}  // namespace ksdmon::core::say
