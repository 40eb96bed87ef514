#include "client/cli/options/stan_targets.h"

#include <cmath>
#include <cstddef>
#include <set>
#include <utility>

#include "client/cli/output/terminal.h"
#include "client/cli/readers/stan_output.h"
#include "core/draws/targets.h"

namespace ksdmon::cli {

void add_stan_targets(const InputOptions& options, RunSpec& spec, std::vector<DrawBatch>& chains) {
  std::vector<readers::StanOutput> outputs;
  for (const std::string& file : options.files) {
    auto output = readers::find_stan_output(file, options.read.ignored_columns);
    if (output && (outputs.empty() || output->names == outputs.front().names)) {
      outputs.push_back(std::move(*output));
    }
  }
  if (outputs.size() != chains.size() || !spec.quantity_names.empty()) {
    print_note(unconstrained_targets_note);
    return;
  }
  const std::vector<std::string>& names = outputs.front().names;
  RunSpec with_all = spec;
  with_all.quantity_names = names;
  std::set<std::size_t> columns;
  for (const core::Target& target : core::targets_of(with_all)) {
    if (target.variable >= spec.dimension) {
      columns.insert(target.variable - spec.dimension);
    }
  }
  for (const std::size_t column : columns) {
    spec.quantity_names.push_back(names[column]);
  }
  for (std::size_t chain = 0; chain < chains.size(); ++chain) {
    const std::vector<double>& values = outputs[chain].values;
    for (std::size_t draw = 0; draw < chains[chain].count; ++draw) {
      for (const std::size_t column : columns) {
        const std::size_t at = (draw * names.size()) + column;
        chains[chain].quantities.push_back(at < values.size() ? values[at] : std::nan(""));
      }
    }
  }
}

}  // namespace ksdmon::cli
