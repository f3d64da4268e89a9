// A flame graph without a script, which shows wherever an image does.
#include <algorithm>
#include <array>
#include <map>

#include "collector/base/text.h"
#include "collector/base/units.h"
#include "collector/views/export.h"
#include "collector/views/function_keys.h"

namespace prof {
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
  StackTree::NodeId node = StackTree::kRoot;
  uint32_t row = 0;
  int64_t start_ns = 0;
};

struct FlameLayout {
  std::vector<FlameBox> boxes = {{}};
  uint32_t rows = 1;
  bool cut = false;
};

FlameLayout lay_out_flames(const StackTree& tree) {
  FlameLayout layout;
  std::vector<int64_t> next_start_ns = {0};  // for each open row
  tree.walk(
      [&](StackTree::NodeId id) {
        if (share(tree[id].total_ns, tree.total_ns()) * kSvgGraphWidth < kSvgNarrowestBox) return false;
        const auto row = static_cast<uint32_t>(next_start_ns.size());
        if (row == kSvgMostRows) {
          layout.cut = true;
          return false;
        }
        const int64_t start_ns =
            std::exchange(next_start_ns.back(), next_start_ns.back() + tree[id].total_ns);
        layout.boxes.push_back({id, row, start_ns});
        layout.rows = std::max(layout.rows, row + 1);
        next_start_ns.push_back(start_ns);
        return true;
      },
      [&](StackTree::NodeId) { next_start_ns.pop_back(); });
  return layout;
}

std::map<std::string_view, std::string_view> module_colours(const StackTree& tree,
                                                            const FunctionKeys& names) {
  std::map<std::string_view, int64_t> self_ns;
  for (StackTree::NodeId id = StackTree::kRoot + 1; id < tree.size(); ++id) {
    self_ns[names[tree[id].key].module] += tree[id].self_ns;
  }
  std::multimap<int64_t, std::string_view, std::greater<>> ranked;
  for (const auto& [module, ns] : self_ns) ranked.emplace(ns, module);
  std::map<std::string_view, std::string_view> colours = {{"", kSvgMarkerColour}};
  for (const auto& [ns, module] : ranked) {
    colours.emplace(module, kSvgModuleColours.at((colours.size() - 1) % kSvgModuleColours.size()));
  }
  return colours;
}

std::vector<std::string> svg_caption(const Profile& profile, const ExportOptions& options, bool cut) {
  std::vector<std::string> lines = {
      fit_width(terminal_text(fmt::format("{} time of {}", options.metric == "cpu" ? "CPU" : "Wall",
                                          shell_words(profile.summary.command))),
                kSvgLineColumns)};
  for (const std::string& note : options.notes) {
    for (std::string& line : wrap_words(terminal_text(note), kSvgLineColumns))
      lines.push_back(std::move(line));
  }
  lines.emplace_back("Colours are modules, and inlined functions are paler.");
  if (cut) lines.back() += fmt::format(" Only the outermost {} frames are drawn.", kSvgMostRows - 1);
  return lines;
}

}  // namespace

void write_svg(const Profile& profile, const ExportOptions& options, Output& out) {
  const FunctionKeys names(profile, options.signatures);
  const StackTree tree(profile, profile.samples, names.key_of());
  const FlameLayout layout = lay_out_flames(tree);
  const auto colours = module_colours(tree, names);
  const std::vector<std::string> caption = svg_caption(profile, options, layout.cut);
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
    const StackTree::Node& node = tree[box.node];
    const bool is_root = box.node == StackTree::kRoot;
    const FunctionKeys::Entry function = is_root ? FunctionKeys::Entry{"all"} : names[node.key];
    const bool inlined = node.inlined && !is_root;
    const double fraction = share(node.total_ns, tree.total_ns());
    const double x = kSvgMargin + kSvgGraphWidth * share(box.start_ns, tree.total_ns());
    const double y = height - kSvgMargin - kSvgRowHeight * (box.row + 1);
    const double width = kSvgGraphWidth * fraction;
    out.print("<g><title>{} ({} us, {}){}{}{}</title>", xml_text(function.name),
              format_count(node.total_ns / 1000), format_percent(fraction), inlined ? " inlined" : "",
              function.module.empty() ? "" : " in ", xml_text(function.module));
    out.print(R"(<rect x="{:.1f}" y="{}" width="{:.1f}" height="{}" fill="{}"{}/>)", x, y,
              width > 2 ? width - 1 : width, kSvgRowHeight - 1, colours.at(function.module),
              inlined ? R"( fill-opacity="0.55")" : "");
    const auto columns = static_cast<size_t>(std::max(width - 2 * kSvgTextInset, 0.0) / kSvgCharacterWidth);
    if (columns >= kSvgShortestLabel) {
      out.print(R"(<text x="{:.1f}" y="{}">{}</text>)", x + kSvgTextInset, y + kSvgRowHeight - 5,
                xml_text(fit_width(terminal_text(function.name), columns)));
    }
    out.write("</g>\n");
  }
  out.write("</svg>\n");
}

}  // namespace prof
