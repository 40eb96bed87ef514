#include <memory>

#include "client/cli/commands/commands.h"
#include "client/cli/options/flags.h"
#include "client/cli/options/input.h"
#include "client/cli/output/progress_bar.h"
#include "client/cli/output/report_view.h"
#include "core/monitor.h"

namespace ksdmon::cli {
namespace {

struct EvalOptions {
  InputOptions input;
  std::size_t threads = 0;
  bool json = false;
};

Report evaluate(const EvalOptions& options) {
  Input input = load_input(options.input);
  core::MemoryDraws draws(input.chains.size());
  for (std::size_t chain = 0; chain < input.chains.size(); ++chain) {
    draws.append(chain, std::exchange(input.chains[chain], {}));
  }
  core::ThreadPool pool(options.threads);
  core::Monitor monitor(input.spec, draws, pool);
  ProgressBar progress("Evaluating", input.draws);
  while (monitor.advance()) {
    progress.update(monitor.report().draws);
  }
  return monitor.report();
}

}  // namespace

void add_eval_command(CLI::App& app) {
  const auto options = std::make_shared<EvalOptions>();
  CLI::App& command = *app.add_subcommand("eval", "Judge draws in files; needs no server");
  command.footer("Example: ksdmon eval chain_*.csv --target-ess 1000");
  add_json_flag(command, options->json);
  const auto set_threads = [options](std::uint64_t threads) {
    if (threads > 4096) {
      throw CLI::ValidationError("--threads", "at most 4096");
    }
    options->threads = threads;
  };
  add_count_flag(command, "--threads", set_threads, "For the sums [one for each core]");
  add_input_flags(command, options->input);
  command.callback([options] { print_report(evaluate(*options), options->json); });
}

}  // namespace ksdmon::cli
