#include <memory>

#include "client/cli/commands/commands.h"
#include "client/cli/options/ending.h"
#include "client/cli/options/flags.h"
#include "client/cli/output/report_view.h"

namespace ksdmon::cli {

void add_stop_command(CLI::App& app) {
  const auto options = std::make_shared<RunFlags>();
  const auto note = std::make_shared<std::string>();
  const auto ending = std::make_shared<Ending>();
  CLI::App& command = *app.add_subcommand("stop", "Tell every chain of a run to stop");
  command.footer(
      "Example: ksdmon stop schools --note 'wrong prior'\nAn earlier verdict or stop stands.");
  command.add_option("--note", *note, "Shown to the sampler")->type_name("TEXT");
  add_run_flags(command, *options);
  add_ending_flags(command, *ending);
  command.callback([options, note, ending] {
    const Report report = Client(options->server).stop_run(options->name, *note);
    print_report(report, options->json);
    end_with_report(*ending, options->server, report);
  });
}

}  // namespace ksdmon::cli
