#include "client/cpp/finish_progress.h"

#include <unistd.h>

#include <cstdio>
#include <string>

namespace ksdmon::client {

FinishProgress::FinishProgress(const RunOptions& options)
    : options_(options), at_terminal_(isatty(STDERR_FILENO) != 0) {}

FinishProgress::~FinishProgress() {
  if (width_ > 0) {
    std::fprintf(stderr, "\r%*s\r", width_, "");
  }
}

bool FinishProgress::is_wanted() const {
  return options_.on_progress ||
         (at_terminal_ && std::chrono::steady_clock::now() - began_ > std::chrono::seconds(1));
}

void FinishProgress::show(std::uint64_t counted, std::uint64_t total) {
  if (options_.on_progress) {
    try {
      options_.on_progress(counted, total);
    } catch (...) {  // NOLINT(bugprone-empty-catch): a broken display must not cost the report.
    }
  } else if (is_wanted()) {
    const std::string line = "ksdmon: finishing, " + std::to_string(counted) + " of " +
                             std::to_string(total) + " draws counted";
    width_ = std::fprintf(stderr, "\r%-*s", width_, line.c_str()) - 1;
  }
}

}  // namespace ksdmon::client
