// speedscope's own file format, with a "sampled" profile for each thread.
#include <map>

#include "collector/analysis/commands.h"
#include "collector/analysis/function_index.h"
#include "collector/analysis/ranking.h"
#include "collector/base/json_writer.h"
#include "collector/base/text.h"
#include "collector/views/export.h"
#include "collector/views/exports/limits.h"
#include "collector/views/values.h"

namespace prof::views {
namespace {

// The format spells out every sample's stack. Past this many frames, about 100 MB, a browser cannot load
// it, so equal stacks are merged and the order in time is given up.
constexpr uint64_t kMostFramesInTimeOrder = 20'000'000;

// Each thread's stacks with their values.
using StackRuns = std::vector<std::pair<analysis::NodeId, int64_t>>;
using ThreadRuns = std::map<ThreadId, StackRuns>;

void merge_equal_stacks(StackRuns& runs) {
  std::map<analysis::NodeId, int64_t> merged;
  for (const auto& [node, value] : runs) merged[node] += value;
  runs.assign(merged.begin(), merged.end());
}

uint64_t frames_in_runs(const ThreadRuns& threads, const analysis::CallTree& tree) {
  const std::vector<uint32_t> depths = tree.depths();
  uint64_t frames = 0;
  for (const auto& [thread, runs] : threads) {
    for (const auto& [node, value] : runs) frames += depths[node];
  }
  return frames;
}

void write_speedscope_thread(JsonWriter& json, const std::string& name, UnitStyle unit,
                             const analysis::CallTree& tree, const StackRuns& runs) {
  json.begin_object().field("type", "sampled").field("name", name).field("unit", unit.speedscope_unit);
  json.key("samples").begin_array();
  for (const auto& [node, value] : runs) json.array(tree.keys_on(node));
  int64_t end = 0;
  json.end_array().key("weights").array(runs, [&](const auto& run) {
    end += run.second / unit.per_weight;
    return run.second / unit.per_weight;
  });
  json.field("startValue", 0).field("endValue", end).end_object();
}

}  // namespace

void write_speedscope(const Profile& profile, const ExportOptions& options, Output& out) {
  const analysis::FunctionIndex functions(profile, options.signatures);
  analysis::CallTree tree;
  const std::vector<analysis::NodeId> node_of = tree.add(profile, profile.samples, functions.key_of());
  ThreadRuns threads;
  std::map<ThreadId, int64_t> totals;
  for (const Sample& sample : profile.samples) {
    StackRuns& runs = threads[sample.thread];
    if (runs.empty() || runs.back().first != node_of[sample.stack])
      runs.emplace_back(node_of[sample.stack], 0);
    runs.back().second += sample.value;
    totals[sample.thread] += sample.value;
  }
  const bool in_time_order = frames_in_runs(threads, tree) <= kMostFramesInTimeOrder;
  if (!in_time_order) {
    for (auto& [thread, runs] : threads) merge_equal_stacks(runs);
    check_spelled_out_frames(frames_in_runs(threads, tree));
  }

  JsonWriter json(out);
  json.begin_object().field("$schema", "https://www.speedscope.app/file-format-schema.json");
  json.field("exporter", "prof")
      .field("name", shell_words(profile.summary.command))
      .field("activeProfileIndex", 0);
  json.key("shared").begin_object().key("frames").begin_array();
  for (analysis::Key key = 0; key < functions.size(); ++key) {
    const Function& function = *functions[key].function;
    json.begin_object().field("name", functions[key].name);
    if (!function.file.empty()) json.field("file", function.file);
    if (function.line != 0) json.field("line", function.line);
    json.end_object();
  }
  json.end_array().end_object().key("profiles").begin_array();

  const Metric& metric = analysis::metric_named(profile, options.selection.metric);
  const std::vector<std::string> commands = analysis::command_labels(profile);
  for (const auto& [id, total] : analysis::heaviest_first(totals)) {
    const Thread& thread = profile.threads[id];
    const std::string name =
        fmt::format("{} (tid {} of {}), {}{}", analysis::thread_name(profile, thread), thread.tid,
                    commands[thread.process], metric.title, in_time_order ? "" : ", not in time order");
    write_speedscope_thread(json, name, style_of(metric.unit), tree, threads[id]);
  }
  if (threads.empty()) write_speedscope_thread(json, "no samples", style_of(metric.unit), tree, {});
  json.end_array().end_object();
  out.write("\n");
}

}  // namespace prof::views
