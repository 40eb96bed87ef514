// A report with its tables and pictures as one HTML file, for `--html` and `Report.to_html`.
#pragma once

#include <ksdmon/fields.h>
#include <ksdmon/report.h>

#include <string>
#include <vector>

namespace ksdmon {

// Cells in words, so that the file has those of the caller's own view.
struct TextTable {
  std::string title;
  std::vector<std::vector<std::string>> rows;  // The first has the headings.
  std::vector<std::string> notes;
  std::vector<Notice> warnings;
};

constexpr void list_fields(Of<TextTable> /*type*/, auto field) {
  field("title", &TextTable::title);
  field("rows", &TextTable::rows);
  field("notes", &TextTable::notes);
  field("warnings", &TextTable::warnings);
}

// Sentences are shown as they are, so the caller spells the settings in them.
struct HtmlContents {
  Report report;
  std::vector<HistoryPoint> history;
  bool finished = true;            // No more draws are on their way.
  std::vector<std::string> about;  // Lines for the foot: the source, the settings, the date.
  std::vector<TextTable> tables;
};

constexpr void list_fields(Of<HtmlContents> /*type*/, auto field) {
  field("report", &HtmlContents::report);
  field("history", &HtmlContents::history);
  field("finished", &HtmlContents::finished);
  field("about", &HtmlContents::about);
  field("tables", &HtmlContents::tables);
}

// In UTF-8. It has no script and refers to no other file.
std::string html_report(const HtmlContents& contents);

}  // namespace ksdmon
