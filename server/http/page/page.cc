#include "server/http/page/page.h"

#include <ksdmon/names.h>

#include <algorithm>
#include <cctype>
#include <nlohmann/json.hpp>
#include <tuple>

#include "core/json/json.h"
#include "server/http/page/assets.h"

namespace ksdmon::server {
namespace {

using Json = nlohmann::json;

// Every open page asks once a second. Its search finds the other runs.
constexpr std::size_t most_listed_runs = 100;

std::string content_type_of(std::string_view file) {
  if (file.ends_with(".svg")) {
    return "image/svg+xml";
  }
  const std::string extension(file.substr(file.rfind('.') + 1));
  return "text/" + (extension == "js" ? "javascript" : extension) + "; charset=utf-8";
}

std::string_view argument(const Query& query, std::string_view key) {
  const auto found = query.find(key);
  return found == query.end() ? std::string_view() : found->second;
}

bool contains_in_any_case(std::string_view text, std::string_view part) {
  const auto lower = [](unsigned char byte) { return std::tolower(byte); };
  return part.empty() || !std::ranges::search(text, part, {}, lower, lower).empty();
}

bool is_active(const RunSnapshot& run) { return run.open_streams > 0 || run.backlog() > 0; }

HttpResponse json_response(const Json& json) { return {"application/json", json_text(json)}; }

// Active runs first, then the newest: an order that holds still while draws arrive.
Json run_list(const Engine& engine, std::string_view search) {
  std::vector<RunSnapshot> runs = engine.list();
  const std::size_t stored = runs.size();
  std::erase_if(
      runs, [&](const RunSnapshot& run) { return !contains_in_any_case(run.spec().name, search); });
  const std::size_t matching = runs.size();
  const auto shown = static_cast<std::ptrdiff_t>(std::min(matching, most_listed_runs));
  std::ranges::partial_sort(runs, runs.begin() + shown, std::greater(), [](const RunSnapshot& run) {
    return std::tuple(is_active(run), run.identity->created_unix_ms, run.identity->id);
  });
  runs.erase(runs.begin() + shown, runs.end());

  Json rows = Json::array();
  for (const RunSnapshot& run : runs) {
    const Report& report = run.summary->report;
    rows.push_back({{"name", run.spec().name},
                    {"verdict", name_of(report.verdict)},
                    {"active", is_active(run)},
                    {"draws", report.draws},
                    {"warnings", report.warnings.size()}});
  }
  return {{"stored", stored}, {"matching", matching}, {"runs", std::move(rows)}};
}

Json run_details(const RunSnapshot& run) {
  return {{"report", run.report()},
          {"history", run.history()},
          {"settings", run.spec().settings},
          {"dimension", run.spec().dimension},
          {"active", is_active(run)},
          {"open_streams", run.open_streams},
          // By the server's clock, which the browser's may not match.
          {"idle_seconds", (unix_ms_now() - run.updated_unix_ms) / 1000}};
}

}  // namespace

void add_page_routes(Routes& routes, const Engine& engine) {
  for (const PageAsset& asset : page_assets()) {
    const std::string path = asset.name == "index.html" ? "/" : "/page/" + std::string(asset.name);
    routes[path] = [asset](const Query& /*query*/) {
      return HttpResponse{content_type_of(asset.name), std::string(asset.bytes)};
    };
  }
  routes["/page/runs.json"] = [&engine](const Query& query) {
    return json_response(run_list(engine, argument(query, "search")));
  };
  routes["/page/run.json"] = [&engine](const Query& query) {
    return json_response(run_details(engine.find(argument(query, "name"))->snapshot()));
  };
}

}  // namespace ksdmon::server
