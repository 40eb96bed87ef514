#pragma once

#include <ksdmon/client.h>

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "client/cli/demo/langevin.h"

namespace ksdmon::cli {

struct DemoResult {
  Report report;
  // Of the draws that the verdict is about; NaN if they are too few.
  double split_rhat = 0;      // The worst parameter's.
  double bulk_ess = 0;        // The worst parameter's.
  double variance_ratio = 0;  // To the true variance, on average over the parameters.
};

// Four chains that sample, as a user's would, until their callbacks stop them. Not thread-safe.
class DemoRun {
 public:
  // Takes the first name of `stem`, `stem`-2, ... that is free, counting from `round`.
  DemoRun(const Client& client, const std::string& stem, std::uint64_t round, bool metropolis);
  DemoRun(const DemoRun&) = delete;
  DemoRun& operator=(const DemoRun&) = delete;

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool sampling() const;

  // One more draw of each chain that has not been stopped. Throws Error if no stop can come.
  void step();

  // Throws Error if the run has detached.
  DemoResult finish();

 private:
  struct Sampler {
    LangevinChain langevin;
    Chain chain;
    std::vector<DemoVector> draws;
    bool stopped = false;
  };

  [[nodiscard]] RunSpec spec_named(const std::string& name) const;
  [[nodiscard]] std::string claim_name(const Client& client, const std::string& stem,
                                       std::uint64_t round) const;

  DemoTarget target_;
  std::string name_;
  std::atomic<bool> warned_ = false;
  std::string address_;
  Run run_;
  std::vector<Sampler> samplers_;
};

}  // namespace ksdmon::cli
