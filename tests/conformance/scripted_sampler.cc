// A sampler that does as it is told: see scripted.py. It is also built against the last release, so
// it uses nothing newer.
#include <ksdmon/client.h>
#include <ksdmon/names.h>

#include <cmath>
#include <cstddef>
#include <exception>
#include <iostream>
#include <mutex>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

namespace {

using nlohmann::json;

json outcome_json(const ksdmon::Outcome& outcome) {
  return {{"verdict", std::string(name_of(outcome.verdict))},
          {"stop_cause", std::string(name_of(outcome.stop_cause))},
          {"stop_message", outcome.stop_message}};
}

json report_json(const ksdmon::Report& report) {
  json values = outcome_json(report);
  values.update({{"run", report.run}, {"draws", report.draws}, {"ksd", report.ksd.value_or(0)}});
  return values;
}

std::vector<double> numbers_of(const json& texts) {
  std::vector<double> numbers;
  for (const json& text : texts) {
    numbers.push_back(std::stod(text.get<std::string>()));
  }
  return numbers;
}

ksdmon::RunSpec spec_of(const json& plan) {
  ksdmon::RunSpec spec{.name = plan.at("name"), .dimension = 2, .chains = plan.at("chains")};
  const json& settings = plan.at("settings");
  spec.settings.target_ess = settings.at("target_ess");
  if (settings.contains("max_draws")) {
    spec.settings.max_draws = settings.at("max_draws");
  }
  return spec;
}

class Sampler {
 public:
  explicit Sampler(const json& plan)
      : client_({.server = plan.at("server"), .timeout = ksdmon::Seconds(plan.at("patience"))}),
        run_(client_.open_run(spec_of(plan), {.buffer_bytes = plan.at("buffer_bytes"),
                                              .on_warning = [this](const std::string& text) {
                                                const std::scoped_lock lock(mutex_);
                                                warnings_.push_back(text);
                                              }})) {}

  json obey(const json& order) {
    const std::string verb = order.at("do");
    if (verb == "push") {
      ksdmon::Chain chain = run_.chain(order.at("chain"));
      for (const json& draw : order.at("draws")) {
        const std::vector<double> x = numbers_of(draw);
        chain.push({x[0], x[1]}, {x[2], x[3]}, {.weight = x[4]});
      }
    } else if (verb == "close") {
      run_.chain(order.at("chain")).close();
    } else if (verb == "stop") {
      return run_.stop() ? outcome_json(*run_.stop()) : json();
    } else if (verb == "warnings") {
      const std::scoped_lock lock(mutex_);
      return warnings_;
    } else if (verb == "finish") {
      const std::optional<ksdmon::Report> report = run_.finish();
      return report ? report_json(*report) : json();
    } else if (verb == "runs") {
      json runs = json::array();
      for (const ksdmon::RunInfo& run : client_.list_runs()) {
        runs.push_back(report_json(run.report));
      }
      return runs;
    }
    return {};
  }

 private:
  std::mutex mutex_;
  std::vector<std::string> warnings_;
  ksdmon::Client client_;
  ksdmon::Run run_;
};

}  // namespace

int main() {
  try {
    std::string line;
    std::getline(std::cin, line);
    Sampler sampler(json::parse(line));
    std::cout << "null\n" << std::flush;
    while (std::getline(std::cin, line)) {
      std::cout << sampler.obey(json::parse(line)) << '\n' << std::flush;
    }
    return 0;
  } catch (const std::exception& fault) {
    std::cerr << fault.what() << '\n';
    return 1;
  }
}
