#include "server/store/run_rows.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/json/json.h"
#include "server/store/format.h"

namespace ksdmon::server {
namespace {

SummaryPtr read_summary(Database& database, const RunIdentity& run) {
  Rows row = database.query("SELECT checksum, summary FROM summaries WHERE run = ?", run.id);
  if (!row.next() || checksum({row.bytes(1)}) != row.integer(0)) {
    throw damaged(run.spec.name, "the report is missing or altered");
  }
  const auto json = nlohmann::json::parse(row.bytes(1));
  const auto history = json.at("history").get<std::vector<HistoryPoint>>();
  return std::make_shared<Summary>(Summary{json.at("report").get<Report>(),
                                           std::make_shared<std::vector<HistoryPoint>>(history),
                                           json.at("settled").get<bool>()});
}

void read_lengths(Database& database, StoredRun& run) {
  const RunIdentity& identity = *run.identity;
  run.lengths.resize(identity.spec.chains);
  run.updated_unix_ms = identity.created_unix_ms;
  for (std::size_t chain = 0; chain < run.lengths.size(); ++chain) {
    Rows last = database.query(
        "SELECT first_draw + count, received_unix_ms FROM draws"
        " WHERE run = ? AND chain = ? ORDER BY first_draw DESC LIMIT 1",
        identity.id, chain);
    if (last.next()) {
      run.lengths[chain] = last.integer(0);
      run.updated_unix_ms = std::max(run.updated_unix_ms, last.integer(1));
    }
  }
  if (!std::ranges::equal(run.summary->report.chains, run.lengths, std::ranges::less_equal(),
                          &ChainReport::draws)) {
    throw damaged(identity.spec.name, "draws that the report counts are missing");
  }
}

}  // namespace

void write_run(Database& database, const RunIdentity& run) {
  const std::string spec = json_text(run.spec);
  database.run("INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?)", run.id, run.spec.name, run.incarnation,
               run.created_unix_ms, checksum({run.spec.name, run.incarnation, spec}), spec);
}

void write_summary(Database& database, std::int64_t run, const Summary& summary) {
  const std::string text = json_text(
      {{"report", summary.report}, {"history", *summary.history}, {"settled", summary.settled}});
  database.run("INSERT OR REPLACE INTO summaries VALUES (?, ?, ?)", run, checksum({text}), text);
}

std::vector<StoredRun> read_runs(Database& database) {
  std::vector<StoredRun> runs;
  Rows row =
      database.query("SELECT id, name, incarnation, created_unix_ms, checksum, spec FROM runs");
  while (row.next()) {
    if (checksum({row.bytes(1), row.bytes(2), row.bytes(5)}) != row.integer(4)) {
      throw damaged(row.bytes(1), "the spec is altered");
    }
    StoredRun& run = runs.emplace_back();
    run.identity = std::make_shared<RunIdentity>(
        RunIdentity{row.integer(0), nlohmann::json::parse(row.bytes(5)).get<RunSpec>(),
                    std::string(row.bytes(2)), row.integer(3)});
    run.summary = read_summary(database, *run.identity);
    read_lengths(database, run);
  }
  return runs;
}

}  // namespace ksdmon::server
