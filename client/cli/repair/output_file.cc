#include "client/cli/repair/output_file.h"

#include <fmt/format.h>

#include <algorithm>

#include "client/cli/readers/input/line_reader.h"
#include "client/cli/readers/tables/fields.h"
#include "client/cli/readers/tables/numbers.h"

namespace ksdmon::repair {
namespace {

using readers::Line;
using readers::LineReader;
using readers::refuse;

// Its loaders find the end of the draws by this comment. The times died with the sampler.
constexpr std::string_view untimed_footer =
    "# \n"
    "#  Elapsed Time: 0 seconds (Warm-up)\n"
    "#                0 seconds (Sampling)\n"
    "#                0 seconds (Total)\n"
    "# \n";

bool next_whole_line(LineReader& reader, Line& line) {
  while (reader.next(line) && line.ended) {
    if (!readers::trimmed(line.text).empty()) {
      return true;
    }
  }
  return false;
}

}  // namespace

OutputFile::OutputFile(std::string path)
    : path_(std::move(path)), name_(readers::display_name(path_)), settings_({}, name_) {
  LineReader reader(readers::open_bytes(path_));
  Line line;
  std::vector<std::string> comments;
  while (header_.empty() && next_whole_line(reader, line)) {
    if (line.text.starts_with('#')) {
      preamble_.push_back(line.text);
      comments.emplace_back(readers::comment_text(line.text));
    } else {
      header_ = line.text;
      header_line_ = line.number;
    }
  }
  settings_ = {comments, name_};
  if (!settings_.present() || settings_.text("method") != "sample") {
    refuse(name_, "this is not the output of CmdStan's method=sample, by the comments at its top");
  }
  if (!header_.empty() && !header_.starts_with("lp__,")) {
    refuse(readers::place_in(name_, header_line_),
           "this is not the header that CmdStan wrote; give its files as it left them");
  }
  const auto width = static_cast<std::size_t>(std::ranges::count(header_, ',')) + 1;
  std::vector<std::string_view> fields;
  while (next_whole_line(reader, line)) {
    if (line.text.starts_with('#')) {
      footer_.push_back(line.text);
      continue;
    }
    readers::split_fields(line.text, ',', fields);
    if (fields.size() != width || !std::ranges::all_of(fields, readers::is_number)) {
      refuse(readers::place_in(name_, line.number),
             fmt::format("this is not a row of {} numbers; the file has damage of another kind "
                         "than an interruption",
                         width));
    }
    footer_.clear();
    ++rows_;
  }
  if (rows_ <= settings_.warmup_rows()) {
    refuse(name_,
           "no draws: this chain had not started, or was still in warm-up. Leave it out to repair "
           "the others");
  }
  if (std::ranges::none_of(footer_, [](const auto& text) { return text.ends_with("(Total)"); })) {
    footer_.clear();
  }
}

std::vector<std::string> OutputFile::preamble(std::uint64_t draws) const {
  // num_samples counts iterations, before thinning.
  const std::uint64_t samples = std::min(draws * settings_.thin(), settings_.count("num_samples"));
  if ((samples + settings_.thin() - 1) / settings_.thin() != draws) {
    refuse(name_, "the file has more draws than its num_samples allows");
  }
  std::vector<std::string> lines = preamble_;
  for (std::string& line : lines) {
    if (readers::comment_text(line).starts_with("num_samples")) {
      line = fmt::format("{}num_samples = {}", line.substr(0, line.find("num_samples")), samples);
    }
  }
  return lines;
}

void OutputFile::write_finished(std::uint64_t draws, std::ostream& out) const {
  for (const std::string& text : preamble(draws)) {
    out << text << '\n';
  }
  LineReader reader(readers::open_bytes(path_));
  Line line;
  // The header is one more line that is not a comment.
  for (std::uint64_t wanted = 1 + settings_.warmup_rows() + draws; wanted > 0;) {
    if (!next_whole_line(reader, line)) {
      refuse(name_, "the file became shorter while it was copied");
    }
    if (line.number >= header_line_) {
      out << line.text << '\n';
      wanted -= line.text.starts_with('#') ? 0 : 1;
    }
  }
  for (const std::string& text : footer_) {
    out << text << '\n';
  }
  if (footer_.empty()) {
    out << untimed_footer;
  }
}

}  // namespace ksdmon::repair
