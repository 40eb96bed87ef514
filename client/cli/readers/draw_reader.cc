#include "client/cli/readers/draw_reader.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <limits>
#include <span>

#include "client/cli/readers/tables/numbers.h"
#include "core/validation.h"

namespace ksdmon::readers {
namespace {

// 1 and 1.0 are one chain, and so are "A" and "a".
std::string chain_label(Table& table, std::size_t column) {
  const std::string_view text = table.text(column);
  const auto number = parse_number(text);
  if (text.empty() || is_missing_value(text) || (number && !std::isfinite(number->value))) {
    refuse(table.place(), table.head().column_title(column) + " names no chain");
  }
  return number ? fmt::format("{}", number->value + 0.0) : lower_case(text);
}

bool is_summary_label(std::string_view text) {
  constexpr auto labels = std::to_array<std::string_view>(
      {"total", "totals", "grand total", "sum", "mean", "average", "median", "sd", "std"});
  return !text.empty() && text.front() > '9' && std::ranges::count(labels, lower_case(text)) > 0;
}

void append(Table& table, const Columns& columns, std::vector<double>& values,
            bool negated = false) {
  values.resize(values.size() + columns.size());
  const std::span<double> row = std::span(values).last(columns.size());
  table.numbers(columns, row.data());
  if (negated) {
    std::ranges::transform(row, row.begin(), std::negate<>());
  }
}

// Whether one coordinate of `values` is the same in every draw.
bool is_constant(const std::vector<DrawBatch>& chains, std::vector<double> DrawBatch::* values,
                 std::size_t coordinate, std::size_t dimension) {
  const double first = (chains.front().*values)[coordinate];
  return std::ranges::all_of(chains, [&](const DrawBatch& chain) {
    for (std::size_t draw = 0; draw < chain.count; ++draw) {
      if ((chain.*values)[draw * dimension + coordinate] != first) {
        return false;
      }
    }
    return true;
  });
}

}  // namespace

DrawReader::DrawReader(Table& draws, Table* scores, ColumnPlan plan, Notes& notes)
    : draws_(draws), scores_(scores), plan_(std::move(plan)), notes_(notes) {}

bool DrawReader::next_rows() {
  const bool more = draws_.next_row();
  if (scores_ != nullptr && scores_->next_row() != more) {
    const Table& longer = more ? draws_ : *scores_;
    const Table& shorter = more ? *scores_ : draws_;
    refuse(longer.place(), fmt::format("{} ends after {}, but this file goes on; each draw needs "
                                       "one row of scores",
                                       shorter.head().file, counted(rows_, "row")));
  }
  if (log_densities_ != nullptr) {
    next_log_density(more);
  }
  return more;
}

void DrawReader::use_log_densities(Table& table) {
  log_densities_ = &table;
  log_density_plan_ = plan_log_density(table.head(), draws_.head());
  plan_.extras.erase("log_density");
  plan_.extras_in_scores.erase("log_density");
}

void DrawReader::next_log_density(bool more_draws) {
  Table& table = *log_densities_;
  const std::size_t place = rows_ % log_density_plan_.values.size();
  const bool more = place > 0 || table.next_row();
  if (more != more_draws) {
    refuse(
        more ? table.place() : draws_.place(),
        fmt::format("{} ends after {}, but this file goes on; each row of draws needs one log "
                    "density",
                    (more ? draws_ : table).head().file, counted(rows_, more ? "row" : "value")));
  }
  if (more) {
    const std::size_t column = log_density_plan_.values[place];
    const bool missing = table.text(column).empty() || is_missing_value(table.text(column));
    log_density_ = missing ? std::numeric_limits<double>::quiet_NaN() : table.number(column);
  }
}

bool DrawReader::read_row() {
  if (!next_rows()) {
    return false;
  }
  if (!draws_.head().binary && is_summary_label(draws_.text(0))) {
    refuse(draws_.place(), fmt::format("{} marks a summary, not a draw; remove the row",
                                       in_quotes(draws_.text(0))));
  }
  if (rows_++ < plan_.skipped_rows) {
    draws_.number(plan_.positions.front());  // A row of words must not count as warm-up.
    return true;
  }
  Entry& entry = entry_of_row();
  check_labels(entry);
  append_draw(entry.chain.draws);
  entry.chain.origin.lines.push_back(draws_.line());
  if (scores_ != nullptr) {
    entry.chain.origin.score_lines.push_back(scores_->line());
  }
  return true;
}

DrawReader::Entry& DrawReader::entry_of_row() {
  std::string label;
  if (plan_.chain) {
    label = chain_label(draws_, *plan_.chain);
  } else if (const std::uint64_t length = draws_.head().rows_per_chain; length != 0) {
    label = std::to_string((rows_ - 1) / length);
  }
  if (plan_.chain_in_scores && chain_label(*scores_, *plan_.chain_in_scores) != label) {
    refuse(scores_->place(), fmt::format("this row is of another chain than {}", draws_.place()));
  }
  if (log_density_plan_.chain && plan_.chain &&
      chain_label(*log_densities_, *log_density_plan_.chain) != label) {
    refuse(log_densities_->place(),
           fmt::format("this row is of another chain than {}", draws_.place()));
  }
  const auto [found, is_new] = entry_of_label_.try_emplace(label, entries_.size());
  if (is_new && plan_.chain && entries_.size() == core::most_chains) {
    refuse(
        draws_.place(),
        fmt::format("{} names more than the limit of {}; if it is no chain's label, pass "
                    "--ignore-column for it",
                    draws_.head().column_title(*plan_.chain), counted(core::most_chains, "chain")));
  }
  if (is_new) {
    Entry& entry = entries_.emplace_back();
    entry.chain.origin.file = draws_.head().file;
    entry.chain.origin.binary = draws_.head().binary;
    if (scores_ != nullptr) {
      entry.chain.origin.score_file = scores_->head().file;
      entry.chain.origin.binary_scores = scores_->head().binary;
    }
    // A header may promise more than its file has.
    const std::size_t d = plan_.positions.size();
    const std::size_t room =
        std::min<std::uint64_t>(draws_.head().rows_per_chain, (1 << 24) / d) * d;
    entry.chain.draws.positions.reserve(room);
    entry.chain.draws.scores.reserve(room);
    if (const auto number = parse_number(label)) {
      entry.number = number->value;
    }
  }
  return entries_[found->second];
}

void DrawReader::check_labels(Entry& entry) {
  for (const std::size_t column : plan_.empty) {
    if (!draws_.text(column).empty()) {
      refuse(draws_.place(),
             fmt::format("{} holds {}, but is empty in the rows above",
                         draws_.head().column_title(column), in_quotes(draws_.text(column))));
    }
  }
  if (!plan_.counter || noted_order_) {
    return;
  }
  const auto count = parse_integer(draws_.text(*plan_.counter));
  if (count && entry.last_count && *count <= *entry.last_count) {
    noted_order_ = true;
    notes_.push_back(fmt::format(
        "{}: {} goes from {} to {}. Rows are taken in the file's order, so sort them if they are "
        "shuffled, or add a chain column if they are several chains",
        draws_.place(), draws_.head().column_title(*plan_.counter), *entry.last_count, *count));
  }
  entry.last_count = count;
}

void DrawReader::append_draw(DrawBatch& batch) {
  append(draws_, plan_.positions, batch.positions);
  append(scores_ != nullptr ? *scores_ : draws_, plan_.scores, batch.scores, plan_.from_cmdstan);
  append(draws_, plan_.diffusion, batch.diffusion);
  append(draws_, plan_.diffusion_divergence, batch.diffusion_divergence);
  each_column(
      [&](const DrawColumn& column, auto& values) {
        if (column.optional()) {
          append_extra(column, values);
        }
      },
      batch);
  if (log_densities_ != nullptr) {
    batch.log_density.push_back(log_density_);
  }
  for (const std::size_t column : plan_.quantities) {
    batch.quantities.push_back(draws_.number_or_nan(column));
  }
  ++batch.count;
}

void DrawReader::append_extra(const DrawColumn& extra, std::vector<double>& values) {
  if (const auto own = plan_.extras.find(extra.name); own != plan_.extras.end()) {
    values.push_back(extra.may_be_unknown() ? draws_.number_or_nan(own->second)
                                            : draws_.number(own->second));
  } else if (const auto apart = plan_.extras_in_scores.find(extra.name);
             apart != plan_.extras_in_scores.end()) {
    values.push_back(scores_->number_or_nan(apart->second));
  }
}

void DrawReader::append_extra(const DrawColumn& extra, std::vector<std::uint8_t>& flags) {
  const auto own = plan_.extras.find(extra.name);
  if (own == plan_.extras.end()) {
    return;
  }
  const auto flag = parse_flag(draws_.text(own->second));
  if (!flag) {
    refuse(draws_.place(), fmt::format("{} holds {}, which is not 0, 1, true or false",
                                       draws_.head().column_title(own->second),
                                       in_quotes(draws_.text(own->second))));
  }
  flags.push_back(*flag ? 1 : 0);
}

std::vector<Chain> DrawReader::take_chains() {
  if (std::ranges::all_of(entries_, [](const Entry& entry) { return entry.number.has_value(); })) {
    std::ranges::sort(entries_, {}, [](const Entry& entry) { return *entry.number; });
  } else if (plan_.chain) {
    // A misspelled name makes a chain of its own, which shows here.
    std::vector<std::string> labels(entries_.size());
    for (const auto& [label, index] : entry_of_label_) {
      labels[index] = fmt::format("{} ({})", in_quotes(label),
                                  counted(entries_[index].chain.draws.count, "draw"));
    }
    notes_.push_back(fmt::format("{}: the chains are, in order, {}", draws_.head().file,
                                 fmt::join(labels, ", ")));
  }
  std::vector<Chain> chains;
  chains.reserve(entries_.size());
  for (Entry& entry : entries_) {
    chains.push_back(std::move(entry.chain));
  }
  entries_.clear();
  entry_of_label_.clear();
  return chains;
}

void note_rounded_parameters(const ColumnPlan& plan, const std::vector<DrawBatch>& chains,
                             Notes& notes) {
  const std::size_t dimension = plan.names.size();
  std::vector<std::string> rounded;
  for (std::size_t index = 0; index < dimension; ++index) {
    if (is_constant(chains, &DrawBatch::positions, index, dimension) &&
        !is_constant(chains, &DrawBatch::scores, index, dimension)) {
      rounded.push_back(plan.names[index]);
    }
  }
  if (!rounded.empty()) {
    notes.push_back(fmt::format(
        "rounding has probably made {} constant: the score varies and the value does not; write "
        "more digits, or centre the parameter near 0{}{}",
        listed(rounded), plan.rounding_advice.empty() ? "" : ". ", plan.rounding_advice));
  }
}

}  // namespace ksdmon::readers
