#include "core/wording/modes.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "core/wording/names.h"

namespace ksdmon::core::say {
namespace {

// "mu near 3.2, and tau spread by 0.1". A mean has the digits that its spread supports.
std::string place_of(const RunSpec& spec, const FoundMode& mode) {
  std::vector<std::string> parts;
  for (const FoundMode::Trait& trait : mode.traits) {
    const double step = std::pow(10, std::floor(std::log10((trait.deviation / 2) + 1e-300)));
    parts.push_back(trait.is_spread
                        ? fmt::format("{} with an sd of {:.2g}",
                                      parameter_name(spec, trait.parameter), trait.deviation)
                        : fmt::format("{} near {:.12g}", parameter_name(spec, trait.parameter),
                                      (std::round(trait.mean / step) * step) + 0.0));
  }
  return listing(parts);
}

std::string percent_of(double share) {
  if (share < 0.001 || share > 0.999) {
    return share < 0.5 ? "under 0.1%" : "over 99.9%";
  }
  return fmt::format("{:.{}f}%", 100 * share, share < 0.02 || share > 0.98 ? 1 : 0);
}

std::string first_few(const std::vector<std::string>& items) {
  const std::size_t shown = std::min<std::size_t>(items.size(), 3);
  const std::string text = fmt::format(
      "{}", fmt::join(items.begin(), items.begin() + static_cast<std::ptrdiff_t>(shown), "; "));
  return shown == items.size() ? text : fmt::format("{}; and {} more", text, items.size() - shown);
}

std::string shares_and_masses(const RunSpec& spec, const Modes& modes) {
  std::vector<FoundMode> all = modes.all;
  std::ranges::sort(all, std::greater<>(), [](const FoundMode& mode) {
    return std::abs(mode.share.value - mode.mass->value) + (1e-6 * mode.share.value);
  });
  std::vector<std::string> parts(all.size());
  std::ranges::transform(all, parts.begin(), [&](const FoundMode& mode) {
    return fmt::format("the one with {} has {} of the draws and {} of the mass",
                       place_of(spec, mode), percent_of(mode.share.value),
                       percent_of(mode.mass->value));
  });
  return first_few(parts);
}

}  // namespace

std::vector<Mode> mode_rows(const RunSpec& spec, const Modes& modes) {
  std::vector<Mode> rows;
  for (const FoundMode& mode : modes.all) {
    Mode& row = rows.emplace_back(Mode{place_of(spec, mode), mode.share.value});
    if (mode.mass) {
      row.mass = mode.mass->value;
      row.mass_se = mode.mass->error;
    }
  }
  return rows;
}

std::string wrong_shares(const RunSpec& spec, const Modes& modes) {
  return fmt::format("the target's {} modes are drawn in wrong shares: {}", modes.all.size(),
                     shares_and_masses(spec, modes));
}

std::string unchecked_weights(const RunSpec& spec, const Modes& modes) {
  std::vector<std::string> parts(modes.all.size());
  std::ranges::transform(modes.all, parts.begin(), [&](const FoundMode& mode) {
    return fmt::format("{} with {}", percent_of(mode.share.value), place_of(spec, mode));
  });
  const char* advice = "their masses are too uncertain; send more draws of each";
  if (spec.settings.conditional_scores) {
    advice = "they follow the discrete variables, which have no scores";
  } else if (modes.weighing == Modes::Weighing::no_log_density) {
    advice = "scores cannot tell them; send each draw's log density";
  } else if (modes.weighing == Modes::Weighing::some_unknown) {
    advice = "some draws have no finite log density, and every kept draw needs one";
  } else if (modes.weighing == Modes::Weighing::misfit) {
    advice = "the draws are wrong within the modes";
  } else if (modes.weighing == Modes::Weighing::contradicted) {
    advice =
        "the log densities are not those that the scores describe; send them on the unconstrained "
        "scale, with the prior and the Jacobian";
  }
  return fmt::format("the draws lie in {} separate modes ({}), whose weights are unchecked: {}",
                     parts.size(), first_few(parts), advice);
}

std::string modes_mended(const RunSpec& spec, const Modes& modes) {
  return fmt::format("each of {} modes is given its mass in place of its share: {}",
                     modes.all.size(), shares_and_masses(spec, modes));
}

std::string shares_kept(const RunSpec& spec, const Modes& modes) {
  return "each mode keeps its share, since " + unchecked_weights(spec, modes);
}

std::string log_evidence_note(const Modes& modes) {
  if (modes.log_evidence) {
    return "it is the log marginal likelihood only if the log density keeps every constant. Stan "
           "drops those of ~ statements, and PyMC those of ordered transforms and of some LKJ "
           "priors";
  }
  if (modes.weighing == Modes::Weighing::some_unknown) {
    return "not given, since some of the kept draws have no finite log density";
  }
  if (modes.weighing == Modes::Weighing::contradicted) {
    return "not given, since the log densities are not those that the scores describe; they may "
           "lack a term such as the Jacobian";
  }
  return "not given, since the estimate is too uncertain: the target is too far from a Gaussian "
         "for this many draws";
}

std::string modes_that_matter(const RunSpec& spec, const Modes& modes) {
  constexpr double negligible = 0.01;
  std::vector<FoundMode> all = modes.all;
  std::ranges::sort(all, std::greater<>(), [](const FoundMode& mode) { return mode.mass->value; });
  const double even = 1 / static_cast<double>(all.size());
  const bool are_equal = std::ranges::all_of(all, [&](const FoundMode& mode) {
    return std::abs(mode.mass->value - even) < (3 * mode.mass->error) + (0.02 * even);
  });
  std::vector<std::string> parts(all.size());
  std::ranges::transform(all, parts.begin(), [&](const FoundMode& mode) {
    const std::string place =
        (mode.chains.empty() ? "" : chains(mode.chains) + ", with ") + place_of(spec, mode);
    return are_equal ? place
                     : fmt::format("{}: {} of the mass", place, percent_of(mode.mass->value));
  });
  const char* advice =
      "`summary` gives each its mass, and a sampler that crosses between them, such as a tempered "
      "one, can converge";
  if (are_equal) {
    advice =
        "their masses are equal, as those of mirror images are; if the model has interchangeable "
        "components or signs, order or fix them";
  } else if (all.front().mass->value - (2 * all.front().mass->error) > 1 - negligible) {
    advice = "only the first matters, so start every chain there";
  }
  return fmt::format("the chains are in {} different modes ({}); {}", all.size(), first_few(parts),
                     advice);
}

}  // namespace ksdmon::core::say
