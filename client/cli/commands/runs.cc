#include <fmt/format.h>

#include <memory>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "client/cli/commands/commands.h"
#include "client/cli/options/flags.h"
#include "client/cli/output/runs_view.h"

namespace ksdmon::cli {
namespace {

struct RunsOptions {
  ServerList servers;
  bool json = false;
};

void show_runs(const RunsOptions& options) {
  const RunList list = list_runs(options.servers.clients());
  if (list.servers == 1 && !list.failures.empty()) {
    throw std::runtime_error(list.failures.front().message);
  }
  if (options.json) {
    print_json(runs_json(list));
  } else {
    print_lines(runs_table(list, Display::of(stdout)));
  }
  for (const RunList::Failure& failure : list.failures) {
    print_error(failure.message);
  }
  if (!list.failures.empty()) {
    throw std::runtime_error(fmt::format("the list lacks the runs of {} of {} servers",
                                         list.failures.size(), list.servers));
  }
}

}  // namespace

void add_runs_command(CLI::App& app) {
  const auto options = std::make_shared<RunsOptions>();
  CLI::App& command = *app.add_subcommand("runs", "List the runs of a server, or of several");
  command.footer("Example: ksdmon runs --server shard1:50051 --server shard2:50051");
  add_json_flag(command, options->json);
  add_server_flags(command, options->servers);
  command.callback([options] { show_runs(*options); });
}

}  // namespace ksdmon::cli
