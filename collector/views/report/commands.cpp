#include <cmath>
#include <numeric>

#include "collector/analysis/command_tree.h"
#include "collector/analysis/commands.h"
#include "collector/analysis/endings.h"
#include "collector/base/text.h"
#include "collector/base/units.h"
#include "collector/views/report/branches.h"
#include "collector/views/report/views.h"

namespace prof::views {
namespace {

constexpr size_t kNarrowestCommand = 32;
constexpr size_t kWidestCommandRow = 88;  // with its indent, which leaves the rest of 160 columns to figures

// The selected part of the tree of commands, with its figures.
class CommandReport {
 public:
  explicit CommandReport(const ViewContext& view);
  void print() const;
  void print_leaders() const;

 private:
  struct Figures {
    int64_t own = 0;
    Figure total;
    int64_t elapsed_ns = 0;
    int64_t alone_ns = 0;
    bool is_shown = false;
  };

  void add_values(const analysis::SampleFilter& filter);
  void select(Stretch range);
  void choose_rows();
  const Process& process_of(uint32_t id) const { return view_.profile.processes[tree_.commands[id].process]; }
  Table empty_table(std::string heading) const;
  Table::Row row(uint32_t id, std::string indent) const;
  void print_tree() const;
  void print_left_out() const;

  const ViewContext& view_;
  analysis::CommandTree tree_;
  std::vector<Figures> figures_;    // by command
  std::vector<uint32_t> selected_;  // those that pass the filters
  int64_t exits_ = 0;               // in the total of an outermost command
};

CommandReport::CommandReport(const ViewContext& view)
    : view_(view),
      tree_(view.profile, analysis::command_labels(view.profile)),
      figures_(tree_.commands.size()) {
  const analysis::SampleFilter filter(view.profile, view.options.selection);
  add_values(filter);
  select(filter.range());
  choose_rows();
}

void CommandReport::add_values(const analysis::SampleFilter& filter) {
  const auto add = [&](const Sample& sample, double variance) {
    uint32_t id = tree_.command_of[view_.profile.threads[sample.thread].process];
    const bool is_of_exits = analysis::is_time_of_exits(view_.profile, sample);
    while (is_of_exits && tree_.commands[id].parent != kNone) id = tree_.commands[id].parent;
    Figures& figures = figures_[id];
    (is_of_exits ? exits_ : figures.own) += sample.value;
    figures.total += {sample.value, view_.variances ? std::llround(variance / view_.variances->scale) : 0};
  };
  for (const auto& [sample, amount] : view_.heap) add(sample, amount.in(view_.metric.unit).variance);
  if (view_.metric.heap == HeapMeasure::none) {
    std::vector<Sample> room;
    view_.source.for_each_batch([&](std::span<const Sample> batch) {
      for (const Sample& sample : filter.select(batch, room)) add(sample, 0);
    });
  }
  for (size_t id = figures_.size(); id-- > 0;) {
    if (const uint32_t parent = tree_.commands[id].parent; parent != kNone)
      figures_[parent].total += figures_[id].total;
  }
}

void CommandReport::select(Stretch range) {
  const std::vector<bool> passes = tree_.selected(view_.profile, view_.options.selection);
  const std::vector<int64_t> alone = tree_.time_alone(range);
  for (uint32_t id = 0; id < figures_.size(); ++id) {
    Figures& figures = figures_[id];
    const int64_t overlap_ns = analysis::overlap_ns(tree_.commands[id].lifetime, range);
    figures.elapsed_ns = std::max<int64_t>(0, overlap_ns);
    figures.alone_ns = alone[id];
    if (figures.own != 0 || (passes[id] && overlap_ns >= 0)) selected_.push_back(id);
  }
}

// Takes commands by what they cost themselves, each with its ancestors. By totals, the folders of a large
// build would crowd out its slowest file. Elapsed time counts too, since a test may be slow by waiting.
void CommandReport::choose_rows() {
  double all_alone_ns = 1;
  for (const uint32_t id : selected_) all_alone_ns += static_cast<double>(figures_[id].alone_ns);
  const auto weight = [&](uint32_t id, int64_t value) {
    return std::max(share(value, view_.tree.whole),
                    static_cast<double>(figures_[id].alone_ns) / all_alone_ns);
  };
  std::vector<uint32_t> ranked = selected_;
  std::ranges::stable_sort(ranked, std::greater(), [&](uint32_t id) { return weight(id, figures_[id].own); });
  // In a large build no command reaches the share that is the default for calls.
  const double least_percent = view_.options.min_percent.value_or(0);
  size_t rows = 0;
  for (const uint32_t id : ranked) {
    if (rows >= view_.shown_rows(figures_.size())) break;
    if (100 * weight(id, figures_[id].total.value) < least_percent) continue;
    std::vector<uint32_t> path;
    for (uint32_t at = id; at != kNone && !figures_[at].is_shown; at = tree_.commands[at].parent)
      path.push_back(at);
    for (const uint32_t at : path) figures_[at].is_shown = true;
    rows += path.size();
  }
}

Table CommandReport::empty_table(std::string heading) const {
  return {
      .heading = {joined(view_.headings("Total"), {"Self", "Elapsed", "Ended"}), std::move(heading), "Pid"},
      .least_name_width = kNarrowestCommand};
}

Table::Row CommandReport::row(uint32_t id, std::string indent) const {
  const Figures& figures = figures_[id];
  const Process& process = process_of(id);
  std::string name = tree_.commands[id].name;
  if (view_.profile.summary.runs > 1 && tree_.commands[id].parent == kNone)
    name += fmt::format(" (run {})", process.run + 1);
  return {.figures = joined(view_.cells(figures.total),
                            {view_.amount(figures.own), format_duration(figures.elapsed_ns),
                             analysis::ending_text(process)}),
          .name = fit_width(name, kWidestCommandRow - display_width(indent)),
          .note = std::to_string(process.pid),
          .indent = std::move(indent),
          .style = analysis::has_failed(process) ? std::optional(Style::red) : std::nullopt};
}

void CommandReport::print_leaders() const {
  if (selected_.empty())
    return view_.printer.paragraph(figures_.empty() ? "No command was recorded."
                                                    : "No command passes the filters.");
  const auto count_of = [&](bool (*holds)(const Process&)) {
    return static_cast<uint64_t>(
        std::ranges::count_if(selected_, [&](uint32_t id) { return holds(process_of(id)); }));
  };
  const uint64_t crashed = count_of(analysis::has_crashed);
  const uint64_t failed = count_of(analysis::has_failed) - crashed;
  view_.printer.paragraph(fmt::format("{}{}{}, with {}{} of {}",
                                      format_count(selected_.size(), "command", "commands"),
                                      crashed > 0 ? fmt::format(", {} crashed", format_count(crashed)) : "",
                                      failed > 0 ? fmt::format(", {} failed", format_count(failed)) : "",
                                      view_.options.selection.filters() ? "the selected " : "",
                                      view_.amount(view_.tree.whole), view_.metric.title));
  if (selected_.size() == 1) return;
  const auto name_of = [&](uint32_t id) { return fit_width(tree_.commands[id].name, kWidestCommandRow); };
  const uint32_t heaviest = std::ranges::max(selected_, {}, [&](uint32_t id) { return figures_[id].own; });
  const uint32_t longest =
      std::ranges::max(selected_, {}, [&](uint32_t id) { return figures_[id].alone_ns; });
  if (const int64_t own = figures_[heaviest].own; own > 0) {
    view_.printer.paragraph(
        fmt::format("{}, {} ({})", name_of(heaviest), view_.amount(own), view_.percent(own)), "Heaviest:");
  }
  if (const Figures& figures = figures_[longest];
      figures.alone_ns > 0 && (longest != heaviest || figures.own == 0)) {
    view_.printer.paragraph(
        fmt::format("{}, {} elapsed{}", name_of(longest), format_duration(figures.alone_ns),
                    figures.alone_ns < figures.elapsed_ns ? " with no child running" : ""),
        "Longest:");
  }
}

void CommandReport::print_tree() const {
  const auto top = static_cast<uint32_t>(figures_.size());
  std::vector<std::vector<uint32_t>> children(top + 1);
  for (uint32_t id = 0; id < top; ++id) {
    if (figures_[id].is_shown) children[std::min(tree_.commands[id].parent, top)].push_back(id);
  }
  for (std::vector<uint32_t>& siblings : children) {
    std::ranges::stable_sort(siblings, std::greater(), [&](uint32_t id) {
      return std::pair(figures_[id].total.value, figures_[id].elapsed_ns);
    });
  }
  Table table = empty_table("Command");
  Branches branches;
  std::vector<std::pair<uint32_t, size_t>> path = {{top, 0}};  // each with its next child
  while (!path.empty()) {
    const auto [parent, index] = path.back();
    const size_t count = children[parent].size();
    if (index == count) {
      path.pop_back();
      if (!path.empty()) branches.leave();
      continue;
    }
    ++path.back().second;
    // An only child is indented too: unlike a call, it is not plain from its name that it is one.
    table.rows.push_back(row(children[parent][index],
                             parent == top ? branches.enter(0, 1) : branches.enter(index + 1, count + 1)));
    path.emplace_back(children[parent][index], 0);
  }
  if (!table.rows.empty()) view_.print(table);
}

void CommandReport::print_left_out() const {
  std::vector<uint32_t> failed;
  uint64_t count = 0;
  int64_t value = 0;
  for (const uint32_t id : selected_) {
    if (figures_[id].is_shown) continue;
    if (analysis::has_failed(process_of(id))) failed.push_back(id);
    ++count;
    value += figures_[id].own;
  }
  if (count == 0) return;
  const bool cuts_by_share = view_.options.min_percent > 0;
  view_.printer.paragraph(fmt::format(
      "... and {}, with {} ({}); --limit 0{} shows all", format_count(count, "more command", "more commands"),
      view_.amount(value), view_.percent(value), cuts_by_share ? " --min-percent 0" : ""));
  if (failed.empty()) return;
  std::ranges::stable_sort(failed, std::greater(), [&](uint32_t id) {
    // A failure that its parent got over, like most of a configure script's, matters less.
    const uint32_t parent = tree_.commands[id].parent;
    return std::tuple(analysis::has_crashed(process_of(id)),
                      parent == kNone || analysis::has_failed(process_of(parent)), figures_[id].total.value);
  });
  Table table = empty_table("Those of them that failed");
  for (const uint32_t id : failed) table.rows.push_back(row(id, ""));
  view_.print(table);
}

void CommandReport::print() const {
  view_.printer.blank_line();
  print_leaders();
  print_tree();
  print_left_out();
  if (view_.is_worth_showing(exits_)) {
    view_.printer.paragraph(
        fmt::format("The kernel took {} ({}) to take processes apart, which is in no command's Self",
                    view_.amount(exits_), view_.percent(exits_)));
  }
}

}  // namespace

void print_commands(const ViewContext& view) { CommandReport(view).print(); }

void print_leading_commands(const ViewContext& view) { CommandReport(view).print_leaders(); }

}  // namespace prof::views
