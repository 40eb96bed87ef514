// A checkpoint is a cache, not a stored format: another release ignores it and works from the
// draws.
#include <zlib.h>

#include <algorithm>
#include <cereal/archives/adapters.hpp>
#include <cereal/archives/binary.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/vector.hpp>
#include <sstream>

#include "core/monitor_state.h"

namespace ksdmon {

template <typename Archive>
void serialize(Archive& archive, Notice& notice) {
  archive(notice.code, notice.message);
}

template <typename Archive>
void serialize(Archive& archive, ParameterError& error) {
  archive(error.parameter, error.moment, error.error, error.standard_error, error.tolerance);
}

template <typename Archive>
void serialize(Archive& archive, ChainReport& chain) {
  archive(chain.draws, chain.divergent, chain.ksd);
}

template <typename Archive>
void serialize(Archive& archive, Report& report) {
  archive(report.verdict, report.reason, report.stop_cause, report.stop_message, report.decided_at,
          report.last_look, report.first_kept_draw, report.stein_ess, report.mixing_ess,
          report.blockers, report.draws_needed, report.worst_parameters, report.draws, report.ksd,
          report.independent_ksd, report.exact, report.chains, report.warnings);
}

template <typename Archive>
void serialize(Archive& archive, HistoryPoint& point) {
  archive(point.draws, point.ksd, point.independent_ksd, point.stein_ess, point.mixing_ess);
}

namespace core {
namespace {

// Raise the number whenever a serialize() or the meaning of a sum changes.
constexpr std::string_view checkpoint_tag = "ksdmon sums 4\n";

std::string seal_of(const std::vector<std::string_view>& body) {
  uLong sum = 0;
  for (const std::string_view piece : body) {
    sum = piece.empty() ? sum
                        : crc32_z(sum, reinterpret_cast<const Bytef*>(piece.data()), piece.size());
  }
  std::string digits = std::to_string(sum);
  digits.resize(10, ' ');
  return std::string(checkpoint_tag) + digits;
}

class CheckpointSink final : public std::streambuf {
 public:
  Checkpoint checkpoint;

 private:
  std::streamsize xsputn(const char* data, std::streamsize count) override {
    checkpoint.append({data, static_cast<std::size_t>(count)});
    return count;
  }
};

using CheckpointArchive = cereal::UserDataAdapter<Checkpoint, cereal::BinaryOutputArchive>;

}  // namespace

// In the form that cereal gives a vector.
template <typename Archive>
void save(Archive& archive, const SharedArray& array) {
  archive(cereal::make_size_tag(static_cast<cereal::size_type>(array.values->size())));
  cereal::get_user_data<Checkpoint>(archive).append(array);
}

template <typename Archive>
void load(Archive& archive, SharedArray& array) {
  auto values = std::make_shared<std::vector<double>>();
  archive(*values);
  array.values = std::move(values);
}

Checkpoint Monitor::State::checkpoint() const {
  CheckpointSink sink;
  std::ostream stream(&sink);
  CheckpointArchive archive(sink.checkpoint, stream);
  archive(spec_.dimension, progress_.reported, progress_.next_look, progress_.typical_diagonal,
          progress_.look_warnings, progress_.later_misfit, progress_.report, progress_.history);
  for (const auto* tally : {&progress_.exact, &progress_.sketch}) {
    archive(*tally != nullptr);
    if (*tally) {
      archive((*tally)->epoch(), **tally);
    }
  }
  sink.checkpoint.append(seal_of(sink.checkpoint.pieces()));
  return std::move(sink.checkpoint);
}

bool Monitor::State::restore(std::string_view checkpoint) {
  std::string_view body = checkpoint;
  body.remove_suffix(std::min(body.size(), seal_of({}).size()));
  if (!checkpoint.ends_with(seal_of({body}))) {
    return false;
  }
  const Lengths lengths = source_.lengths();
  const auto is_there = [&](const Lengths& counts) {
    return std::equal(counts.begin(), counts.end(), lengths.begin(), lengths.end(),
                      std::less_equal<>());
  };

  std::istringstream stream{std::string(body)};
  cereal::BinaryInputArchive archive(stream);
  Progress loaded{.report = empty_report(spec_)};
  std::size_t dimension = 0;
  archive(dimension, loaded.reported, loaded.next_look, loaded.typical_diagonal,
          loaded.look_warnings, loaded.later_misfit, loaded.report, loaded.history);
  if (dimension != spec_.dimension || !is_there(loaded.reported)) {
    return false;
  }
  for (auto* tally : {&loaded.exact, &loaded.sketch}) {
    bool present = false;
    archive(present);
    if (present) {
      Epoch epoch;
      archive(epoch);
      *tally = std::make_unique<Tally>(spec_, epoch, Frame());
      archive(**tally);
      if (!is_there((*tally)->counts())) {
        return false;
      }
      (*tally)->reread(source_);
    }
  }
  loaded.report.backlog = total_of(lengths) - loaded.report.draws;
  progress_ = std::move(loaded);
  return true;
}

}  // namespace core
}  // namespace ksdmon
