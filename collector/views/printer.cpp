#include "collector/views/printer.h"

#include <algorithm>

#include "collector/analysis/short_names.h"
#include "collector/base/text.h"

namespace prof::views {
namespace {

constexpr size_t kColumnGap = 2;
constexpr size_t kWidestNote = 28;     // unless its name leaves more; fits "ld-linux-x86-64.so.2"
constexpr size_t kNarrowestNote = 16;  // fits a script's place, such as "pipeline.py:120"
constexpr size_t kNarrowestName = 40;  // a note is cut to that, then dropped, if it would leave its name less
constexpr size_t kWidestPaddedName = 72;  // one long name must not push every note far out
// Whole names run to kilobytes, and GitHub drops a step summary of over a megabyte.
constexpr size_t kWidestMarkdownName = 400;

std::string spaces_to(size_t width, std::string_view safe_text) {
  return fmt::format("{:{}}", "", width - std::min(width, display_width(safe_text)));
}

size_t less(size_t width, size_t taken) { return width - std::min(width, taken); }

// 0 to drop it.
size_t width_for_note(size_t name, size_t narrowest_name, size_t note, size_t room) {
  const auto beside = [&](size_t name_width) { return std::min(note, less(room, name_width + kColumnGap)); };
  const size_t width = std::max(beside(name), std::min(beside(narrowest_name), kWidestNote));
  return width >= std::min(note, kNarrowestNote) ? width : 0;
}

}  // namespace

struct Printer::Layout {
  std::vector<size_t> figures;  // their widths
  size_t room = SIZE_MAX;       // for a name and its note
  size_t padded_name = 0;
  Table::Cut cut = Table::Cut::middle;
};

void Printer::heading(std::string_view text) {
  const std::string line = log_line(text);
  out_.print("{}\n", terminal_.paint(Style::bold,
                                     terminal_.columns == 0 ? line : fit_width(line, terminal_.columns)));
}

void Printer::paragraph(std::string_view text, std::string_view label, Style label_style) {
  const size_t indent = label.empty() ? 0 : label.size() + 1;
  std::string lead = label.empty() ? "" : terminal_.paint(label_style, label) + " ";
  const size_t columns = terminal_.columns > indent ? terminal_.columns - indent : 0;
  for (const std::string& line : wrap_words(terminal_text(text), columns)) {
    // A narrow terminal wraps a long path, which can then still be copied.
    const size_t width =
        terminal_.columns == 0 ? SIZE_MAX : std::max(terminal_.columns, kWidestReport) - indent;
    out_.print("{}{}\n", lead, fit_width(log_line(line), width));
    lead.assign(indent, ' ');
  }
}

void Printer::alert(std::string_view text) {
  for (const std::string& line : wrap_words(terminal_text(text), terminal_.columns))
    out_.print("{}\n", terminal_.paint(Style::bold, terminal_.paint(Style::red, log_line(line))));
}

void Printer::table(const Table& table) {
  Layout layout{.figures = std::vector<size_t>(table.heading.figures.size()), .cut = table.cut};
  size_t widest_note = 0;
  const auto measure = [&](const Table::Row& row) {
    for (size_t i = 0; i < row.figures.size(); ++i)
      layout.figures[i] = std::max(layout.figures[i], display_width(row.figures[i]));
    layout.padded_name = std::max(layout.padded_name, display_width(row.indent + terminal_text(row.name)));
    widest_note = std::max(widest_note, display_width(terminal_text(row.note)));
  };
  measure(table.heading);
  for (const Table::Row& row : table.rows) measure(row);
  layout.padded_name = std::min(layout.padded_name, kWidestPaddedName);
  if (terminal_.columns != 0) {
    layout.room = terminal_.columns;
    for (const size_t width : layout.figures) layout.room = less(layout.room, width + kColumnGap);
    layout.room = std::max(layout.room, table.least_name_width);
    layout.padded_name =
        std::min(layout.padded_name, less(layout.room, std::min(widest_note, kWidestNote) + kColumnGap));
  }
  if (!table.title.empty()) out_.print("{}\n", terminal_.paint(Style::bold, log_line(table.title)));
  table_row(table.heading, layout, true);
  for (const Table::Row& row : table.rows) table_row(row, layout, false);
}

void Printer::table_row(const Table::Row& row, const Layout& layout, bool is_heading) {
  std::string figures;
  for (size_t i = 0; i < layout.figures.size(); ++i) {
    figures += fmt::format("{:>{}}{:{}}", i < row.figures.size() ? row.figures[i] : "", layout.figures[i], "",
                           kColumnGap);
  }
  std::string name = log_line(row.name);
  std::string note = log_line(row.note);
  const size_t room = less(layout.room, display_width(row.indent));
  const size_t narrowest_name = layout.cut == Table::Cut::end ? kWidestPaddedName : kNarrowestName;
  const size_t note_width = width_for_note(display_width(name), narrowest_name, display_width(note), room);
  note = analysis::fit_name(note, note_width);
  const size_t name_width = less(room, note.empty() ? 0 : note_width + kColumnGap);
  if (row.is_function) {
    name = analysis::fit_name(name, name_width);
  } else {
    name = layout.cut == Table::Cut::end ? cut_end(name, name_width) : fit_width(name, name_width);
  }
  std::string line = row.style ? terminal_.paint(*row.style, figures) : figures;
  if (!row.indent.empty()) line += terminal_.paint(Style::dim, row.indent);
  line += name;
  if (!note.empty()) {
    line += spaces_to(std::min(layout.padded_name, less(layout.room, note_width + kColumnGap)),
                      row.indent + name);
    line += std::string(kColumnGap, ' ') + (is_heading ? note : terminal_.paint(Style::dim, note));
  }
  line.erase(line.find_last_not_of(' ') + 1);
  out_.print("{}\n", is_heading ? terminal_.paint(Style::bold, line) : line);
}

void write_markdown_table(const Table& table, Output& out) {
  const auto write_row = [&](const Table::Row& row) {
    for (const std::string& figure : row.figures) out.print("| {} ", markdown_text(figure));
    const std::string name = row.note.empty() ? row.name : row.name + " in " + row.note;
    out.print("| {} |\n", markdown_text(fit_width(terminal_text(name), kWidestMarkdownName)));
  };
  if (!table.title.empty()) out.print("**{}**\n\n", markdown_text(table.title));
  write_row(table.heading);
  for (size_t column = 0; column < table.heading.figures.size(); ++column) out.write("|--:");
  out.write("|:--|\n");
  for (const Table::Row& row : table.rows) write_row(row);
  out.write("\n");
}

std::optional<Style> heat_style(double fraction) {
  constexpr double kHot = 0.1;
  constexpr double kWarm = 0.02;
  if (fraction >= kHot) return Style::red;
  if (fraction >= kWarm) return Style::yellow;
  return std::nullopt;
}

}  // namespace prof::views
