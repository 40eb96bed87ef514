// Prints the calibration tables of docs/calibration.md, as Markdown.
#include <fmt/format.h>
#include <ksdmon/names.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <map>

#include "core/parallel/thread_pool.h"
#include "tests/calibration/trial.h"

namespace ksdmon::calibration {
namespace {

struct Options {
  std::vector<std::string> tables;
  std::string only;
  std::uint64_t seed = 1;
  double share = 1;
  std::optional<std::uint64_t> exact_draws;
  bool details = false;
};

using Results = std::vector<TrialResult>;

template <typename Value>
std::string median_text(const Results& results, std::string_view format, const Value& value_of) {
  std::vector<double> values;
  for (const TrialResult& result : results) {
    if (const std::optional<double> value = value_of(result)) {
      values.push_back(*value);
    }
  }
  std::sort(values.begin(), values.end());
  return values.empty() ? "" : fmt::format(fmt::runtime(format), values[values.size() / 2]);
}

std::size_t count_of(const Results& results, Verdict verdict) {
  return static_cast<std::size_t>(
      std::count_if(results.begin(), results.end(),
                    [=](const auto& result) { return result.outcome.verdict == verdict; }));
}

std::optional<double> draws_ratio(const TrialResult& result) {
  if (result.outcome.verdict != Verdict::converged || !result.usual_draws) {
    return std::nullopt;
  }
  return static_cast<double>(*result.draws) / static_cast<double>(*result.usual_draws);
}

void print_row(const Scenario& scenario, const Results& results, bool usual_rule) {
  const auto percent = [&](auto count) {
    return fmt::format("{:.3g}",
                       100.0 * static_cast<double>(count) / static_cast<double>(results.size()));
  };
  const auto at_stop = [](double TrialResult::* error) {
    return [error](const TrialResult& result) {
      return result.draws ? std::optional(result.*error) : std::nullopt;
    };
  };
  const auto passes = std::count_if(results.begin(), results.end(), [](const auto& result) {
    return result.usual_draws.has_value();
  });
  fmt::print("| {} | {} | {} / {} / {} | {} | {} | {} | {} | {} |\n", scenario.name, results.size(),
             percent(count_of(results, Verdict::converged)),
             percent(count_of(results, Verdict::biased)),
             percent(count_of(results, Verdict::running)), usual_rule ? percent(passes) : "",
             median_text(results, "{:.0f}", [](const auto& result) { return result.draws; }),
             median_text(results, "{:.0f}", [](const auto& result) { return result.usual_draws; }),
             median_text(results, "{:.2f}", at_stop(&TrialResult::mean_error)),
             median_text(results, "{:.2f}", at_stop(&TrialResult::variance_error)));
  std::fflush(stdout);
}

void print_details(const Scenario& scenario, const Results& results) {
  std::map<std::string, int> seen;
  for (std::size_t run = 0; run < results.size(); ++run) {
    const Outcome& outcome = results[run].outcome;
    for (const std::string& code : results[run].warnings) {
      ++seen["warned " + code];
    }
    if (!outcome.blockers.empty()) {
      ++seen["blocked by " + outcome.blockers.front().code];
    }
    if (run == 0 || outcome.verdict ==
                        (scenario.truth == Truth::wrong ? Verdict::converged : Verdict::biased)) {
      if (run == 0 || scenario.truth != Truth::borderline) {
        fmt::print("    run {}, {} at {}: {}\n", run, name_of(outcome.verdict), *outcome.last_look,
                   outcome.reason);
      }
    }
  }
  for (const auto& [what, count] : seen) {
    fmt::print("    {}: {}\n", what, count);
  }
}

void print_table(const Table& table, const Options& options, core::ThreadPool& pool) {
  fmt::print(
      "\n### {}\n\n| Sampler | Runs | Converged / biased / running, % | Usual rule passes, % | "
      "Draws | Usual rule's draws | Mean error | Variance error "
      "|\n|---|---|---|---|---|---|---|---|\n",
      table.name);
  std::map<Truth, Results> by_truth;
  for (Scenario scenario : table.rows) {
    if (scenario.name.find(options.only) == std::string::npos) {
      continue;
    }
    scenario.settings.exact_draws = options.exact_draws.value_or(scenario.settings.exact_draws);
    const bool usual_rule = !scenario.sampler.log_weight;  // It has no notion of weights.
    Results results(
        static_cast<std::size_t>(std::ceil(options.share * static_cast<double>(scenario.runs))));
    const std::uint64_t row_seed = std::hash<std::string>()(scenario.name);
    pool.parallel_for(results.size(), [&](std::size_t run) {
      results[run] = run_trial(scenario, scenario.shapes[run % scenario.shapes.size()],
                               row_seed + (options.seed * 1'000'000) + run, usual_rule);
    });
    print_row(scenario, results, usual_rule);
    if (options.details) {
      print_details(scenario, results);
    }
    by_truth[scenario.truth].insert(by_truth[scenario.truth].end(), results.begin(), results.end());
  }
  const Results& right = by_truth[Truth::correct];
  const Results& faulty = by_truth[Truth::wrong];
  fmt::print(
      "\nCorrect runs called biased: {} of {}. Wrong runs called converged: {} of {}.\n"
      "Our draws over the usual rule's, where both stop a correct run: median {}.\n",
      count_of(right, Verdict::biased), right.size(), count_of(faulty, Verdict::converged),
      faulty.size(), median_text(right, "{:.2f}", draws_ratio));
}

int run_calibration(int argc, char** argv) {
  Options options;
  std::size_t threads = 0;
  std::vector<std::string> names;
  for (const Table& table : tables()) {
    names.push_back(table.name);
  }
  CLI::App app("Runs right and wrong samplers against the stopping rule.");
  app.add_option("tables", options.tables, "Tables to print; all by default")
      ->check(CLI::IsMember(names));
  app.add_option("--only", options.only, "Only the rows whose name contains this");
  app.add_option("--seed", options.seed, "Seed 0 is for tuning; the docs report seed 1");
  app.add_option("--share", options.share, "Do only this share of the runs")
      ->check(CLI::PositiveNumber);
  app.add_option("--exact-draws", options.exact_draws, "1 puts every run in a sketch");
  app.add_option("--threads", threads, "Runs at once; one for each core by default");
  app.add_flag("--details", options.details, "Also print warnings, blockers and wrong verdicts");
  CLI11_PARSE(app, argc, argv);

  core::ThreadPool pool(threads);
  for (const Table& table : tables()) {
    if (options.tables.empty() ||
        std::count(options.tables.begin(), options.tables.end(), table.name) > 0) {
      print_table(table, options, pool);
    }
  }
  return 0;
}

}  // namespace
}  // namespace ksdmon::calibration

int main(int argc, char** argv) try {
  return ksdmon::calibration::run_calibration(argc, argv);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
