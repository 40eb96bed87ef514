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

// Counts what is written, and appends it to a string if it has one.
class ByteSink final : public std::streambuf {
 public:
  explicit ByteSink(std::string* bytes) : bytes_(bytes) {}

  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  std::streamsize xsputn(const char* data, std::streamsize count) override {
    size_ += static_cast<std::size_t>(count);
    if (bytes_ != nullptr && count > 0) {
      bytes_->append(data, static_cast<std::size_t>(count));
    }
    return count;
  }

  std::string* bytes_;
  std::size_t size_ = 0;
};

}  // namespace

std::string Monitor::State::checkpoint() const {
  const auto write = [this](std::string* bytes) {
    ByteSink sink(bytes);
    std::ostream stream(&sink);
    cereal::BinaryOutputArchive archive(stream);
    archive(spec_.dimension, progress_.reported, progress_.next_look, progress_.typical_diagonal,
            progress_.look_warnings, progress_.later_misfit, progress_.report, progress_.history);
    for (const auto* tally : {&progress_.exact, &progress_.sketch}) {
      archive(*tally != nullptr);
      if (*tally) {
        archive((*tally)->epoch(), **tally);
      }
    }
    return sink.size();
  };
  // Measured first: a string that grows by doubling would briefly take three times the room.
  std::string bytes = seal_of("");
  const std::size_t room = bytes.size();
  bytes.reserve(room + write(nullptr));
  write(&bytes);
  bytes.replace(0, room, seal_of(std::string_view(bytes).substr(room)));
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
