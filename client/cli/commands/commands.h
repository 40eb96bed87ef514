// Each function adds one command to the program. A command that fails throws a std::exception,
// whose message main() prints.
#pragma once

#include <CLI/CLI.hpp>

namespace ksdmon::cli {

void add_compare_command(CLI::App& app);
void add_delete_command(CLI::App& app);
void add_demo_command(CLI::App& app);
void add_eval_command(CLI::App& app);
void add_export_command(CLI::App& app);
void add_repair_command(CLI::App& app);
void add_reweight_command(CLI::App& app);
void add_runs_command(CLI::App& app);
void add_send_command(CLI::App& app);
void add_status_command(CLI::App& app);
void add_stop_command(CLI::App& app);
void add_summary_command(CLI::App& app);
void add_thin_command(CLI::App& app);
void add_watch_command(CLI::App& app);

}  // namespace ksdmon::cli
