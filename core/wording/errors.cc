#include "core/wording/errors.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "core/wording/names.h"

namespace ksdmon::core::say {
namespace {

using Origin = Misfit::Origin;

const char* by_sign(const Misfit& found, const char* above, const char* below, const char* mixed) {
  if (found.sign == 0) {
    return mixed;
  }
  return found.sign > 0 ? above : below;
}

std::string variance_fault(const Misfit& found, std::optional<double> size) {
  if (!size) {
    return by_sign(found, found.is_manifold ? "several times too large" : "too large", "too small",
                   "wrong");
  }
  if (*size >= 1.5) {
    return *size < 98 ? fmt::format("about {:.2g} times too large", *size + 1) : "far too large";
  }
  if (*size <= -0.95) {
    return "far too small";
  }
  // No more digits than the estimate has.
  const double step = std::abs(*size) < 0.2 ? 1 : 5;
  return fmt::format("about {:.0f}% too {}", step * std::round(100 * std::abs(*size) / step),
                     *size > 0 ? "large" : "small");
}

std::string both_of(const RunSpec& spec, const Subject& a, const Subject& b) {
  if (a.parameter && b.parameter) {
    return names(spec,
                 {std::min(*a.parameter, *b.parameter), std::max(*a.parameter, *b.parameter)});
  }
  if (a.is_many() && b.is_many()) {
    return "several pairs of parameters";
  }
  if (a.is_many() || b.is_many()) {
    return subject(spec, a.is_many() ? b : a) + " and other parameters";
  }
  return subject(spec, a) + " and " + subject(spec, b);
}

std::string wrong_moment(const RunSpec& spec, const Misfit& found) {
  const std::string name =
      subject(spec, found.subject) +
      (found.is_conditional && found.subject.parameter ? " (given the other parameters)" : "");
  if (found.aspect == Aspect::mean) {
    const char* way =
        found.subject.parameter ? by_sign(found, "too high", "too low", "off") : "off";
    return found.size ? fmt::format("the mean of {} is about {:.2g} standard deviations {}", name,
                                    std::abs(*found.size), way)
                      : fmt::format("the mean of {} is {}", name, way);
  }
  if (!found.subject.parameter) {
    return found.subject.is_many()
               ? fmt::format("the variances of many parameters are {}", variance_fault(found, {}))
               : fmt::format("{}{} varies too {}",
                             found.is_average ? "" : "the correlations are wrong: ", name,
                             found.sign > 0 ? "much" : "little");
  }
  const std::string own =
      fmt::format("the variance of {} is {}", name, variance_fault(found, found.size));
  return found.is_average ? fmt::format("{}, and the variances are {} on average", own,
                                        variance_fault(found, found.average_size))
                          : own;
}

std::string wrong_shape(const RunSpec& spec, const Misfit& found) {
  const std::string name = subject(spec, found.subject);
  // A combination has no left or right.
  const bool has_sides = found.subject.loadings.empty() && found.sign != 0;
  if (found.aspect == Aspect::skew) {
    return fmt::format("the skew of {} is wrong{}", name,
                       has_sides
                           ? fmt::format(": the draws reach further to the {} than the target does",
                                         found.sign > 0 ? "right" : "left")
                           : "");
  }
  if (found.aspect == Aspect::peak) {
    return fmt::format(
        "the shape of {} is wrong{}", name,
        by_sign(found, ": the draws have too sharp a peak and too heavy tails",
                ": the draws have too flat a peak and too light tails, or two humps", ""));
  }
  if (found.aspect == Aspect::radial) {
    return fmt::format("the parameters' joint spread is wrong: the draws have {}",
                       by_sign(found, "too heavy tails", "too light tails",
                               "the wrong distances from their centre"));
  }
  const char* side = found.aspect == Aspect::lower_tail ? "lower " : "upper ";
  return fmt::format("{} {}tail of {} is too {}", has_sides ? "the" : "a", has_sides ? side : "",
                     name, found.sign > 0 ? "heavy" : "light: it is not reached, or has a bound");
}

std::string wrong_dependence(const RunSpec& spec, const Misfit& found) {
  // Two directions may both lie close to one parameter.
  if (!found.subject.is_many() && subject(spec, found.subject) == subject(spec, found.other)) {
    return fmt::format("the shape of {} is wrong", subject(spec, found.subject));
  }
  const std::string pair = both_of(spec, found.subject, found.other);
  std::string how =
      "they are extreme together more often or less often than a correlation explains";
  if (found.aspect == Aspect::bend && found.subject.is_many() != found.other.is_many()) {
    how = found.other.is_many() ? subject(spec, found.subject) + " sets their spread"
                                : "they bend with " + subject(spec, found.other);
  } else if (found.aspect == Aspect::bend) {
    how = "one bends with the other, or sets its spread";
  }
  if (found.origin == Origin::lost) {
    return fmt::format(
        "the draws have lost the dependence between {}: in the target {}; so their means and "
        "variances may be far off too",
        pair, how);
  }
  return found.origin == Origin::spurious
             ? fmt::format("the draws have a dependence between {} that the target lacks: {}", pair,
                           how)
             : fmt::format("the dependence between {} is wrong, beyond their correlation", pair);
}

}  // namespace

std::string misfit(const RunSpec& spec, const Misfit& found) {
  switch (found.aspect) {
    case Aspect::mean:
    case Aspect::variance:
      return wrong_moment(spec, found);
    case Aspect::correlation:
      return fmt::format(found.subject.is_many() || found.other.is_many()
                             ? fmt::runtime("the correlations of {} are {}")
                             : fmt::runtime("the correlation of {} is {}"),
                         both_of(spec, found.subject, found.other),
                         by_sign(found, "too high", "too low", "wrong"));
    case Aspect::bend:
    case Aspect::joint_tails:
      return wrong_dependence(spec, found);
    default:
      return wrong_shape(spec, found);
  }
}

std::string doubt(const Misfit& found) {
  if (found.standing == Misfit::Standing::sure) {
    return "";
  }
  return std::abs(found.estimate.value) > 5 * found.estimate.error
             ? ", though not surely beyond its tolerance"
             : ", which may be chance";
}

std::string subject_of(const RunSpec& spec, const SizedError& error) {
  return error.other.is_many() ? subject(spec, error.subject)
                               : both_of(spec, error.subject, error.other);
}

std::string_view moment_of(Aspect aspect) {
  switch (aspect) {
    case Aspect::mean:
      return "mean";
    case Aspect::variance:
      return "variance";
    case Aspect::skew:
      return "skew";
    case Aspect::peak:
      return "peak";
    default:
      return "correlation";
  }
}

}  // namespace ksdmon::core::say
