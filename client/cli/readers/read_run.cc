#include "client/cli/readers/read_run.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "client/cli/readers/columns/column_plan.h"
#include "client/cli/readers/draw_reader.h"
#include "client/cli/readers/tables/table.h"

namespace ksdmon::readers {
namespace {

// Of the files that go beside those of the draws.
void check_companions(const std::vector<std::string>& files,
                      const std::vector<std::string>& companions, std::string_view what,
                      std::string_view flag) {
  if (!companions.empty() && companions.size() != files.size()) {
    throw ReadError(fmt::format("{} of draws but {} of {}: give {} once for each",
                                counted(files.size(), "file"), counted(companions.size(), "file"),
                                what, flag));
  }
  for (std::size_t index = 0; index < companions.size(); ++index) {
    if (files[index] == companions[index]) {
      refuse(display_name(files[index]),
             fmt::format("given both as the draws and as their {}", flag));
    }
  }
}

void check_arguments(const std::vector<std::string>& files, const ReadOptions& options) {
  if (files.empty()) {
    throw ReadError("no files to read");
  }
  if (std::ranges::count(files, "-") + std::ranges::count(options.score_files, "-") +
          std::ranges::count(options.log_density_files, "-") >
      1) {
    throw ReadError("standard input (-) can be read only once");
  }
  check_companions(files, options.score_files, "scores", "--scores");
  check_companions(files, options.log_density_files, "log densities", "--log-density");
}

std::unique_ptr<Table> open_companion(const std::vector<std::string>& companions, std::size_t index,
                                      Notes& notes) {
  return companions.empty() ? nullptr : open_table(companions[index], notes);
}

std::vector<Chain> read_chains(Table& draws, Table* scores, Table* log_densities,
                               const ColumnPlan& plan, Notes& notes) {
  DrawReader reader(draws, scores, plan, notes);
  if (log_densities != nullptr) {
    reader.use_log_densities(*log_densities);
  }
  while (reader.read_row()) {
  }
  std::vector<Chain> chains = reader.take_chains();
  if (chains.empty()) {
    refuse(draws.head().file,
           plan.from_cmdstan && plan.skipped_rows > 0
               ? fmt::format("no draws, only {} of warm-up", counted(reader.rows(), "row"))
               : "no draws: the file has no whole row of numbers");
  }
  if (plan.finished_rows != 0 && draws.saw_footer() && reader.rows() != plan.finished_rows) {
    refuse(draws.head().file,
           fmt::format("it has {} where its settings promise {}, so it is unclear which are "
                       "warm-up; if those were removed, set save_warmup = false in its comments",
                       counted(reader.rows(), "row"), plan.finished_rows));
  }
  return chains;
}

}  // namespace

std::string ChainOrigin::place(std::uint64_t draw) const {
  if (draw >= lines.size()) {
    return file;
  }
  const std::string position = place_in(file, lines[draw], binary);
  return score_file.empty() ? position
                            : fmt::format("{} (scores: {})", position,
                                          place_in(score_file, score_lines[draw], binary_scores));
}

RunFiles read_run(const std::vector<std::string>& files, const ReadOptions& options) {
  check_arguments(files, options);
  RunFiles run;
  ColumnPlan first;
  for (std::size_t index = 0; index < files.size(); ++index) {
    const auto draws = open_table(files[index], run.notes);
    const auto scores = open_companion(options.score_files, index, run.notes);
    const auto log_densities = open_companion(options.log_density_files, index, run.notes);
    ColumnPlan plan = scores ? plan_table_pair(draws->head(), scores->head(), options, run.notes)
                             : plan_table(draws->head(), options, run.notes);
    for (const std::string& name : draws->head().names) {
      run.is_fitted = run.is_fitted || name == thinned_mark || name == reweighted_mark;
    }
    run.from_stan = plan.from_cmdstan && (index == 0 || run.from_stan);
    if (index == 0) {
      first = plan;
    } else {
      align_plans(first, display_name(files[0]), plan, draws->head().file, run.notes);
    }
    for (Chain& chain : read_chains(*draws, scores.get(), log_densities.get(), plan, run.notes)) {
      run.chains.push_back(std::move(chain.draws));
      run.origins.push_back(std::move(chain.origin));
    }
  }
  note_rounded_parameters(first, run.chains, run.notes);
  std::set<std::string> seen;
  std::erase_if(run.notes, [&](const std::string& note) { return !seen.insert(note).second; });
  run.parameter_names = std::move(first.names);
  run.quantity_names = std::move(first.quantity_names);
  run.diffusion_shape = first.diffusion_shape;
  run.rounding_advice = std::move(first.rounding_advice);
  return run;
}

}  // namespace ksdmon::readers
