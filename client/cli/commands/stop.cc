#include <memory>

#include "client/cli/commands/commands.h"
#include "client/cli/options/flags.h"
#include "client/cli/output/report_view.h"

namespace ksdmon::cli {

void add_stop_command(CLI::App& app) {
  const auto options = std::make_shared<RunFlags>();
  const auto note = std::make_shared<std::string>();
  CLI::App& command = *app.add_subcommand("stop", "Tell every chain of a run to stop");
  command.footer(
      "Example: ksdmon stop schools --note 'wrong prior'\nAn earlier verdict or stop stands.");
  command.add_option("--note", *note, "Shown to the sampler")->type_name("TEXT");
  add_run_flags(command, *options);
  command.callback([options, note] {
    print_report(Client(options->server).stop_run(options->name, *note), options->json);
  });
}

}  // namespace ksdmon::cli
