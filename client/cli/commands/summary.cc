#include <ksdmon/remedies.h>

#include <memory>
#include <nlohmann/json.hpp>

#include "client/cli/commands/commands.h"
#include "client/cli/options/remedy_input.h"
#include "client/cli/output/remedies_view.h"
#include "core/json/json.h"

namespace ksdmon::cli {
namespace {

void show_summary(const RemedyFlags& flags) {
  const RemedyInput input = load_one_run(flags);
  const PosteriorSummary found = with_progress_bar(flags, "Summarising", [&](const Work& work) {
    return summary(input.spec, input.views(), input.options, work);
  });
  if (flags.json) {
    print_json(found);
  } else {
    print_lines(summary_view(found, Display::of(stdout)));
  }
}

}  // namespace

void add_summary_command(CLI::App& app) {
  const auto flags = std::make_shared<RemedyFlags>();
  CLI::App& command =
      *app.add_subcommand("summary", "Means and standard deviations, corrected by the scores");
  command.footer("Examples: ksdmon summary chain_*.csv\n          ksdmon summary --run schools");
  add_remedy_flags(command, *flags);
  command.callback([flags] { show_summary(*flags); });
}

}  // namespace ksdmon::cli
