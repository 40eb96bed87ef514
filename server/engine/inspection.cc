#include "server/engine/inspection.h"

#include <ksdmon/core.h>

#include <algorithm>
#include <deque>
#include <string>
#include <utility>

#include "core/draws/draw_source.h"
#include "core/parameter_table.h"
#include "core/remedies/remedies.h"
#include "server/engine/refusal.h"
#include "server/engine/text.h"

namespace ksdmon::server {
namespace {

constexpr std::size_t most_traced_chains = 8;
constexpr std::uint64_t most_trace_points = 1000;

// The draws that a run had when this was made.
class DrawsSoFar final : public core::DrawSource {
 public:
  explicit DrawsSoFar(const Run& run) : run_(run), lengths_(run.stored_lengths()) {}
  // Those of them that a report covers.
  DrawsSoFar(const Run& run, const Report& report)
      : run_(run), lengths_(run.identity().spec.chains) {
    std::ranges::transform(report.chains, lengths_.begin(), &ChainReport::draws);
  }

  [[nodiscard]] std::vector<std::uint64_t> lengths() const override { return lengths_; }

  [[nodiscard]] DrawBatch read(std::size_t chain, std::uint64_t first,
                               std::size_t count) const override {
    DrawBatch batch;
    while (batch.count < count) {
      const DrawBatch part = run_.read(chain, first + batch.count, first + count);
      core::append_draws(batch, part, 0, part.count);
    }
    return batch;
  }

 private:
  const Run& run_;
  std::vector<std::uint64_t> lengths_;
};

double share_of(std::uint64_t done, std::uint64_t total) {
  return static_cast<double>(done) / static_cast<double>(std::max<std::uint64_t>(total, 1));
}

Work on_one_thread(const InspectionProgress& progress) {
  return {.threads = 1, .progress = [&progress](std::uint64_t done, std::uint64_t total) {
            progress(share_of(done, total));
          }};
}

// A page asks for these again and again, so they leave the runs room to grow.
void reserve_sparingly(Reservation& room, const Budget& memory, std::uint64_t bytes,
                       const std::string& what) {
  if (bytes > memory.left() / 2 || !room.try_set(bytes)) {
    throw Refusal(Cause::limit, what + " needs " + size_text(bytes) +
                                    ", and may take half of the " + size_text(memory.left()) +
                                    " that is left of the server's --max-memory");
  }
}

std::size_t index_of_parameter(const RunSpec& spec, std::string_view name) {
  for (std::size_t index = 0; index < spec.dimension; ++index) {
    if (parameter_name(spec, index) == name) {
      return index;
    }
  }
  throw Refusal(Cause::invalid_input,
                run_place(spec.name) + " has no parameter '" + printable(name, 256) + "'");
}

}  // namespace

std::vector<ParameterRow> stored_parameter_table(const Run& run, Budget& memory,
                                                 const InspectionProgress& progress) {
  const RunSnapshot snapshot = run.snapshot();
  const RunSpec& spec = snapshot.spec();
  const DrawsSoFar draws(run);
  Reservation room(memory);
  const std::uint64_t bytes = core::parameter_table_memory(spec, snapshot.stored_draws);
  if (!room.try_set(bytes)) {
    throw Refusal(Cause::limit, run_place(spec.name) + ": the table of parameters needs " +
                                    size_text(bytes) + ", and " + size_text(memory.left()) +
                                    " is left of the server's --max-memory");
  }
  return core::parameter_table(spec, draws, snapshot.summary->report.first_kept_draw.value_or(0),
                               on_one_thread(progress));
}

PosteriorSummary stored_summary(const Run& run, Budget& memory,
                                const InspectionProgress& progress) {
  const RunSpec& spec = run.identity().spec;
  const Report report = run.snapshot().summary->report;
  Reservation room(memory);
  reserve_sparingly(room, memory, core::summary_memory(spec, report.draws),
                    run_place(spec.name) + ": the summary");
  return core::summarise(spec, DrawsSoFar(run, report), nullptr, {.report = report},
                         on_one_thread(progress));
}

Comparison stored_comparison(std::span<const std::shared_ptr<const Run>> runs, Budget& memory,
                             const InspectionProgress& progress) {
  std::deque<DrawsSoFar> draws;
  std::vector<core::RunToCompare> compared;
  for (const std::shared_ptr<const Run>& run : runs) {
    const Report report = run->snapshot().summary->report;
    compared.push_back(
        {run->identity().spec, &draws.emplace_back(*run, report), {.report = report}});
  }
  Reservation room(memory);
  reserve_sparingly(room, memory, core::comparison_memory(compared), "the comparison");
  return core::compare_runs(compared, on_one_thread(progress));
}

Traces stored_traces(const Run& run, std::string_view parameter,
                     const InspectionProgress& progress) {
  const RunSpec& spec = run.identity().spec;
  const std::size_t index = index_of_parameter(spec, parameter);
  std::vector<std::uint64_t> lengths = run.stored_lengths();
  lengths.resize(std::min(lengths.size(), most_traced_chains));
  const std::uint64_t longest = std::max<std::uint64_t>(std::ranges::max(lengths), 1);
  Traces traces{.stride = ((longest - 1) / most_trace_points) + 1};
  for (std::size_t chain = 0; chain < lengths.size(); ++chain) {
    std::vector<double>& values = traces.chains.emplace_back();
    for (std::uint64_t draw = 0; draw < lengths[chain]; draw += traces.stride) {
      progress(share_of((chain * longest) + draw, lengths.size() * longest));
      values.push_back(run.read(chain, draw, draw + 1).positions.at(index));
    }
  }
  return traces;
}

Refusal too_many_inspections() {
  return {Cause::limit,
          "the server is busy with other readers' tables and traces; ask again later"};
}

}  // namespace ksdmon::server
