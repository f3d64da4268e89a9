#include "collector/views/assembly/listing.h"
#include "collector/views/report/views.h"

namespace prof::views {
namespace {

Table assembly_table(const ViewContext& view, const Listing& listing) {
  using Kind = Listing::Row::Kind;
  Table table{.heading = {{"Self", "Total", style_of(view.metric.unit).heading, "Address"}, "Instruction"}};
  table.cut = Table::Cut::end;
  for (const auto& [kind, text, cost, address] : listing.rows) {
    Table::Row& row =
        table.rows.emplace_back(Table::Row{.figures = std::vector<std::string>(4), .name = text});
    if (cost.self > 0) row.figures[0] = view.percent(cost.self);
    if (cost.total > 0) {
      row.figures[1] = view.percent(cost.total);
      row.figures[2] = view.amount(cost.total);
    }
    if (kind == Kind::instruction) row.figures[3] = fmt::format("{:#x}", address);
    if (kind != Kind::part)
      row.indent = kind == Kind::source ? "; " : kind == Kind::inlined ? ";   inlined " : "    ";
    row.style = kind == Kind::part ? Style::bold : cost.total > 0 ? view.heat(cost.total) : Style::dim;
  }
  return table;
}

// A listing may run to several screens.
void print_hottest_instruction(const ViewContext& view, const Listing& listing) {
  using Kind = Listing::Row::Kind;
  const auto hottest = std::ranges::max_element(listing.rows, {}, [](const Listing::Row& row) {
    return row.kind == Kind::instruction ? row.cost.total : -1;
  });
  if (hottest == listing.rows.end() || hottest->kind != Kind::instruction) return;
  std::string text =
      fmt::format("{} at {:#x}, `{}`", view.percent(hottest->cost.total), hottest->address, hottest->text);
  const auto before = std::find_if(
      std::make_reverse_iterator(hottest), listing.rows.rend(),
      [](const Listing::Row& row) { return row.kind != Kind::source && row.kind != Kind::inlined; });
  const bool may_skid = view.metric.heap == HeapMeasure::none && hottest->cost.self > hottest->cost.total / 2;
  if (may_skid && before->kind == Kind::instruction)
    text += fmt::format(", which follows `{}`", before->text);
  view.printer.paragraph(text, "Hottest:");
}

}  // namespace

void print_assembly(const ViewContext& view, const std::string& pattern) {
  const std::vector<analysis::Key> keys = view.find_functions(pattern);
  const std::vector<Listing> listings = list_assembly(view.profile, view.samples, view.functions, keys,
                                                      {.folders = view.options.source_dirs,
                                                       .full_names = view.options.selection.full_names,
                                                       .skips_cold = view.options.limit != 0,
                                                       .least_share = view.min_percent() / 100});
  bool has_skid = false;
  bool has_gaps = false;
  for (size_t i = 0; i < keys.size(); ++i) {
    const Listing& listing = listings[i];
    const std::string origin = view.functions[keys[i]].origin();
    view.printer.blank_line();
    view.printer.heading(fmt::format("{}{}: {} total", view.name(keys[i]),
                                     origin.empty() ? "" : " in " + origin,
                                     view.percent(view.costs[keys[i]].total)));
    for (const std::string& problem : listing.problems)
      view.printer.paragraph(problem,
                             listing.rows.empty() ? "No instructions:" : "Some are missing:", Style::yellow);
    for (const std::string& path : listing.newer_files)
      view.printer.paragraph(path + " is newer than the recording, so its lines may have moved",
                             "warning:", Style::yellow);
    if (listing.rows.empty()) continue;
    print_hottest_instruction(view, listing);
    view.print(assembly_table(view, listing));
    for (const Listing::Row& row : listing.rows) {
      has_skid = has_skid || (row.cost.self > 0 && view.metric.heap == HeapMeasure::none);
      has_gaps = has_gaps || row.kind == Listing::Row::Kind::gap;
    }
  }
  if (has_skid || has_gaps) view.printer.blank_line();
  if (has_skid) view.printer.paragraph(kSkidNote);
  if (has_gaps && view.options.limit != 0)
    view.printer.paragraph("--limit 0 shows the cold instructions too.");
}

}  // namespace prof::views
