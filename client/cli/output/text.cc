#include "client/cli/output/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <clocale>
#include <cmath>
#include <cwchar>

namespace ksdmon::cli {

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

std::string format_duration(Seconds duration) {
  const double seconds = std::max(duration.count(), 0.0);
  if (seconds < 100) {
    return fmt::format("{:.0f} s", seconds);
  }
  if (seconds < 100 * 60) {
    return fmt::format("{:.0f} min", seconds / 60);
  }
  return seconds < 48 * 3600 ? fmt::format("{:.0f} h", seconds / 3600)
                             : fmt::format("{:.0f} days", seconds / 86400);
}

std::size_t display_width(std::string_view text) {
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t previous = uselocale(utf8);
  std::size_t width = 0;
  while (!text.empty()) {
    if (text.front() == '\x1b') {
      text.remove_prefix(std::min(text.find('m'), text.size() - 1) + 1);
      continue;
    }
    wchar_t character = 0;
    std::mbstate_t state{};
    const std::size_t length = std::mbrtowc(&character, text.data(), text.size(), &state);
    const bool valid = length >= 1 && length <= text.size();
    const int columns = valid ? wcwidth(character) : 1;
    width += static_cast<std::size_t>(columns < 0 ? 1 : columns);
    text.remove_prefix(valid ? length : 1);
  }
  uselocale(previous);
  return width;
}

Lines wrap(const std::string& lead, std::string_view text, std::size_t width) {
  const std::size_t indent = display_width(lead);
  Lines lines = {lead};
  std::size_t used = indent;
  while (!text.empty()) {
    const std::string_view word = text.substr(0, text.find(' '));
    text.remove_prefix(std::min(word.size() + 1, text.size()));
    const std::size_t needed = display_width(word);
    if (used > indent && used + 1 + needed > width) {
      lines.emplace_back(indent, ' ');
      used = indent;
    } else if (used > indent) {
      lines.back() += ' ';
      ++used;
    }
    lines.back() += word;
    used += needed;
  }
  return lines;
}

Lines align_columns(const std::vector<Lines>& rows, std::string_view alignment,
                    std::string_view indent) {
  std::vector<std::size_t> widths(alignment.size());
  for (const Lines& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths.at(column) = std::max(widths.at(column), display_width(row[column]));
    }
  }
  Lines lines;
  for (const Lines& row : rows) {
    std::string line(indent);
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::string padding(widths[column] - display_width(row[column]), ' ');
      line += (alignment[column] == '>' ? padding + row[column] : row[column] + padding) + "  ";
    }
    line.erase(line.find_last_not_of(' ') + 1);
    lines.push_back(line);
  }
  return lines;
}

void append(Lines& lines, const Lines& more) {
  lines.insert(lines.end(), more.begin(), more.end());
}

}  // namespace ksdmon::cli
