#include "collector/gate/reports/step_summary.h"

#include <algorithm>
#include <numeric>
#include <span>
#include <tuple>

#include "collector/base/text.h"
#include "collector/base/units.h"

namespace prof::gate {
namespace {

// Cuts the middle out of a text that would crowd out the rest. It counts bytes, unlike fit_width, since a
// character may take no column.
void abridge(std::string& text) {
  constexpr size_t kBytesKeptAtEachEnd = 1000;
  if (text.size() <= 2 * kBytesKeptAtEachEnd) return;
  text = terminal_text(text);
  const auto start_of_character = [&](size_t position) {
    while ((static_cast<uint8_t>(text[position]) & 0xc0U) == 0x80) --position;
    return position;
  };
  const size_t from = start_of_character(kBytesKeptAtEachEnd);
  text.replace(from, start_of_character(text.size() - kBytesKeptAtEachEnd) - from, "...");
}

void abridge(ReportSection& section) {
  abridge(section.headline);
  for (std::string& line : section.lines) abridge(line);
  for (std::string& note : section.notes) abridge(note);
  for (views::Table& table : section.tables) {
    for (views::Table::Row& row : table.rows) {
      abridge(row.name);
      abridge(row.note);
    }
  }
}

size_t count_details(const ReportSection& section) {
  size_t count = section.lines.size() + section.notes.size();
  for (const views::Table& table : section.tables) count += table.rows.size();
  return count;
}

// Notes are kept before rows, since they say how far the rows can be trusted.
ReportSection with_first_details(ReportSection section, size_t count) {
  const auto keep = [&](auto& details) {
    details.resize(std::min(details.size(), count));
    count -= details.size();
  };
  keep(section.lines);
  keep(section.notes);
  for (views::Table& table : section.tables) keep(table.rows);
  std::erase_if(section.tables, [](const views::Table& table) { return table.rows.empty(); });
  return section;
}

std::string section_markdown(const ReportSection& section) {
  StringOutput out;
  write_section_markdown(section, out);
  return out.text();
}

std::string omission_notice(size_t details, std::span<const ReportSection> sections, std::string place) {
  std::string what = details > 0 ? format_count(details, "line", "lines") + " of the section above" : "";
  if (!sections.empty()) {
    const auto count = [&](Severity severity) {
      return static_cast<uint64_t>(std::ranges::count(sections, severity, &ReportSection::severity));
    };
    what += fmt::format("{}{}, with {} and {}", details > 0 ? ", and " : "",
                        format_count(sections.size(), "section", "sections"),
                        format_count(count(Severity::failure), "failure", "failures"),
                        format_count(count(Severity::warning), "warning", "warnings"));
  }
  abridge(place);
  return fmt::format("**Left out to fit GitHub's limit:** {}. The whole report is in {}.\n", what,
                     markdown_text(place));
}

}  // namespace

std::string step_summary(const CiReport& report, size_t room, const std::string& place_of_whole) {
  std::vector<ReportSection> sections = report.sections;
  if (sections.empty()) return "";
  std::ranges::stable_sort(
      sections.begin() + 1, sections.end(), std::greater(),
      [](const ReportSection& section) { return std::tuple(section.severity, section.size); });
  std::string text;
  std::vector<size_t> starts;
  for (ReportSection& section : sections) {
    abridge(section);
    starts.push_back(text.size());
    text += section_markdown(section);
    if (text.size() > room) break;
  }
  if (text.size() <= room) return text;

  // End in the last section that has room for its headline and the notice.
  for (size_t last = starts.size(); last-- > 0;) {
    const size_t details = count_details(sections[last]);
    const auto ending = [&](size_t kept) {
      return section_markdown(with_first_details(sections[last], kept)) +
             omission_notice(details - kept, std::span(sections).subspan(last + 1), place_of_whole);
    };
    const auto fits = [&](size_t kept) { return starts[last] + ending(kept).size() <= room; };
    std::vector<size_t> counts(details + 1);
    std::iota(counts.begin(), counts.end(), 0);
    const auto too_many = std::ranges::partition_point(counts, fits);
    if (too_many != counts.begin()) return text.substr(0, starts[last]) + ending(*std::prev(too_many));
  }
  return "";
}

}  // namespace prof::gate
