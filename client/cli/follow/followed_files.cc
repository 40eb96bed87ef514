#include "client/cli/follow/followed_files.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <stdexcept>

#include "client/cli/options/stan_targets.h"
#include "core/validation.h"

namespace ksdmon::follow {

FollowedFiles::FollowedFiles(const cli::InputOptions& input,
                             std::optional<std::filesystem::file_time_type> sampler_start)
    : input_(input), files_(input.files.size()) {
  if (!input.read.score_files.empty()) {
    throw std::runtime_error("--follow needs each draw's scores in the same file, not --scores");
  }
  if (!input.read.log_density_files.empty()) {
    throw std::runtime_error(
        "--follow needs each draw's log density in the same file, not --log-density");
  }
  for (std::size_t chain = 0; chain < files_.size(); ++chain) {
    File& file = files_[chain];
    file.path = input.files[chain];
    start_over(file);
    const std::string name = readers::display_name(file.path);
    std::error_code absent;
    const auto written = std::filesystem::last_write_time(file.path, absent);
    if (file.path == "-") {
      readers::refuse(name, "only a regular file can be followed; leave out --follow");
    }
    if (absent && file.path.find_first_of("*?") != std::string::npos) {
      readers::refuse(name,
                      "a pattern cannot match files that do not exist yet; name each one, as in "
                      "diagnostic_{1..4}.csv");
    }
    // The margin covers the coarse clocks of processes and files.
    if (!absent && sampler_start && written < *sampler_start - std::chrono::milliseconds(100)) {
      file.stale_since = written;
      notes_.push_back(name + " is older than the sampler; waiting for it to be written again");
    }
  }
}

void FollowedFiles::start_over(File& file) {
  file.reader = std::make_unique<readers::GrowingFile>(file.path, input_.read, notes_);
  file.open = false;
}

bool FollowedFiles::open(File& file) {
  if (file.open) {
    return true;
  }
  std::error_code absent;
  if (file.stale_since == std::filesystem::last_write_time(file.path, absent)) {
    return false;
  }
  try {
    file.open = file.reader->open();
  } catch (const readers::FileRewritten&) {
    start_over(file);
  }
  if (file.open && spec_) {
    file.reader->align_with(first_plan_, first_head_.file);
  } else if (file.open) {
    adopt_spec(*file.reader);
  }
  return file.open;
}

void FollowedFiles::adopt_spec(const readers::GrowingFile& first) {
  first_plan_ = first.plan();
  first_head_ = first.head();
  RunSpec spec{.dimension = first_plan_.names.size(),
               .chains = files_.size(),
               .parameter_names = first_plan_.names,
               .settings = input_.settings,
               .quantity_names = first_plan_.quantity_names};
  if (spec.settings.diffusion == Diffusion::supplied) {
    if (!first_plan_.diffusion_shape) {
      readers::refuse(first_head_.place(), "--diffusion supplied needs columns m and div_m_j");
    }
    spec.settings.diffusion_shape = *first_plan_.diffusion_shape;
  } else if (first_plan_.diffusion_shape) {
    notes_.emplace_back("the columns of the diffusion are not used without --diffusion supplied");
  }
  if (first_plan_.from_cmdstan && !spec.settings.target_mcse.empty()) {
    notes_.emplace_back(cli::unconstrained_targets_note);
  }
  core::check_spec(spec);
  spec_ = std::move(spec);
}

std::optional<RunSpec> FollowedFiles::find_spec() {
  // All of them, so that files of different models are refused before anything is sent.
  for (File& file : files_) {
    open(file);
  }
  return spec_;
}

readers::Chain FollowedFiles::read(std::size_t chain, std::size_t most) {
  File& file = files_[chain];
  readers::Chain result;
  try {
    if (open(file) && !file.reader->complete()) {
      result = file.reader->read(most);
    }
  } catch (const readers::FileRewritten& fault) {
    if (file.draws > 0) {
      throw std::runtime_error(
          fmt::format("{}, as it is when a sampler is run again. The run keeps the draws from "
                      "before; follow the new ones under another --run",
                      fault.what()));
    }
    start_over(file);
  }
  if (result.draws.count == 0) {
    return result;
  }
  if (spec_->settings.diffusion != Diffusion::supplied) {
    result.draws.diffusion.clear();
    result.draws.diffusion_divergence.clear();
  }
  try {
    core::check_batch(*spec_, chain, 0, result.draws);
  } catch (const core::InvalidDraw& fault) {
    readers::refuse(result.origin.place(fault.draw()), fault.cause());
  }
  file.draws += result.draws.count;
  return result;
}

std::uint64_t FollowedFiles::draws() const {
  std::uint64_t sum = 0;
  for (const File& file : files_) {
    sum += file.draws;
  }
  return sum;
}

bool FollowedFiles::complete() const {
  return std::ranges::all_of(files_, [](const File& file) { return file.reader->complete(); });
}

readers::Notes FollowedFiles::take_notes() {
  readers::Notes fresh;
  for (; notes_taken_ < notes_.size(); ++notes_taken_) {
    const auto note = notes_.begin() + static_cast<std::ptrdiff_t>(notes_taken_);
    if (std::find(notes_.begin(), note, *note) == note) {
      fresh.push_back(*note);
    }
  }
  return fresh;
}

}  // namespace ksdmon::follow
