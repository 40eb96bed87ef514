// A checkpoint is a cache, not a stored format: another release ignores it and works from the
// draws.
#include <zlib.h>

#include <algorithm>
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
constexpr std::string_view checkpoint_tag = "ksdmon sums 3\n";

std::string seal_of(std::string_view body) {
  const auto sum = crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size());
  std::string digits = std::to_string(sum);
  digits.resize(10, ' ');
  return std::string(checkpoint_tag) + digits;
}

}  // namespace

std::string Monitor::State::checkpoint() const {
  std::ostringstream stream;
  const std::string room = seal_of("");
  stream << room;
  {
    cereal::BinaryOutputArchive archive(stream);
    archive(spec_.dimension, progress_.reported, progress_.next_look, progress_.typical_diagonal,
            progress_.look_warnings, progress_.later_misfit, progress_.report, progress_.history);
    for (const auto* tally : {&progress_.exact, &progress_.sketch}) {
      archive(*tally != nullptr);
      if (*tally) {
        archive((*tally)->epoch(), **tally);
      }
    }
  }
  std::string bytes = std::move(stream).str();
  bytes.replace(0, room.size(), seal_of(std::string_view(bytes).substr(room.size())));
  return bytes;
}

bool Monitor::State::restore(std::string_view checkpoint) {
  const std::string_view body = checkpoint.substr(std::min(checkpoint.size(), seal_of("").size()));
  if (!checkpoint.starts_with(seal_of(body))) {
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
