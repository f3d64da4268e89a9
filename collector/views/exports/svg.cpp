// A flame graph without a script, which shows wherever an image does.
#include <algorithm>
#include <array>
#include <map>

#include "collector/analysis/function_index.h"
#include "collector/analysis/ranking.h"
#include "collector/analysis/short_names.h"
#include "collector/base/text.h"
#include "collector/base/units.h"
#include "collector/views/export.h"
#include "collector/views/values.h"

namespace prof::views {
namespace {

// In pixels.
constexpr double kSvgWidth = 1200;
constexpr double kSvgMargin = 10;
constexpr double kSvgGraphWidth = kSvgWidth - 2 * kSvgMargin;
constexpr double kSvgRowHeight = 17;
constexpr double kSvgCharacterWidth = 7.25;  // of a 12 px monospace font
constexpr double kSvgTextInset = 3;
constexpr double kSvgNarrowestBox = 0.2;  // narrower ones cannot be seen, and would be most of the file

constexpr size_t kSvgLineColumns = 160;
constexpr size_t kSvgShortestLabel = 4;
constexpr uint32_t kSvgMostRows = 1000;  // viewers refuse images much over 16,000 pixels high

// Light enough for black text. The heaviest modules get the first.
constexpr std::array<std::string_view, 8> kSvgModuleColours = {"#f6b26b", "#9fc5e8", "#b6d7a8", "#d5a6bd",
                                                               "#ffe599", "#a2d4d0", "#ea9999", "#b4a7d6"};
constexpr std::string_view kSvgMarkerColour = "#d9d9d9";

struct FlameBox {
  analysis::NodeId node = kNone;  // for the box that holds all
  uint32_t row = 0;
  int64_t start = 0;
};

struct FlameLayout {
  std::vector<FlameBox> boxes = {{}};
  uint32_t rows = 1;
  bool cut = false;
};

FlameLayout lay_out_flames(const analysis::CostTree& tree) {
  FlameLayout layout;
  std::vector<int64_t> next_start = {0};  // for each open row
  tree.walk(
      [&](analysis::NodeId id) {
        if (share(tree.total[id], tree.whole) * kSvgGraphWidth < kSvgNarrowestBox) return false;
        const auto row = static_cast<uint32_t>(next_start.size());
        if (row == kSvgMostRows) {
          layout.cut = true;
          return false;
        }
        const int64_t start = std::exchange(next_start.back(), next_start.back() + tree.total[id]);
        layout.boxes.push_back({id, row, start});
        layout.rows = std::max(layout.rows, row + 1);
        next_start.push_back(start);
        return true;
      },
      [&](analysis::NodeId) { next_start.pop_back(); }, tree.total);
  return layout;
}

std::map<std::string_view, std::string_view> module_colours(const analysis::CostTree& tree,
                                                            const analysis::FunctionIndex& functions) {
  std::map<std::string_view, int64_t> self;
  for (analysis::NodeId id = 0; id < tree.size(); ++id) self[functions[tree[id].key].module] += tree.self[id];
  std::map<std::string_view, std::string_view> colours = {{"", kSvgMarkerColour}};
  for (const auto& [module, value] : analysis::heaviest_first(self)) {
    colours.emplace(module, kSvgModuleColours.at((colours.size() - 1) % kSvgModuleColours.size()));
  }
  return colours;
}

std::vector<std::string> svg_caption(const Profile& profile, const ExportOptions& options, bool folded,
                                     bool cut) {
  std::vector<std::string> lines = {
      fit_width(terminal_text(capitalized(analysis::metric_named(profile, options.selection.metric).title) +
                              " of " + shell_words(profile.summary.command)),
                kSvgLineColumns)};
  for (const std::string& note : options.notes) {
    for (std::string& line : wrap_words(terminal_text(note), kSvgLineColumns))
      lines.push_back(std::move(line));
  }
  lines.emplace_back("Colours are modules, and inlined functions are paler.");
  if (folded) lines.back() += " The interpreter's frames are folded; --interpreter-frames shows them.";
  if (cut) lines.back() += fmt::format(" Only the outermost {} frames are drawn.", kSvgMostRows - 1);
  return lines;
}

}  // namespace

void write_svg(const Profile& profile, const ExportOptions& options, Output& out) {
  const analysis::FunctionIndex functions(profile, options.signatures, options.selection);
  const analysis::FrameFold fold(profile, options.selection);
  const analysis::CostTree tree(profile, profile.samples, functions.key_of(), fold);
  const UnitStyle unit = style_of(analysis::metric_named(profile, options.selection.metric).unit);
  const FlameLayout layout = lay_out_flames(tree);
  const auto colours = module_colours(tree, functions);
  const std::vector<std::string> caption =
      svg_caption(profile, options, fold.interpreter().is_active(), layout.cut);
  const double height =
      2 * kSvgMargin + kSvgRowHeight * static_cast<double>(caption.size() + 1 + layout.rows);

  out.print(R"(<?xml version="1.0" encoding="UTF-8"?>
<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" font-family="monospace" font-size="12">
<rect width="100%" height="100%" fill="#fff"/>
)",
            kSvgWidth, height);
  for (size_t i = 0; i < caption.size(); ++i) {
    out.print("<text x=\"{}\" y=\"{}\" {}>{}</text>\n", kSvgMargin,
              kSvgMargin + kSvgRowHeight * static_cast<double>(i + 1),
              i == 0 ? R"(font-weight="bold")" : R"(fill="#555")", xml_text(caption[i]));
  }
  for (const FlameBox& box : layout.boxes) {
    const bool is_root = box.node == kNone;
    const auto function = is_root ? analysis::FunctionIndex::Entry{.name = "all", .whole_name = "all"}
                                  : functions[tree[box.node].key];
    const bool inlined = !is_root && tree.is_inlined(box.node);
    const int64_t total = is_root ? tree.whole : tree.total[box.node];
    const double fraction = share(total, tree.whole);
    const double x = kSvgMargin + kSvgGraphWidth * share(box.start, tree.whole);
    const double y = height - kSvgMargin - kSvgRowHeight * (box.row + 1);
    const double width = kSvgGraphWidth * fraction;
    out.print("<g><title>{} ({}{}, {}){}{}{}</title>", xml_text(function.whole_name),
              format_count(total / unit.per_weight), unit.weight_symbol, format_percent(fraction),
              inlined ? " inlined" : "", function.module.empty() ? "" : " in ", xml_text(function.origin()));
    out.print(R"(<rect x="{:.1f}" y="{}" width="{:.1f}" height="{}" fill="{}"{}/>)", x, y,
              width > 2 ? width - 1 : width, kSvgRowHeight - 1, colours.at(function.module),
              inlined ? R"( fill-opacity="0.55")" : "");
    const auto columns = static_cast<size_t>(std::max(width - 2 * kSvgTextInset, 0.0) / kSvgCharacterWidth);
    if (columns >= kSvgShortestLabel) {
      out.print(R"(<text x="{:.1f}" y="{}">{}</text>)", x + kSvgTextInset, y + kSvgRowHeight - 5,
                xml_text(analysis::fit_name(terminal_text(function.label()), columns)));
    }
    out.write("</g>\n");
  }
  out.write("</svg>\n");
}

}  // namespace prof::views
