#include <memory>
#include <nlohmann/json.hpp>

#include "client/cli/commands/commands.h"
#include "client/cli/options/flags.h"
#include "client/cli/output/report_view.h"

namespace ksdmon::cli {

void add_status_command(CLI::App& app) {
  const auto options = std::make_shared<RunFlags>();
  CLI::App& command = *app.add_subcommand("status", "Show a run's report");
  command.footer("Example: ksdmon status schools --json");
  add_run_flags(command, *options);
  command.callback([options] {
    const RunInfo run = Client(options->server).get_run(options->name);
    if (options->json) {
      print_json(run_json(run));
    } else {
      print_lines(ReportView(run, Display::of(stdout)).all());
    }
  });
}

}  // namespace ksdmon::cli
