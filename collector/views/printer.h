#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "collector/base/output.h"
#include "collector/base/terminal.h"

namespace prof::views {

inline constexpr size_t kWidestReport = 160;  // in columns

// Columns of figures, then a name, which is cut to fit, then a dim note such as the module.
struct Table {
  struct Row {
    std::vector<std::string> figures;
    std::string name;
    std::string note;
    std::string indent;          // drawn before the name, and never cut
    std::optional<Style> style;  // of the figures
    bool is_function = false;    // its name loses its outer scopes first
  };
  enum class Cut : uint8_t { middle, end };

  Row heading;
  std::vector<Row> rows;
  std::string title;
  size_t least_name_width = 0;  // lines overflow a terminal that leaves the names less
  Cut cut = Cut::middle;
};

// Lays text out for a terminal, a pipe or a CI log. It escapes all text but figures, indents and labels.
class Printer {
 public:
  Printer(Output& out, Terminal terminal) : out_(out), terminal_(terminal) {}

  void blank_line() { out_.write("\n"); }
  // One line, cut to fit.
  void heading(std::string_view text);
  // Wrapped to fit, after a label such as "warning:".
  void paragraph(std::string_view text, std::string_view label = "", Style label_style = Style::bold);
  // What the reader must see first, wrapped to fit.
  void alert(std::string_view text);
  void table(const Table& table);

 private:
  struct Layout;
  void table_row(const Table::Row& row, const Layout& layout, bool is_heading);

  Output& out_;
  Terminal terminal_;
};

// The title, figures and names of a table, as Markdown.
void write_markdown_table(const Table& table, Output& out);

// The colour, if any, for a share of the time.
std::optional<Style> heat_style(double fraction);

}  // namespace prof::views
