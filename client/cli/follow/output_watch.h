#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "client/cli/follow/sampler_process.h"
#include "client/cli/readers/tables/table.h"

namespace ksdmon::follow {

// CmdStan buffers its output file apart from its diagnostic file, and a signal loses what is in
// the buffer. This tells when the output holds the draws that a verdict is about. One thread at a
// time may use it.
class OutputWatch {
 public:
  // `diagnostics` is the head of any of the `followed` files.
  OutputWatch(const std::vector<SamplerProcess>& samplers, const std::vector<std::string>& followed,
              const readers::TableHead& diagnostics, std::size_t dimension);

  // Whether each chain's output has `draws` draws on disk. Every chain that is still running has
  // `diagnosed` or more in its diagnostic file.
  bool holds(std::uint64_t draws, std::uint64_t diagnosed);

  // Those that were found, in order of name.
  [[nodiscard]] std::vector<std::string> files() const;

 private:
  struct Output {
    std::filesystem::path path;
    std::unique_ptr<readers::Table> table;
    std::uint64_t rows = 0;
  };

  bool holds_rows(Output& output, std::uint64_t rows);

  std::vector<Output> outputs_;
  std::size_t chains_;
  std::uint64_t warmup_rows_ = 0;
  std::uint64_t most_buffered_rows_ = 0;
  readers::Notes unused_notes_;
};

}  // namespace ksdmon::follow
