#include <memory>
#include <nlohmann/json.hpp>

#include "client/cli/commands/commands.h"
#include "client/cli/options/flags.h"
#include "client/cli/output/terminal.h"

namespace ksdmon::cli {

void add_delete_command(CLI::App& app) {
  const auto options = std::make_shared<RunFlags>();
  CLI::App& command = *app.add_subcommand("delete", "Remove a run and its draws from the server");
  command.footer(
      "Example: ksdmon delete schools\nA sampler that is still sending goes on unmonitored.");
  add_run_flags(command, *options);
  command.callback([options] {
    Client(options->server).delete_run(options->name);
    if (options->json) {
      print_json({{"run", options->name}, {"deleted", true}});
    } else {
      print_lines({"Deleted run " + printable(options->name) + "."});
    }
  });
}

}  // namespace ksdmon::cli
