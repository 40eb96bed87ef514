#include "client/views/figures.h"

#include <fmt/format.h>
#include <ksdmon/names.h>

#include <algorithm>
#include <cmath>

namespace ksdmon {
namespace {

int power_of(double size) { return static_cast<int>(std::floor(std::log10(size))); }

}  // namespace

std::string format_count(std::uint64_t count) { return fmt::to_string(fmt::group_digits(count)); }

std::string format_count(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", format_count(count), noun, count == 1 ? "" : "s");
}

std::string format_ksd(std::optional<double> ksd) {
  return ksd ? fmt::format("{:.4g}", *ksd) : "-";
}

std::string format_ess(std::optional<double> ess) {
  if (!ess) {
    return "-";
  }
  // Rounded down, so that 399.6 does not seem to have reached 400.
  return *ess >= 10 && *ess < 1e12 ? format_count(static_cast<std::uint64_t>(*ess))
                                   : fmt::format("{:.2g}", *ess);
}

std::string format_r_hat(std::optional<double> r_hat) {
  if (!r_hat) {
    return "-";
  }
  return *r_hat < 1000 ? fmt::format("{:.3f}", *r_hat) : fmt::format("{:.2g}", *r_hat);
}

std::string format_share(std::optional<double> share) {
  if (!share) {
    return "-";
  }
  return *share < 0.001 ? "< 0.1%" : fmt::format("{:.1f}%", 100 * *share);
}

std::string format_amount(std::string_view moment, std::optional<double> amount) {
  if (!amount || moment == "mixing") {
    return format_ess(amount);
  }
  const auto fixed = [](double value, int decimals) {
    return value < 1e6 ? fmt::format("{:.{}f}", value, decimals) : fmt::format("{:.2g}", value);
  };
  return moment == "variance" ? fixed(100 * *amount, 1) + "%"
                              : fixed(*amount, 2) + (moment == "mean" ? " sd" : "");
}

std::string format_error(std::string_view moment, std::optional<double> error) {
  if (!error || moment == "mixing") {
    return format_ess(error);
  }
  if (moment == "variance" && *error < -1) {  // Wrong scores can imply a negative variance.
    return "< -100%";
  }
  return (*error < 0 ? "-" : "+") + format_amount(moment, std::abs(*error));
}

std::string to_place(double value, int place) {
  const double units = std::floor((std::abs(value) / std::pow(10.0, place)) + 0.5);
  const double rounded = (units > 0 && value < 0 ? -units : units) * std::pow(10.0, place);
  if (place >= -8 && place <= 5) {
    return fmt::format("{:.{}f}", rounded, std::max(-place, 0));
  }
  return units == 0 ? "0" : fmt::format("{:.{}e}", rounded, power_of(units));
}

std::string format_estimate(double value, std::optional<double> error, double sd,
                            std::string_view form) {
  const double step = error ? *error / 3 : sd / 10;
  if (step <= 0) {
    return fmt::format("{:.6g}", value);
  }
  const int place = power_of(std::max(step, 1e-14 * std::abs(value)));
  const std::string text = to_place(value, place);
  return error ? fmt::format(fmt::runtime(form), text, to_place(*error, power_of(step))) : text;
}

std::string verdict_word(Verdict verdict, bool finished) {
  return std::string(finished && verdict == Verdict::running ? "undecided" : name_of(verdict));
}

}  // namespace ksdmon
