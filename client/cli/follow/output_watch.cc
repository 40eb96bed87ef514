#include "client/cli/follow/output_watch.h"

#include <algorithm>
#include <set>

#include "client/cli/readers/columns/cmdstan.h"
#include "client/cli/readers/growing_file.h"

namespace ksdmon::follow {
namespace {

constexpr std::size_t cmdstan_buffer_bytes = 8192;

// Whether its comments say that it is the output of `model`, and it has no gradients.
bool is_output_of(const std::string& model, const std::filesystem::path& path) {
  try {
    readers::Notes notes;
    auto bytes = readers::open_growing_bytes(path);
    if (!bytes || !bytes->peek(32).starts_with("# stan_version_major")) {
      return false;
    }
    const auto table = readers::open_text_table(std::move(bytes), notes);
    const readers::CmdStanSettings settings(table->head().comments, table->head().file);
    // Diagnostic files do not record it.
    return settings.text("model") == model && !settings.text("start_datetime").empty();
  } catch (const readers::ReadError&) {
    return false;
  }
}

}  // namespace

OutputWatch::OutputWatch(const std::vector<SamplerProcess>& samplers,
                         const std::vector<std::string>& followed,
                         const readers::TableHead& diagnostics, std::size_t dimension)
    : chains_(followed.size()) {
  const readers::CmdStanSettings settings(diagnostics.comments, diagnostics.file);
  if (!settings.present()) {
    return;
  }
  warmup_rows_ = settings.warmup_rows();
  // An output row has the sampler's columns and at least one for each dimension, of two bytes or
  // more each.
  most_buffered_rows_ = cmdstan_buffer_bytes / (2 * (diagnostics.width - 2 * dimension)) + 1;

  std::set<std::filesystem::path> open;
  for (const SamplerProcess& sampler : samplers) {
    const auto files = sampler.open_files();
    open.insert(files.begin(), files.end());
  }
  for (const std::string& file : followed) {
    std::error_code absent;
    open.erase(std::filesystem::canonical(file, absent));
  }
  for (const std::filesystem::path& path : open) {
    if (is_output_of(settings.text("model"), path)) {
      outputs_.push_back({.path = path});
    }
  }
}

bool OutputWatch::holds_rows(Output& output, std::uint64_t rows) {
  try {
    if (!output.table) {
      output.table = readers::open_growing_table(output.path, unused_notes_);
    }
    while (output.table && output.rows < rows && output.table->next_row()) {
      ++output.rows;
    }
  } catch (const readers::ReadError&) {
    return false;
  }
  return output.rows >= rows;
}

bool OutputWatch::holds(std::uint64_t draws, std::uint64_t diagnosed) {
  // Needs no sight of the output: by now its buffer has overflowed.
  if (draws == 0 || diagnosed >= draws + most_buffered_rows_) {
    return true;
  }
  return outputs_.size() >= chains_ && std::ranges::all_of(outputs_, [&](Output& output) {
           return holds_rows(output, warmup_rows_ + draws);
         });
}

std::vector<std::string> OutputWatch::files() const {
  std::vector<std::string> paths;
  paths.reserve(outputs_.size());
  for (const Output& output : outputs_) {
    paths.push_back(output.path);
  }
  return paths;
}

}  // namespace ksdmon::follow
