#include "collector/views/printer.h"

#include <algorithm>

#include "collector/base/text.h"

namespace prof::views {
namespace {

constexpr size_t kColumnGap = 2;
constexpr size_t kWidestNote = 28;     // unless names leave more; fits "ld-linux-x86-64.so.2"
constexpr size_t kNarrowestNote = 16;  // fits a script's place, such as "pipeline.py:120"
constexpr size_t kNarrowestName = 24;  // notes are cut to that, then dropped, if they would leave names less
constexpr size_t kWidestPaddedName = 72;  // in a pipe, one long template must not push every note far out
// Template names run to kilobytes, and GitHub drops a step summary of over a megabyte.
constexpr size_t kWidestMarkdownName = 400;

std::string spaces_to(size_t width, std::string_view safe_text) {
  return fmt::format("{:{}}", "", width - std::min(width, display_width(safe_text)));
}

}  // namespace

struct Printer::Widths {
  std::vector<size_t> figures;
  size_t name = 0;
  size_t note = 0;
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
    out_.print("{}{}\n", lead, log_line(line));
    lead.assign(indent, ' ');
  }
}

void Printer::alert(std::string_view text) {
  for (const std::string& line : wrap_words(terminal_text(text), terminal_.columns))
    out_.print("{}\n", terminal_.paint(Style::bold, terminal_.paint(Style::red, log_line(line))));
}

void Printer::table(const Table& table) {
  Widths widths{.figures = std::vector<size_t>(table.heading.figures.size())};
  const auto measure = [&](const Table::Row& row) {
    for (size_t i = 0; i < row.figures.size(); ++i)
      widths.figures[i] = std::max(widths.figures[i], display_width(row.figures[i]));
    widths.name = std::max(widths.name, display_width(row.indent + terminal_text(row.name)));
    widths.note = std::max(widths.note, display_width(terminal_text(row.note)));
  };
  measure(table.heading);
  for (const Table::Row& row : table.rows) measure(row);

  if (terminal_.columns == 0) {
    widths.name = std::min(widths.name, kWidestPaddedName);
  } else {
    size_t room = terminal_.columns;
    for (const size_t width : widths.figures) room -= std::min(room, width + kColumnGap);
    room = std::max(room, table.least_name_width);
    const size_t spare = room - std::min(room, widths.name + kColumnGap);
    widths.note = std::min(widths.note, std::max(kWidestNote, spare));
    const auto leaves_room = [&] {
      return room >= std::min(widths.name, kNarrowestName) + kColumnGap + widths.note;
    };
    if (!leaves_room()) widths.note = std::min(widths.note, kNarrowestNote);
    if (!leaves_room()) widths.note = 0;
    widths.name = std::min(widths.name, widths.note == 0 ? room : room - kColumnGap - widths.note);
  }
  if (!table.title.empty()) out_.print("{}\n", terminal_.paint(Style::bold, log_line(table.title)));
  table_row(table.heading, widths, true);
  for (const Table::Row& row : table.rows) table_row(row, widths, false);
}

void Printer::table_row(const Table::Row& row, const Widths& widths, bool is_heading) {
  std::string figures;
  for (size_t i = 0; i < widths.figures.size(); ++i) {
    figures += fmt::format("{:>{}}{:{}}", i < row.figures.size() ? row.figures[i] : "", widths.figures[i], "",
                           kColumnGap);
  }
  std::string name = log_line(row.name);
  std::string note = log_line(row.note);
  if (terminal_.columns != 0) {
    name = fit_width(name, widths.name - std::min(widths.name, display_width(row.indent)));
    note = fit_width(note, widths.note);
  }
  std::string line = row.style ? terminal_.paint(*row.style, figures) : figures;
  if (!row.indent.empty()) line += terminal_.paint(Style::dim, row.indent);
  line += name;
  if (!note.empty()) {
    line += spaces_to(widths.name, row.indent + name) + std::string(kColumnGap, ' ');
    line += is_heading ? note : terminal_.paint(Style::dim, note);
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
