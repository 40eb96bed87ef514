#include <memory>
#include <nlohmann/json.hpp>
#include <vector>

#include "client/cli/commands/commands.h"
#include "client/cli/options/ending.h"
#include "client/cli/options/flags.h"
#include "client/cli/output/parameters_view.h"
#include "client/cli/output/report_view.h"
#include "core/json/json.h"

namespace ksdmon::cli {
namespace {

struct StatusOptions {
  RunFlags run;
  Ending ending;
  bool parameters = false;
};

void show_status(const StatusOptions& options) {
  const Client client(options.run.server);
  const RunInfo run = client.get_run(options.run.name);
  const auto rows =
      options.parameters ? client.parameters(options.run.name) : std::vector<ParameterRow>();
  if (options.run.json) {
    nlohmann::json json = run_json(run);
    if (options.parameters) {
      json["parameters"] = rows;
    }
    print_json(json);
  } else {
    const Display display = Display::of(stdout);
    print_lines(join_parts({ReportView(run, display).all(), parameters_table(rows, display)}));
  }
  end_with_run(options.ending, client, run, parameters_for_html(rows));
}

}  // namespace

void add_status_command(CLI::App& app) {
  const auto options = std::make_shared<StatusOptions>();
  CLI::App& command = *app.add_subcommand("status", "Show a run's report");
  command.footer("Example: ksdmon status schools --json");
  add_run_flags(command, options->run);
  add_parameters_flag(command, options->parameters);
  add_ending_flags(command, options->ending);
  command.callback([options] { show_status(*options); });
}

}  // namespace ksdmon::cli
