// What must hold for any bytes at all. The fuzzer and the replay of its findings both call it.
#pragma once

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>

#include "client/cli/readers/growing_file.h"
#include "client/cli/readers/read_run.h"
#include "client/cli/repair/config_json.h"
#include "client/cli/repair/output_file.h"
#include "text/text.h"

namespace ksdmon::readers::fuzz {

// Cuts an input into two files.
inline constexpr std::string_view divider = "\n====\n";

inline void require(bool condition, const char* what) {
  if (!condition) {
    throw std::logic_error(what);
  }
}

inline void check_message(std::string_view message) {
  require(!message.empty() && printable(message) == message, "a message is not printable");
}

inline void check_run(const RunFiles& run) {
  const std::size_t dimension = run.parameter_names.size();
  require(dimension > 0 && !run.chains.empty(), "an empty run");
  require(run.origins.size() == run.chains.size(), "a chain without an origin");
  RunSpec spec{.dimension = dimension};
  if (run.diffusion_shape) {
    spec.settings.diffusion = Diffusion::supplied;
    spec.settings.diffusion_shape = *run.diffusion_shape;
  }
  for (std::size_t chain = 0; chain < run.chains.size(); ++chain) {
    const DrawBatch& batch = run.chains[chain];
    require(batch.count > 0 && batch.positions.size() == batch.count * dimension &&
                batch.scores.size() == batch.positions.size() &&
                batch.diffusion.size() == batch.count * diffusion_width(spec) &&
                run.origins[chain].lines.size() == batch.count,
            "arrays of the wrong length");
  }
  for (const std::string& name : run.parameter_names) {
    require(!name.empty() && as_utf8(name) == name, "a name is not UTF-8");
  }
  std::ranges::for_each(run.notes, check_message);
}

template <typename Read>
void reads_or_refuses(Read read) {
  try {
    read();
  } catch (const ReadError& error) {
    check_message(error.what());
  }
}

// Throws std::logic_error, or crashes, at a fault. It saves its files in `folder`.
inline void read_anything(std::string_view input, const std::filesystem::path& folder) {
  const std::string first = folder / "first";
  const std::string second = folder / "second";
  const std::size_t cut = input.find(divider);
  std::ofstream(first, std::ios::binary) << input.substr(0, cut);
  if (cut != std::string_view::npos) {
    std::ofstream(second, std::ios::binary) << input.substr(cut + divider.size());
    reads_or_refuses([&] { check_run(read_run({first}, {.score_files = {second}})); });
    reads_or_refuses([&] { check_run(read_run({first, second})); });
    return;
  }
  reads_or_refuses([&] { check_run(read_run({first})); });
  reads_or_refuses([&] {
    const ReadOptions options;
    Notes notes;
    GrowingFile file(first, options, notes);
    while (file.open() && file.read(2).draws.count > 0) {
    }
  });
  reads_or_refuses([&] {
    const repair::OutputFile output(first);
    std::ostringstream copy;
    output.write_finished(output.draws(), copy);
    repair::config_json(output.preamble(output.draws()), "first", 1);
    std::ofstream(second, std::ios::binary) << copy.str();
    require(repair::OutputFile(second).draws() == output.draws(), "a repair lost draws");
  });
}

}  // namespace ksdmon::readers::fuzz
