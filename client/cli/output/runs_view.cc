#include "client/cli/output/runs_view.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <future>
#include <nlohmann/json.hpp>
#include <tuple>

#include "client/cli/output/report_view.h"

namespace ksdmon::cli {

RunList list_runs(const std::vector<Client>& clients) {
  std::vector<std::future<std::vector<RunInfo>>> answers;
  answers.reserve(clients.size());
  for (const Client& client : clients) {
    answers.push_back(std::async(std::launch::async, &Client::list_runs, &client));
  }
  RunList list{.servers = clients.size()};
  for (std::size_t index = 0; index < clients.size(); ++index) {
    const std::string& server = clients[index].address();
    try {
      for (RunInfo& run : answers[index].get()) {
        list.entries.push_back({.server = server, .run = std::move(run)});
      }
    } catch (const Error& error) {
      const bool names_server =
          std::string_view(error.what()).find(server) != std::string_view::npos;
      list.failures.push_back(
          {.server = server, .message = (names_server ? "" : server + ": ") + error.what()});
    }
  }
  std::ranges::sort(list.entries, {}, [](const RunList::Entry& entry) {
    return std::tuple(-entry.run.created.time_since_epoch(), std::string_view(entry.run.spec.name),
                      std::string_view(entry.server));
  });
  return list;
}

Lines runs_table(const RunList& list, const Display& display) {
  if (list.entries.empty()) {
    return list.failures.empty() ? Lines{"No runs."} : Lines{};
  }
  const bool sharded = list.servers > 1;
  std::vector<Lines> rows = {{"Run", "Verdict", "Chains", "Draws", "KSD", "Stein ESS", "Created",
                              "Idle", sharded ? "Server" : "Warnings", sharded ? "Warnings" : ""}};
  for (const auto& [server, run] : list.entries) {
    const Report& report = run.report;
    Lines row = {
        printable(run.spec.name),
        verdict_label(report.verdict, display, is_finished(run)),
        format_count(run.spec.chains),
        format_count(report.draws),
        (report.exact ? "" : "~") + format_ksd(report.ksd),
        format_ess(report.stein_ess),
        format_date(run.created),
        format_duration(std::chrono::system_clock::now() - std::max(run.created, run.updated))};
    if (sharded) {
      row.push_back(printable(server));
    }
    Lines codes;
    for (const Notice& warning : report.warnings) {
      codes.push_back(display.paint(Ink::yellow, printable(warning.code)));
    }
    row.push_back(fmt::format("{}", fmt::join(codes, ", ")));
    rows.push_back(std::move(row));
  }
  Lines lines = align_columns(rows, "<<>>>><><<");
  lines.front() = display.paint(Ink::bold, lines.front());
  if (std::ranges::any_of(list.entries,
                          [](const RunList::Entry& entry) { return !entry.run.report.exact; })) {
    lines.emplace_back("~ approximate");
  }
  return lines;
}

nlohmann::json runs_json(const RunList& list) {
  nlohmann::json json = {{"runs", nlohmann::json::array()}, {"errors", nlohmann::json::array()}};
  for (const auto& [server, run] : list.entries) {
    nlohmann::json entry = run_json(run);
    entry["server"] = server;
    // A listing leaves these out, and an empty array would say something else.
    entry.erase("chains");
    entry["spec"].erase("parameter_names");
    json["runs"].push_back(std::move(entry));
  }
  for (const auto& [server, message] : list.failures) {
    json["errors"].push_back({{"server", server}, {"message", message}});
  }
  return json;
}

}  // namespace ksdmon::cli
