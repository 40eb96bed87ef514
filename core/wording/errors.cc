#include "core/wording/errors.h"

#include <fmt/format.h>

#include <cmath>

namespace ksdmon::core::say {
namespace {

std::string variance_fault(double excess, bool sized) {
  if (!sized) {
    return excess > 0 ? "too large" : "too small";
  }
  if (excess >= 1.5) {
    return excess < 98 ? fmt::format("about {:.2g} times too large", excess + 1) : "far too large";
  }
  if (excess <= -0.95) {
    return "far too small";
  }
  // No more digits than the estimate has.
  const double step = std::abs(excess) < 0.2 ? 1 : 5;
  return fmt::format("about {:.0f}% too {}", step * std::round(100 * std::abs(excess) / step),
                     excess > 0 ? "large" : "small");
}

const char* side_of(const Identity& tail) {
  return tail.kind == Identity::Kind::lower_tail ? "lower" : "upper";
}

}  // namespace

std::string wrong_mean(const std::string& name, double error, bool sized) {
  const char* way = error > 0 ? "high" : "low";
  return sized ? fmt::format("the mean of {} is about {:.2g} standard deviations too {}", name,
                             std::abs(error), way)
               : fmt::format("the mean of {} is too {}", name, way);
}

std::string scores_do_not_follow(const std::string& name, bool point_outward) {
  return fmt::format(
      "the scores of {} {}", name,
      point_outward
          ? "point away from its draws' centre, so their sign is probably wrong"
          : "do not follow its draws; check that each score is the gradient at its own draw");
}

std::string wrong_variance(const std::string& name, double excess, bool sized) {
  return fmt::format("the variance of {} is {}", name, variance_fault(excess, sized));
}

std::string wrong_variances(const std::string& name, double excess, double average, bool sized) {
  return fmt::format("{}, and the variances are {} on average", wrong_variance(name, excess, sized),
                     variance_fault(average, sized));
}

std::string wrong(const Identity& identity, const std::string& subject) {
  const bool above = identity.estimate.value > 0;
  switch (identity.kind) {
    case Identity::Kind::skew:
      return fmt::format(
          "the skew of {} is wrong: the draws reach further to the {} than the target does",
          subject, above ? "right" : "left");
    case Identity::Kind::peak:
      return fmt::format("the shape of {} is wrong: the draws {}", subject,
                         above ? "have too sharp a peak and too heavy tails"
                               : "have too flat a peak and too light tails, or two humps");
    case Identity::Kind::lower_tail:
    case Identity::Kind::upper_tail:
      return fmt::format(
          "the {} tail of {} is not reached, or it has a bound there and should be sent "
          "unconstrained",
          side_of(identity), subject);
    case Identity::Kind::pair:
      return fmt::format("the correlation of {} is too {}", subject, above ? "high" : "low");
    case Identity::Kind::combination_mean:
      return fmt::format("the mean of {} is off", subject);
    case Identity::Kind::combination_variance:
      return fmt::format("the correlations are wrong: {} varies too {}", subject,
                         above ? "much" : "little");
    default:
      return "the correlations are wrong, for many pairs of parameters at once, as in a mean-field "
             "fit";
  }
}

std::string and_tail(const Identity& tail) {
  return fmt::format(
      ", and its {} tail is not reached (if it has a bound there, send it unconstrained)",
      side_of(tail));
}

std::string_view moment_of(Identity::Kind kind) {
  switch (kind) {
    case Identity::Kind::mean:
    case Identity::Kind::combination_mean:
      return "mean";
    case Identity::Kind::variance:
      return "variance";
    case Identity::Kind::skew:
      return "skew";
    case Identity::Kind::peak:
      return "peak";
    case Identity::Kind::lower_tail:
    case Identity::Kind::upper_tail:
      return "tail";
    default:
      return "correlation";
  }
}

}  // namespace ksdmon::core::say
