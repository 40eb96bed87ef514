#include "client/cli/output/progress_bar.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace ksdmon::cli {

ProgressBar::ProgressBar(std::string label, std::uint64_t total, std::string noun)
    : label_(std::move(label)), total_(total), noun_(std::move(noun)) {}

void ProgressBar::update(std::uint64_t done) {
  const Seconds elapsed = std::chrono::steady_clock::now() - began_;
  if (elapsed < next_drawing_) {
    return;
  }
  next_drawing_ = elapsed + Seconds(0.1);
  done = std::min(done, total_);
  const double share = total_ == 0 ? 1 : static_cast<double>(done) / static_cast<double>(total_);
  const Display display = Display::of(stderr);
  const std::string counts =
      noun_.empty() ? ""
                    : fmt::format("{} of {}  ", format_count(done), format_count(total_, noun_));
  line_.show({fmt::format("{} {} {:3}%  {}{}", label_,
                          display.bar(share, std::min<std::size_t>(display.width / 4, 40)),
                          static_cast<int>(100 * share), counts, format_duration(elapsed))});
}

}  // namespace ksdmon::cli
