#include "client/cli/repair/repair.h"

#include <memory>
#include <nlohmann/json.hpp>

#include "client/cli/commands/commands.h"
#include "client/cli/options/flags.h"
#include "client/cli/output/terminal.h"
#include "text/text.h"

namespace ksdmon::cli {
namespace {

struct RepairOptions {
  std::vector<std::string> files;
  std::string folder = "repaired";
  bool force = false;
  bool json = false;
};

void print_copies(const std::vector<repair::Copy>& copies, bool json) {
  nlohmann::json files = nlohmann::json::array();
  std::vector<Lines> rows = {{"copy", "draws", "left out"}};
  for (const repair::Copy& copy : copies) {
    const std::uint64_t left_out = copy.original_draws - copy.draws;
    files.push_back({{"original", copy.original},
                     {"copy", copy.path.string()},
                     {"draws", copy.draws},
                     {"left_out", left_out}});
    rows.push_back(
        {printable(copy.path.string()), format_count(copy.draws), format_count(left_out)});
  }
  if (json) {
    print_json({{"files", files}});
  } else {
    print_lines(align_columns(rows, "<>>"));
  }
}

}  // namespace

void add_repair_command(CLI::App& app) {
  const auto options = std::make_shared<RepairOptions>();
  CLI::App& command =
      *app.add_subcommand("repair", "Copy interrupted CmdStan output so that it loads");
  command.footer(
      "Example: ksdmon repair output_*.csv\n"
      "The copies are cut to the shortest chain, and load in cmdstanpy and ArviZ. The originals\n"
      "are never altered.");
  command.add_option("FILE", options->files, "The output files of one run, one for each chain")
      ->type_name("")
      ->required();
  command.add_option("--output-dir", options->folder, "Where the copies go [repaired]")
      ->type_name("DIR");
  command.add_flag("--force", options->force, "Replace earlier copies");
  add_json_flag(command, options->json);
  command.callback([options] {
    print_copies(repair::repair_output(options->files, options->folder, options->force),
                 options->json);
  });
}

}  // namespace ksdmon::cli
