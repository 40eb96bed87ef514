// The core's own time, for in_process.py. The file holds float64 draws of a standard normal, chain
// after chain. Each line of input names a function, and is answered by its CPU seconds and its KSD.
#include <ksdmon/core.h>

#include <cstddef>
#include <ctime>
#include <exception>
#include <fstream>
#include <iostream>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

void answer_requests(const std::vector<std::string>& arguments) {
  const ksdmon::RunSpec spec{.dimension = std::stoul(arguments.at(3)),
                             .chains = std::stoul(arguments.at(1))};
  const std::size_t count = std::stoul(arguments.at(2));
  std::ifstream file(arguments.at(0), std::ios::binary);
  std::vector<ksdmon::DrawBatch> batches(spec.chains);
  std::vector<ksdmon::DrawsView> chains;
  for (ksdmon::DrawBatch& batch : batches) {
    batch.count = count;
    batch.positions.resize(count * spec.dimension);
    const auto bytes = static_cast<std::streamsize>(std::span(batch.positions).size_bytes());
    if (!file.read(reinterpret_cast<char*>(batch.positions.data()), bytes)) {
      throw std::runtime_error("the file is too short");
    }
    for (const double position : batch.positions) {
      batch.scores.push_back(-position);
    }
    chains.push_back(ksdmon::view_of(batch));
  }

  const ksdmon::Work work{.threads = 1};
  std::cout.precision(17);
  for (std::string function; std::getline(std::cin, function);) {
    const std::clock_t start = std::clock();
    const double ksd = function == "ksd"
                           ? ksdmon::ksd(spec, chains, work)
                           : ksdmon::evaluate(spec, chains, {}, work).report.ksd.value_or(0);
    std::cout << static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC << ' ' << ksd << '\n'
              << std::flush;
  }
}

}  // namespace

int main(int argc, char** argv) {
  try {
    answer_requests({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::cerr << error.what() << "\nusage: ksdmon-bench-evaluate FILE CHAINS DRAWS DIMENSION\n";
    return 1;
  }
}
