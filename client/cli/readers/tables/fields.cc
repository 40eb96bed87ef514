#include "client/cli/readers/tables/fields.h"

#include <algorithm>
#include <utility>

#include "client/cli/readers/input/encoding.h"
#include "client/cli/readers/input/text.h"
#include "client/cli/readers/tables/numbers.h"

namespace ksdmon::readers {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

// A doubled quote stands for one.
std::size_t closing_quote(std::string_view line, std::size_t opening) {
  std::size_t at = line.find('"', opening + 1);
  while (at != nowhere && at + 1 < line.size() && line[at + 1] == '"') {
    at = line.find('"', at + 2);
  }
  return at;
}

std::size_t next_separator(std::string_view line, std::size_t from, char separator) {
  if (separator != ' ') {
    return std::min(line.find(separator, from), line.size());
  }
  while (from < line.size() && line[from] != ' ' && line[from] != '\t') {
    ++from;
  }
  return from;
}

std::size_t skip_padding(std::string_view line, std::size_t at, char separator) {
  while (at < line.size() && (line[at] == ' ' || (line[at] == '\t' && separator != '\t'))) {
    ++at;
  }
  return at;
}

// Where the name that starts at `from` ends: past the separators between an index's brackets.
std::size_t end_of_name(std::string_view line, std::size_t from, char separator) {
  const std::size_t end = next_separator(line, from, separator);
  const std::size_t bracket = line.substr(0, end).substr(from).find_last_of("[(])");
  if (bracket == nowhere || line[from + bracket] == ']' || line[from + bracket] == ')') {
    return end;
  }
  const std::size_t closing = line.find_first_of("[(])", end);
  const bool closed = closing != nowhere && (line[closing] == ']' || line[closing] == ')');
  return closed ? next_separator(line, closing, separator) : end;
}

template <auto end_of_field>
bool split(std::string_view line, char separator, std::vector<std::string_view>& fields) {
  fields.clear();
  for (std::size_t start = 0; start <= line.size();) {
    start = skip_padding(line, start, separator);
    if (start == line.size() && separator == ' ') {
      break;
    }
    const bool quoted = start < line.size() && line[start] == '"';
    const std::size_t closing = quoted ? closing_quote(line, start) : start;
    if (closing == nowhere) {
      fields.push_back(line.substr(start));
      return false;
    }
    const std::size_t end = end_of_field(line, closing, separator);
    const std::string_view field = trimmed(line.substr(start, end - start));
    const bool enclosed = quoted && field.size() == closing - start + 1;
    fields.push_back(enclosed ? trimmed(field.substr(1, field.size() - 2)) : field);
    start = end + 1;
  }
  return true;
}

}  // namespace

bool split_fields(std::string_view line, char separator, std::vector<std::string_view>& fields) {
  return split<next_separator>(line, separator, fields);
}

std::vector<std::string> split_names(std::string_view line, char separator) {
  std::vector<std::string_view> fields;
  const std::string text = decoded(line);
  split<end_of_name>(text, separator, fields);
  std::vector<std::string> names;
  names.reserve(fields.size());
  for (const std::string_view field : fields) {
    std::string name;
    for (std::size_t at = 0; at < field.size(); ++at) {
      name += field[at];
      at += field.substr(at).starts_with("\"\"") ? 1 : 0;
    }
    names.push_back(std::move(name));
  }
  return names;
}

bool is_blank(std::string_view line) {
  // 0x1A is the end-of-file mark that DOS tools append.
  return trimmed(line).find_first_not_of(" \t,;\"\x1A") == nowhere;
}

bool is_comment(std::string_view line) {
  line = trimmed(line);
  if (line.starts_with('"')) {
    line.remove_prefix(1);
  }
  if (!line.starts_with('#')) {
    return line.starts_with("```");
  }
  return !is_missing_value(line.substr(0, line.find_first_of(" \t,;\"")));
}

std::string_view comment_text(std::string_view line) {
  line.remove_prefix(std::min(line.find('#'), line.size()));
  line.remove_prefix(std::min(line.find_first_not_of("# "), line.size()));
  return line;
}

}  // namespace ksdmon::readers
