// From the files and settings on a command line to a checked run.
#pragma once

#include <ksdmon/draws.h>
#include <ksdmon/report.h>
#include <ksdmon/settings.h>

#include <CLI/CLI.hpp>
#include <cstdint>
#include <string>
#include <vector>

#include "client/cli/readers/read_run.h"

namespace ksdmon::cli {

struct InputOptions {
  std::vector<std::string> files;
  readers::ReadOptions read;
  Settings settings;
  bool diffusion_shape_given = false;  // Otherwise the files decide.
};

// FILE..., --scores, --log-density, --ignore-column and the settings. `options` must outlive the
// parsing.
void add_input_flags(CLI::App& command, InputOptions& options);

struct Input {
  RunSpec spec;  // Without a name.
  std::vector<DrawBatch> chains;
  std::vector<readers::ChainOrigin> origins;
  std::uint64_t draws = 0;  // Over all chains.
  std::string rounding_advice;
  bool from_stan = false;
};

// Prints the readers' notes. What it returns has passed core/validation.h; a bad draw is refused by
// its file and line.
Input load_input(const InputOptions& options);

// Only the files tell which program rounded the draws, so their advice is added to the report's
// warning `rounded_draws`, if it has one.
Report with_rounding_advice(Report report, const std::string& advice);

}  // namespace ksdmon::cli
